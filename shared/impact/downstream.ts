import pMap from 'p-map';
import type { EdgeEnd } from '../catalog/entities.ts';
import { byText, groupBy } from '../util/collections.ts';
import { enclosing, type Feed, type LineageGraph, type Outflow } from './lineage-graph.ts';
import type { Dependent } from './model.ts';

const READS_AT_ONCE = 8;

/** What of an entity is affected: one column, any of its columns, or the entity as a whole. */
type Part = { column: string } | 'any column' | 'entity';

interface Step {
  end: EdgeEnd;
  part: Part;
  certain: boolean;
}

interface Reached {
  end: EdgeEnd;
  distance: number;
  steps: Map<string, Step>;
  unmappedFrom: Set<string>;
}

/**
 * All that depends on an entity, or on one of its columns, nearest first. Each column is followed at most twice, as
 * possible and as certain, however many paths and cycles lead to it.
 */
export async function downstreamOf(graph: LineageGraph, root: EdgeEnd, column?: string): Promise<Dependent[]> {
  const reached = new Map<string, Reached>();
  const parts: Part[] = column === undefined ? ['entity', 'any column'] : [{ column }];
  let level = parts.map((part): Step => ({ end: root, part, certain: true }));
  const visit = (step: Step, distance: number): Reached => {
    const found = reached.get(step.end.id) ?? { end: step.end, distance, steps: new Map(), unmappedFrom: new Set() };
    reached.set(step.end.id, found);
    return found;
  };
  const isNews = (step: Step, distance: number): boolean => {
    const { steps } = visit(step, distance);
    const before = steps.get(keyOf(step.part));
    if (before && (before.certain || !step.certain)) return false;
    steps.set(keyOf(step.part), step);
    return true;
  };
  for (const step of level) isNews(step, 0);

  for (let distance = 1; level.length > 0; distance++) {
    const groups = [...groupBy(level, ({ end }) => end.id).values()];
    const outflows = await pMap(groups, ([{ end }]) => graph.outOf(end), { concurrency: READS_AT_ONCE });
    level = groups.flatMap((steps, index) => {
      const outflow = outflows[index];
      if (!outflow) return [];
      const blind = steps.some(({ part }) => part !== 'entity') ? outflow.unmapped : [];
      const guesses = blind.map((end): Step => ({ end, part: 'any column', certain: false }));
      for (const guess of guesses) visit(guess, distance).unmappedFrom.add(steps[0].end.fqn);
      return [...steps.flatMap((step) => onward(step, outflow)), ...guesses].filter((step) => isNews(step, distance));
    });
  }

  // A cycle leads back to the root, which is worth listing only for its other columns.
  const own = reached.get(root.id) as Reached;
  for (const [key, { part }] of own.steps) {
    if (column === undefined || typeof part === 'string' || key === keyOf({ column })) own.steps.delete(key);
  }
  const found = [...reached.values()].filter(({ steps }) => steps.size > 0);
  found.sort((one, other) => one.distance - other.distance || byText(one.end.fqn, other.end.fqn));
  return pMap(found, async (one) => ({ ...dependentOf(one), owners: await graph.ownersOf(one.end) }), {
    concurrency: READS_AT_ONCE,
  });
}

function keyOf(part: Part): string {
  return typeof part === 'string' ? part : `.${part.column.toLowerCase()}`;
}

function onward({ part, certain }: Step, { targets, feeds, byColumn, byEnclosing }: Outflow): Step[] {
  const along = (some: Feed[], sure: boolean): Step[] =>
    some.map(({ target, column }) => ({ end: target, part: { column }, certain: sure }));
  if (part === 'entity') return targets.map((end) => ({ end, part, certain }));
  if (part === 'any column') return along(feeds, certain);
  const column = part.column.toLowerCase();
  const ofFields = (byEnclosing.get(column) ?? []).map(({ feed }) => feed);
  // Spark reports the use of one field as a use of the whole struct, so such a mapping may be about another field.
  const ofParents = enclosing(column).flatMap((parent) => byColumn.get(parent) ?? []);
  return [...along([...(byColumn.get(column) ?? []), ...ofFields], certain), ...along(ofParents, false)];
}

function dependentOf({ end, distance, steps, unmappedFrom }: Reached): Dependent {
  const all = [...steps.values()];
  const columns = all.flatMap(({ part, certain }) => (typeof part === 'string' ? [] : { name: part.column, certain }));
  return {
    type: end.type,
    fqn: end.fqn,
    distance,
    certain: all.some(({ certain }) => certain),
    columns: columns.sort((one, other) => byText(one.name, other.name)),
    unmappedFrom: [...unmappedFrom].sort(byText),
  };
}
