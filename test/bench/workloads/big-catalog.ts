import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempFolder } from '../../support/lakeline.ts';
import { countFigure, growthOf, type Side, type Workload } from '../harness/bench.ts';
import { createTables, type ExistingTable, openCatalog } from '../harness/catalog.ts';
import { checkEdges, type TrueEdge } from '../harness/checks.ts';
import { figureOf, ratios, type Sample } from '../harness/figures.ts';
import { commandRunner } from '../harness/lakeline.ts';

const TABLES = 10_000;
const SCHEMAS = 10;
const EVENTS = 20;
const METASTORE = 'hive://metastore:9083';

/** Each event names datasets in the ways that take the most finding: by a bare path, in another case, and one that is new. */
function eventsOn(tables: ExistingTable[]): { events: object[]; edges: TrueEdge[] } {
  const [events, edges]: [object[], TrueEdge[]] = [[], []];
  const schema = { _producer: 'bench', _schemaURL: 'bench', fields: [{ name: 'id', type: 'long' }] };
  const named = (name: string) => ({
    namespace: METASTORE,
    name: name.replace(/^default\./, '').toLowerCase(),
    facets: { schema },
  });
  for (let index = 0; index < EVENTS; index++) {
    const [byPath, byName] = [tables[2 * index], tables.at(-1 - 2 * index)] as [ExistingTable, ExistingTable];
    const output = `default.schema${index % SCHEMAS}.new${index}`;
    events.push({
      eventType: 'COMPLETE',
      eventTime: new Date().toISOString(),
      producer: 'bench',
      run: { runId: randomUUID() },
      job: { namespace: 'bench', name: `job${index}` },
      inputs: [{ namespace: 's3://lake', name: byPath.locationPath?.slice('s3://lake/'.length) }, named(byName.name)],
      outputs: [named(output)],
    });
    edges.push(...[byPath, byName].map(({ name }) => ({ from: name, to: output, columns: [] })));
  }
  return { events, edges };
}

const resolving: Side = async (turn) => {
  const catalog = await openCatalog(turn);
  const tables = Array.from({ length: Math.max(turn.sized(TABLES), 4 * EVENTS) }, (_, index) => ({
    name: `default.schema${index % SCHEMAS}.Table${index}`,
    locationPath: `s3://lake/${catalog.services.hive}/data${index}`,
  }));
  await createTables(catalog, { tables, columns: ['id'] });
  const [{ events, edges }, file] = [eventsOn(tables), join(tempFolder(), 'events.ndjson')];
  writeFileSync(file, events.map((event) => JSON.stringify(event)).join('\n'));
  const sample = await (await commandRunner(turn, catalog))(['send', file], EVENTS);
  await checkEdges(catalog.client, catalog.services.hive, { tables: edges.map(({ to }) => ({ name: to })), edges });
  return { '': sample };
};

const growth = growthOf('catalog', { run: resolving, passes: [''], prepare: undefined });

const wideListings = ({ routes = {} }: Sample) =>
  ['', '?service', '?database'].reduce((sum, filter) => sum + (routes[`GET /tables${filter}`] ?? 0), 0);

export const growCatalog: Workload = {
  ...growth,
  summary: 'The same 20 events on a catalog of 10,000 tables, and on one of 100,000',
  figures: (of, options) => [
    ...growth.figures(of, options),
    countFigure('listings of tables wider than a schema', of('large'), wideListings, 0),
    figureOf(
      'calls, large over small',
      ratios(of('large'), of('small'), ({ calls }) => calls),
    ),
    figureOf(
      'bytes from the catalog, large over small',
      ratios(of('large'), of('small'), ({ replyBytes }) => replyBytes),
    ),
  ],
};
