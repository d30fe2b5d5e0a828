import { type Edge, type EdgeDetails, type EntityName, entityKey, type Reference } from '../catalog/entities.ts';
import type { EdgeFact } from '../claims/claim.ts';
import type { Gathered } from '../claims/gather.ts';
import { unique } from '../collections.ts';
import { type ColumnKey, keyOfSuffix, moved } from '../columns/column-index.ts';
import { Shelf } from '../ledger/shelf.ts';
import { type Mapping, mappingsOf, withMappings } from './mappings.ts';
import { confirm, foreignSlots, isOurs, type Mark, type Marks, own } from './ownership.ts';
import { partsOf, type Slots, slotOf } from './slots.ts';
import { columnMeant, endOf, lastSerial, type Written } from './written.ts';

/** What we wrote to an edge. */
export interface WrittenEdge {
  /** `serial` is the last event in that end's column history which the marks have followed. */
  from: EntityName & { id: string; serial: number };
  to: EntityName & { id: string; serial: number };
  marks: Marks;
  /** The marks of a write that was stored before it was sent, and has not been confirmed. */
  intended?: Marks;
}

export function edgeKey({ from, to }: Record<'from' | 'to', { type: string; fqn: string }>): string {
  return `${entityKey(from)}\n${entityKey(to)}`;
}

export const writtenEdges: Shelf<WrittenEdge> = new Shelf<WrittenEdge>('edges', edgeKey, (edge) => entityKey(edge.to));

/** The edge itself. Its value is the edge's source, which changes when somebody redraws it. */
const EDGE = slotOf('', 'edge');
const SQL = slotOf('', 'sql');
const PIPELINE = slotOf('', 'pipeline');

export type Ends = Record<'from' | 'to', Written>;
type Columns = Record<'from' | 'to', Pick<Written, 'columns'>>;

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
  const record = (marks: Marks, intended?: Marks): WrittenEdge => ({
    from: { ...endOf(ends.from), type: ends.from.entity.type, serial: lastSerial(ends.from) },
    to: { ...endOf(ends.to), type: ends.to.entity.type, serial: lastSerial(ends.to) },
    marks,
    intended,
  });
  const unchanged = { after: held, written: stored && record(found.marks), missing: [], removedByOthers };
  if (removedByOthers) return unchanged;

  const { slots, marks } = own(found, wanted);
  const abandoned = Object.keys(slots).length === 0 && !held?.details.description;
  // An edge with a deleted end can be deleted, but not written.
  if (!abandoned && !ends.from.live) return unchanged;
  if (abandoned) return { after: undefined, written: held && record(found.marks, {}), missing, removedByOthers };
  // An edge that we drew keeps its source, and stays ours to delete once what others added has gone.
  if (isOurs(found, EDGE)) marks[EDGE] = found.marks[EDGE] as Mark;

  const base = held ?? { from: endOf(ends.from), to: endOf(ends.to), details: { source: slots[EDGE] } };
  const details: EdgeDetails = {
    ...withMappings(base, mappingsIn(slots, base, ends)),
    sqlQuery: slots[SQL] ?? (base.details.sqlQuery ? undefined : base.details.sqlQuery),
    pipeline:
      slots[PIPELINE] === base.details.pipeline?.id
        ? base.details.pipeline
        : slots[PIPELINE]
          ? claimed.pipeline
          : undefined,
  };
  return { after: { ...base, details }, written: record(found.marks, marks), missing, removedByOthers };
}

/** Our account of an edge once the catalog has shown the outcome of a write. */
export function confirmEdge(written: WrittenEdge, shown: Edge | undefined, ends: Columns): WrittenEdge | undefined {
  if (!written.intended) return written;
  const marks = confirm(written.marks, written.intended, shown ? edgeSlots(shown, ends) : {});
  return Object.keys(marks).length > 0 ? { ...written, marks, intended: undefined } : undefined;
}

/** The edge less all that we wrote to it; undefined if nothing is left. */
export function othersPart(edge: Edge, stored: WrittenEdge | undefined, ends: Partial<Ends>): Edge | undefined {
  const { from, to } = ends;
  if (!stored || !from || !to) return edge;
  const slots = edgeSlots(edge, { from, to });
  const foreign = foreignSlots({ slots, marks: currentMarks(stored, { from, to }, slots) });
  if (Object.keys(foreign).length === 0 && !edge.details.description) return undefined;
  const details = {
    ...withMappings(edge, mappingsIn(foreign, edge, { from, to })),
    sqlQuery: foreign[SQL],
    pipeline: foreign[PIPELINE] ? edge.details.pipeline : undefined,
  };
  return { ...edge, details };
}

function mappingSlot({ from, to }: Mapping, ends: Columns): string {
  return slotOf(keyOfSuffix(to, ends.to.columns), 'mapping', keyOfSuffix(from, ends.from.columns));
}

function edgeSlots(edge: Edge, ends: Columns): Slots {
  const { source = 'Manual', sqlQuery, pipeline } = edge.details;
  return {
    [EDGE]: source,
    ...(sqlQuery && { [SQL]: sqlQuery }),
    ...(pipeline && { [PIPELINE]: pipeline.id }),
    ...Object.fromEntries(mappingsOf(edge).map((mapping) => [mappingSlot(mapping, ends), ''])),
  };
}

function mappingsIn(slots: Slots, edge: Edge, ends: Columns): Mapping[] {
  const held = new Map(mappingsOf(edge).map((mapping) => [mappingSlot(mapping, ends), mapping]));
  return Object.keys(slots).flatMap((slot) => {
    const { column, field, member } = partsOf(slot);
    const [from, to] = [ends.from.columns[member]?.suffix, ends.to.columns[column]?.suffix];
    return field === 'mapping' ? (held.get(slot) ?? (from && to ? { from, to } : [])) : [];
  });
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

/** The stored marks, brought up to date with what has happened to both ends' columns since. */
function currentMarks(stored: WrittenEdge | undefined, ends: Ends, slots: Slots): Marks {
  if (stored?.from.id !== ends.from.id || stored.to.id !== ends.to.id) return {};
  const follow = (key: ColumnKey, end: 'from' | 'to'): { key: ColumnKey | null; disturbed: boolean } =>
    ends[end].history
      .filter((event) => event.serial > stored[end].serial)
      .reduce<{ key: ColumnKey | null; disturbed: boolean }>(
        (state, event) => ({
          key: state.key === null ? null : moved(state.key, event.moves),
          // The server erases the SQL along with any mapping.
          disturbed: state.disturbed || event.disturbed.some((column) => key === '' || column === state.key),
        }),
        { key, disturbed: false },
      );
  const followed = (marks: Marks): Marks =>
    Object.fromEntries(
      Object.entries(marks).flatMap(([slot, mark]) => {
        if (slot === EDGE || slot === PIPELINE) return [[slot, mark]];
        const { column, field, member } = partsOf(slot);
        const [from, to] = [follow(member, 'from'), follow(column, 'to')];
        if (from.key === null || to.key === null) return [];
        const current = slotOf(to.key, field, from.key);
        return (from.disturbed || to.disturbed) && !(current in slots) ? [] : [[current, mark]];
      }),
    );
  return stored.intended ? confirm(followed(stored.marks), followed(stored.intended), slots) : followed(stored.marks);
}
