import type { CatalogClient } from './catalog.ts';
import { uniqueName } from './lakeline.ts';

export const textColumns = (...names: string[]) => names.map((name) => ({ name, dataType: 'STRING' }));

/** A person draws an edge. Each pair is `from>to`. */
export function drawEdge(person: CatalogClient, from: string, to: string, ...pairs: string[]): Promise<void> {
  const columnsLineage = pairs.map((pair) => {
    const [source, target] = pair.split('>');
    return { fromColumns: [`${from}.${source}`], toColumn: `${to}.${target}` };
  });
  return person.putEdge(from, to, { columnsLineage });
}

export async function newTeam(person: CatalogClient, name = uniqueName('team')) {
  const { id } = await person.post('/teams', { name, teamType: 'Group' });
  return { name, owners: [{ id, type: 'team' }] };
}

/** A new table that these columns feed, each a namesake. Gives its name. */
export async function consumerOf(person: CatalogClient, from: string, columns: string[], extra = {}): Promise<string> {
  const parts = [uniqueName('mart'), 'default', 'gold', 'report'];
  await person.createTable(parts, textColumns(...columns.map((path) => path.replaceAll('.', '_'))), extra);
  await drawEdge(person, from, parts.join('.'), ...columns.map((path) => `${path}>${path.replaceAll('.', '_')}`));
  return parts.join('.');
}

export async function dashboardOn(person: CatalogClient, from: string, extra = {}): Promise<string> {
  const service = uniqueName('bi');
  await person.post('/services/dashboardServices', { name: service, serviceType: 'Superset' });
  await person.post('/dashboards', { name: 'revenue', service, ...extra });
  await drawEdge(person, from, `${service}.revenue`);
  return `${service}.revenue`;
}
