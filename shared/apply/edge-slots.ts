import type { Edge } from '../catalog/entities.ts';
import { keyOfSuffix } from '../columns/column-index.ts';
import { type Mapping, mappingsOf } from './mappings.ts';
import { partsOf, type Slots, slotOf } from './slots.ts';
import type { Written } from './written.ts';

/** The edge itself. Its value is the edge's source, which changes when somebody redraws it. */
export const EDGE = slotOf('', 'edge');

export const SQL = slotOf('', 'sql');

export const PIPELINE = slotOf('', 'pipeline');

export type Ends = Record<'from' | 'to', Written>;

export type Columns = Record<'from' | 'to', Pick<Written, 'columns'>>;

function mappingSlot({ from, to }: Mapping, ends: Columns): string {
  return slotOf(keyOfSuffix(to, ends.to.columns), 'mapping', keyOfSuffix(from, ends.from.columns));
}

export function edgeSlots(edge: Edge, ends: Columns): Slots {
  const { source = 'Manual', sqlQuery, pipeline } = edge.details;
  return {
    [EDGE]: source,
    ...(sqlQuery && { [SQL]: sqlQuery }),
    ...(pipeline && { [PIPELINE]: pipeline.id }),
    ...Object.fromEntries(mappingsOf(edge).map((mapping) => [mappingSlot(mapping, ends), ''])),
  };
}

export function mappingsIn(slots: Slots, edge: Edge, ends: Columns): Mapping[] {
  const held = new Map(mappingsOf(edge).map((mapping) => [mappingSlot(mapping, ends), mapping]));
  return Object.keys(slots).flatMap((slot) => {
    const { column, field, member } = partsOf(slot);
    const [from, to] = [ends.from.columns[member]?.suffix, ends.to.columns[column]?.suffix];
    return field === 'mapping' ? (held.get(slot) ?? (from && to ? { from, to } : [])) : [];
  });
}
