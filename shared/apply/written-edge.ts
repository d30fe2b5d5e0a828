import { type Edge, type EntityName, entityKey } from '../catalog/entities.ts';
import { unique } from '../collections.ts';
import { type ColumnKey, moved } from '../columns/column-index.ts';
import { Shelf } from '../ledger/shelf.ts';
import { lastSerial } from './column-history.ts';
import { type Columns, EDGE, type Ends, edgeSlots, mappingsIn, PIPELINE, SQL } from './edge-slots.ts';
import { withMappings } from './mappings.ts';
import { confirm, digestOf, foreignSlots, type Marks } from './ownership.ts';
import { partsOf, type Slots, slotOf } from './slots.ts';
import { endOf } from './written.ts';

/** What we wrote to an edge. */
export interface WrittenEdge {
  /** `serial` is the last event in that end's column history which the marks have followed. */
  from: EntityName & { id: string; serial: number };
  to: EntityName & { id: string; serial: number };
  marks: Marks;
  /** The marks of a write that was stored before it was sent, and has not been confirmed. */
  intended?: Marks;
  /** On an edge that we did not draw: who else has written to it. Our own writes hide that in the catalog. */
  authors?: string[];
  /** The edge's `updatedAt` when `authors` was last brought up to date. */
  seenAt?: number;
  /** The digest of an adopted edge's description, which is no reason to keep the edge. */
  description?: string;
}

/** Who drew an edge, and who changed it last. */
export function stampsOf({ details }: Edge): { createdBy?: string; updatedBy?: string } {
  return details as { createdBy?: string; updatedBy?: string };
}

/** Everybody but us who is known to have written to an edge. The empty name stands for anybody. */
export function authorsOf(held: Edge, stored: WrittenEdge | undefined): string[] {
  const { createdBy = '', updatedBy = createdBy } = stampsOf(held);
  if (stored?.authors && stored.seenAt === held.details.updatedAt) return stored.authors;
  const hidden = Object.values(stored?.marks ?? {}).some((mark) => mark.ours) ? [''] : [];
  return unique([...(stored?.authors ?? hidden), createdBy || updatedBy, updatedBy]);
}

export function edgeRecord({ from, to }: Ends, marks: Marks, intended?: Marks): WrittenEdge {
  return {
    from: { ...endOf(from), type: from.entity.type, serial: lastSerial(from) },
    to: { ...endOf(to), type: to.entity.type, serial: lastSerial(to) },
    marks,
    intended,
  };
}

/** The edge's description, unless it was adopted. */
export function foreignDescription(edge: Edge | undefined, stored: WrittenEdge | undefined): string | undefined {
  const description = edge?.details.description;
  return description && digestOf(description) !== stored?.description ? description : undefined;
}

export function edgeKey({ from, to }: Record<'from' | 'to', { type: string; fqn: string }>): string {
  return `${entityKey(from)}\n${entityKey(to)}`;
}

export const writtenEdges: Shelf<WrittenEdge> = new Shelf<WrittenEdge>('edges', edgeKey, (edge) => entityKey(edge.to));

/** Our account of an edge once the catalog has shown the outcome of a write. */
export function confirmEdge(written: WrittenEdge, shown: Edge | undefined, ends: Columns): WrittenEdge | undefined {
  if (!written.intended) return written;
  const marks = confirm(written.marks, written.intended, shown ? edgeSlots(shown, ends) : {});
  return Object.keys(marks).length > 0
    ? { ...written, marks, intended: undefined, seenAt: written.authors && shown?.details.updatedAt }
    : undefined;
}

/** The edge less all that we wrote to it; undefined if nothing is left. */
export function othersPart(edge: Edge, stored: WrittenEdge | undefined, ends: Partial<Ends>): Edge | undefined {
  const { from, to } = ends;
  if (!stored || !from || !to) return edge;
  const slots = edgeSlots(edge, { from, to });
  const foreign = foreignSlots({ slots, marks: currentMarks(stored, { from, to }, slots) });
  const description = foreignDescription(edge, stored);
  if (Object.keys(foreign).length === 0 && !description) return undefined;
  const details = {
    ...withMappings(edge, mappingsIn(foreign, edge, { from, to })),
    description,
    sqlQuery: foreign[SQL],
    pipeline: foreign[PIPELINE] ? edge.details.pipeline : undefined,
  };
  return { ...edge, details };
}

/** The stored marks, brought up to date with what has happened to both ends' columns since. */
export function currentMarks(stored: WrittenEdge | undefined, ends: Ends, slots: Slots): Marks {
  if (stored?.from.id !== ends.from.id || stored.to.id !== ends.to.id) return {};
  const follow = (key: ColumnKey, end: 'from' | 'to'): { key: ColumnKey | null; disturbed: boolean } =>
    ends[end].history
      .filter((event) => event.serial > stored[end].serial && event.only !== 'claims')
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
