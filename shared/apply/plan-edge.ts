import type { Edge, EdgeDetails, Reference } from '../catalog/entities.ts';
import type { EdgeFact } from '../claims/claim.ts';
import type { Gathered } from '../claims/gather.ts';
import { unique } from '../collections.ts';
import type { ColumnKey } from '../columns/column-index.ts';
import { columnMeant } from './column-history.ts';
import { EDGE, type Ends, edgeSlots, mappingsIn, PIPELINE, SQL } from './edge-slots.ts';
import { withMappings } from './mappings.ts';
import { isOurs, type Mark, type Marks, own } from './ownership.ts';
import { type Slots, slotOf } from './slots.ts';
import { endOf, type Written } from './written.ts';
import { authorsOf, currentMarks, edgeRecord, foreignDescription, type WrittenEdge } from './written-edge.ts';

export interface EdgePlan {
  /** Undefined for no edge. */
  after: Edge | undefined;
  written: WrittenEdge | undefined;
  /** Columns that mappings wait for. */
  missing: string[];
  removedByOthers: boolean;
}

/** One edge from the facts that claim it, strongest first. Pure. */
export function planEdge(
  ends: Ends,
  claimed: { facts: Gathered<EdgeFact>[]; pipeline?: Reference },
  held: Edge | undefined,
  stored: WrittenEdge | undefined,
): EdgePlan {
  const heldSlots = held ? edgeSlots(held, ends) : {};
  const found = { slots: heldSlots, marks: currentMarks(stored, ends, heldSlots) };
  const { wanted, missing } = wantedSlots(ends, claimed);
  const removedByOthers = !held && EDGE in found.marks && EDGE in wanted;
  const authors = held && !isOurs(found, EDGE) ? authorsOf(held, stored) : stored?.authors;
  const record = (marks: Marks, intended?: Marks): WrittenEdge => ({
    ...edgeRecord(ends, marks, intended),
    ...(held && authors && { authors, seenAt: held.details.updatedAt, description: stored?.description }),
  });
  const unchanged = { after: held, written: stored && record(found.marks), missing: [], removedByOthers };
  if (removedByOthers) return unchanged;

  const { slots, marks } = own(found, wanted);
  const abandoned = Object.keys(slots).length === 0 && !foreignDescription(held, stored);
  // An edge with a deleted end can be deleted, but not written.
  if (!abandoned && !ends.from.live) return unchanged;
  if (abandoned) return { after: undefined, written: held && record(found.marks, {}), missing, removedByOthers };
  // An edge that we drew stays ours to delete, once what others added to it has gone.
  if (isOurs(found, EDGE) && !(EDGE in wanted)) marks[EDGE] = found.marks[EDGE] as Mark;

  const base: Edge = held ?? { from: endOf(ends.from), to: endOf(ends.to), details: {} };
  const { source, sqlQuery, pipeline } = base.details;
  const details: EdgeDetails = {
    ...withMappings(base, mappingsIn(slots, base, ends)),
    source: slots[EDGE] === heldSlots[EDGE] ? source : (slots[EDGE] ?? source),
    sqlQuery: slots[SQL] === heldSlots[SQL] ? sqlQuery : slots[SQL],
    pipeline: slots[PIPELINE] === heldSlots[PIPELINE] ? pipeline : claimed.pipeline,
  };
  return { after: { ...base, details }, written: record(found.marks, marks), missing, removedByOthers };
}

function wantedSlots(
  ends: Ends,
  { facts, pipeline }: { facts: Gathered<EdgeFact>[]; pipeline?: Reference },
): { wanted: Slots; missing: string[] } {
  const sql = facts.find((fact) => fact.sql)?.sql;
  const wanted: Slots = {
    ...(facts[0] && { [EDGE]: facts[0].source === 'dbt' ? 'DbtLineage' : 'OpenLineage' }),
    ...(sql && { [SQL]: sql }),
    ...(pipeline && { [PIPELINE]: pipeline.id }),
  };
  const missing: string[] = [];
  const columnOf = (end: Written, path: string[], at: number): ColumnKey | undefined => {
    const key = columnMeant(end, path, at);
    if (key !== null && key in end.columns) return key;
    // Files and topics may have no columns in the catalog at all.
    if (key !== null && (end.entity.type === 'table' || Object.keys(end.columns).length > 0))
      missing.push(end.entity.fqn + key);
    return undefined;
  };
  for (const { mappings, at } of facts) {
    for (const mapping of mappings) {
      const [from, to] = [columnOf(ends.from, mapping.from, at), columnOf(ends.to, mapping.to, at)];
      if (from && to) wanted[slotOf(to, 'mapping', from)] = '';
    }
  }
  return { wanted, missing: unique(missing).sort() };
}
