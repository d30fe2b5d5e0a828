import { keyOfSuffix } from '../catalog/columns/column-index.ts';
import type { Edge } from '../catalog/entities.ts';
import { memoized } from '../util/collections.ts';
import { atOnce, each, type Steps } from '../util/event-loop.ts';
import type { LastApplied } from './last-applied.ts';
import { type Mapping, mappingsOf } from './mappings.ts';
import { partsOf, type Slot, type Slots, slotOf } from './slots.ts';

/** The edge itself. Its value is the edge's source, which changes when somebody redraws it. */
export const EDGE = slotOf('', 'edge');

export const SQL = slotOf('', 'sql');

export const PIPELINE = slotOf('', 'pipeline');

export type Ends = Record<'from' | 'to', LastApplied>;

export type Columns = Record<'from' | 'to', Pick<LastApplied, 'columns'>>;

function mappingSlots(ends: Columns): (mapping: Mapping) => Slot {
  const source = memoized((suffix: string) => keyOfSuffix(suffix, ends.from.columns));
  const target = memoized((suffix: string) => keyOfSuffix(suffix, ends.to.columns));
  return ({ from, to }) => slotOf(target(to), 'mapping', source(from));
}

export function edgeSlots(edge: Edge, ends: Columns): Slots {
  return atOnce(readingSlots(edge, ends));
}

export function* readingSlots(edge: Edge, ends: Columns): Steps<Slots> {
  const { source = 'Manual', sqlQuery, pipeline } = edge.details;
  const slots: Slots = {
    [EDGE]: source,
    ...(sqlQuery && { [SQL]: sqlQuery }),
    ...(pipeline && { [PIPELINE]: pipeline.id }),
  };
  const slotFor = mappingSlots(ends);
  yield* each(mappingsOf(edge), (mapping) => {
    slots[slotFor(mapping)] = '';
  });
  return slots;
}

/** The mappings in these slots, spelled as on the edge, or as the columns of its ends are if the edge lacks them. */
export function* mappingsIn(slots: Slots, edge: Edge, ends: Columns): Steps<Mapping[]> {
  const slotFor = mappingSlots(ends);
  const observed = new Map<Slot, Mapping>();
  yield* each(mappingsOf(edge), (mapping) => observed.set(slotFor(mapping), mapping));
  const mappings: Mapping[] = [];
  const spelled = (slot: Slot): Mapping | undefined => {
    const { column, field, member } = partsOf(slot);
    const [from, to] = [ends.from.columns[member]?.suffix, ends.to.columns[column]?.suffix];
    return field === 'mapping' && from && to ? { from, to } : undefined;
  };
  yield* each(Object.keys(slots), (slot) => {
    const mapping = observed.get(slot) ?? spelled(slot);
    if (mapping) mappings.push(mapping);
  });
  yield;
  return mappings;
}
