import type { ColumnKey } from '../../catalog/columns/column-index.ts';
import type { Edge, EdgeDetails, Reference } from '../../catalog/entities.ts';
import type { EdgeFact } from '../../claims/claim.ts';
import type { Gathered } from '../../claims/gather.ts';
import { columnMeant } from '../../ownership/column-history.ts';
import { EDGE, type Ends, mappingsIn, PIPELINE, readingSlots, SQL } from '../../ownership/edge-slots.ts';
import { endOf, type Written, type WrittenEdge } from '../../ownership/last-applied.ts';
import { authorsOf, edgeRecord, followingMarks, foreignDescription } from '../../ownership/last-applied-edge.ts';
import { withMappings } from '../../ownership/mappings.ts';
import { isOurs, type Mark, type Marks, owning, unlessSame } from '../../ownership/ownership.ts';
import { type Slots, slotOf } from '../../ownership/slots.ts';
import { memoized } from '../../util/collections.ts';
import { each, type Steps } from '../../util/event-loop.ts';

export interface EdgePlan {
  /** Undefined for no edge. */
  after: Edge | undefined;
  written: WrittenEdge | undefined;
  /** Columns that mappings wait for. */
  missing: string[];
  /** Of the edge as it is held. */
  heldSlots: Slots;
  removedByOthers: boolean;
}

/** One edge from the facts that claim it, strongest first. Pure. */
export function* planEdge(
  ends: Ends,
  claimed: { facts: Gathered<EdgeFact>[]; pipeline?: Reference },
  held: Edge | undefined,
  stored: WrittenEdge | undefined,
): Steps<EdgePlan> {
  const heldSlots = held ? yield* readingSlots(held, ends) : {};
  const found = { slots: heldSlots, marks: yield* followingMarks(stored, ends, heldSlots) };
  const { wanted, missing } = yield* wantedSlots(ends, claimed);
  const removedByOthers = !held && EDGE in found.marks && EDGE in wanted;
  const authors = held && !isOurs(found, EDGE) ? authorsOf(held, stored) : stored?.authors;
  const record = (marks: Marks, intended?: Marks): WrittenEdge => ({
    ...edgeRecord(ends, marks, intended),
    ...(held && authors && { authors, seenAt: held.details.updatedAt, description: stored?.description }),
  });
  const unchanged = { after: held, written: stored && record(found.marks), missing: [], heldSlots, removedByOthers };
  if (removedByOthers) return unchanged;

  const { slots, marks } = yield* owning(found, wanted);
  const abandoned = !(EDGE in slots) && Object.keys(slots).length === 0 && !foreignDescription(held, stored);
  // An edge with a deleted end can be deleted, but not written.
  if (!abandoned && !ends.from.live) return unchanged;
  if (abandoned)
    return { after: undefined, written: held && record(found.marks, {}), missing, heldSlots, removedByOthers };
  // An edge that we drew stays ours to delete, once what others added to it has gone.
  if (isOurs(found, EDGE) && !(EDGE in wanted)) marks[EDGE] = found.marks[EDGE] as Mark;

  const base: Edge = held ?? { from: endOf(ends.from), to: endOf(ends.to), details: {} };
  const { source, sqlQuery, pipeline } = base.details;
  const mappings = yield* mappingsIn(slots, base, ends);
  const details: EdgeDetails = {
    ...withMappings(base, mappings),
    source: slots[EDGE] === heldSlots[EDGE] ? source : (slots[EDGE] ?? source),
    sqlQuery: slots[SQL] === heldSlots[SQL] ? sqlQuery : slots[SQL],
    pipeline: slots[PIPELINE] === heldSlots[PIPELINE] ? pipeline : claimed.pipeline,
  };
  const intended = yield* unlessSame(found.marks, marks);
  return { after: { ...base, details }, written: record(found.marks, intended), missing, heldSlots, removedByOthers };
}

function* wantedSlots(
  ends: Ends,
  { facts, pipeline }: { facts: Gathered<EdgeFact>[]; pipeline?: Reference },
): Steps<{ wanted: Slots; missing: string[] }> {
  const sql = facts.find((fact) => fact.sql)?.sql;
  const wanted: Slots = {
    ...(facts[0] && { [EDGE]: facts[0].source === 'dbt' ? 'DbtLineage' : 'OpenLineage' }),
    ...(sql && { [SQL]: sql }),
    ...(pipeline && { [PIPELINE]: pipeline.id }),
  };
  const missing = new Set<string>();
  const columnOf = (end: Written, path: string[], at: number): ColumnKey | undefined => {
    const key = columnMeant(end, path, at);
    if (key !== null && key in end.columns) return key;
    // Files and topics may have no columns in the catalog at all.
    if (key !== null && (end.entity.type === 'table' || Object.keys(end.columns).length > 0))
      missing.add(end.entity.fqn + key);
    return undefined;
  };
  const columnsOf = (end: Written, at: number): ((path: string[]) => ColumnKey | undefined) => {
    const topLevel = memoized((name: string) => columnOf(end, [name], at));
    return (path) => (path.length === 1 ? topLevel(path[0] as string) : columnOf(end, path, at));
  };
  for (const { mappings, at } of facts) {
    const [source, target] = [columnsOf(ends.from, at), columnsOf(ends.to, at)];
    yield* each(mappings, (mapping) => {
      const [from, to] = [source(mapping.from), target(mapping.to)];
      if (from && to) wanted[slotOf(to, 'mapping', from)] = '';
    });
  }
  return { wanted, missing: [...missing].sort() };
}
