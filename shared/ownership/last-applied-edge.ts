import { type ColumnKey, moved } from '../catalog/columns/column-index.ts';
import type { Edge } from '../catalog/entities.ts';
import { memoized, unique } from '../util/collections.ts';
import { atOnce, each, type Steps } from '../util/event-loop.ts';
import { lastSerial } from './column-history.ts';
import { EDGE, type Ends, mappingsIn, PIPELINE, readingSlots, SQL } from './edge-slots.ts';
import { type ColumnEvent, endOf, type LastAppliedEdge } from './last-applied.ts';
import { withMappings } from './mappings.ts';
import { confirming, digestOf, findingForeign, type Mark, type Marks } from './ownership.ts';
import { partsOf, type Slots, slotOf } from './slots.ts';

/** Who drew an edge, and who changed it last. */
export function stampsOf({ details }: Edge): { createdBy?: string; updatedBy?: string } {
  return details as { createdBy?: string; updatedBy?: string };
}

/** Every other user known to have written to an edge. The empty name stands for an unknown user. */
export function authorsOf(observed: Edge, stored: LastAppliedEdge | undefined): string[] {
  const { createdBy = '', updatedBy = createdBy } = stampsOf(observed);
  if (stored?.authors && stored.seenAt === observed.details.updatedAt) return stored.authors;
  const hidden = Object.values(stored?.marks ?? {}).some((mark) => mark.ours) ? [''] : [];
  return unique([...(stored?.authors ?? hidden), createdBy || updatedBy, updatedBy]);
}

export function edgeRecord({ from, to }: Ends, marks: Marks, intended?: Marks): LastAppliedEdge {
  return {
    from: { ...endOf(from), type: from.entity.type, serial: lastSerial(from) },
    to: { ...endOf(to), type: to.entity.type, serial: lastSerial(to) },
    marks,
    intended,
  };
}

/** The edge's description, unless it is the one that we adopted with the edge. */
export function foreignDescription(edge: Edge | undefined, stored: LastAppliedEdge | undefined): string | undefined {
  const description = edge?.details.description;
  return description && digestOf(description) !== stored?.description ? description : undefined;
}

/** An edge's last applied state once the catalog shows the outcome of a write; undefined if no marks remain. */
export function* confirmEdge(
  lastApplied: LastAppliedEdge,
  shown: Edge | undefined,
  slots: Slots,
): Steps<LastAppliedEdge | undefined> {
  if (!lastApplied.intended) return lastApplied;
  const marks = yield* confirming(lastApplied.marks, lastApplied.intended, slots);
  return EDGE in marks || Object.keys(marks).length > 0
    ? { ...lastApplied, marks, intended: undefined, seenAt: lastApplied.authors && shown?.details.updatedAt }
    : undefined;
}

/** The edge less all that we wrote to it; undefined if nothing is left. */
export function* othersPart(
  edge: Edge,
  stored: LastAppliedEdge | undefined,
  ends: Partial<Ends>,
): Steps<Edge | undefined> {
  const { from, to } = ends;
  if (!stored || !from || !to) return edge;
  const slots = yield* readingSlots(edge, { from, to });
  const foreign = yield* findingForeign({ slots, marks: yield* followingMarks(stored, { from, to }, slots) });
  const description = foreignDescription(edge, stored);
  if (Object.keys(foreign).length === 0 && !description) return undefined;
  const details = {
    ...withMappings(edge, yield* mappingsIn(foreign, edge, { from, to })),
    description,
    sqlQuery: foreign[SQL],
    pipeline: foreign[PIPELINE] ? edge.details.pipeline : undefined,
  };
  return { ...edge, details };
}

/** The stored marks, updated for later column changes at both ends. The result may be `stored.marks` itself. */
export function currentMarks(stored: LastAppliedEdge | undefined, ends: Ends, slots: Slots): Marks {
  return atOnce(followingMarks(stored, ends, slots));
}

export function* followingMarks(stored: LastAppliedEdge | undefined, ends: Ends, slots: Slots): Steps<Marks> {
  if (stored?.from.id !== ends.from.id || stored.to.id !== ends.to.id) return {};
  const eventsAt = (end: 'from' | 'to'): ColumnEvent[] =>
    ends[end].history.filter((event) => event.serial > stored[end].serial && event.only !== 'claims');
  const events = { from: eventsAt('from'), to: eventsAt('to') };
  const marks = yield* afterEvents(stored.marks, events, slots);
  return stored.intended ? yield* confirming(marks, yield* afterEvents(stored.intended, events, slots), slots) : marks;
}

function* afterEvents(marks: Marks, events: Record<'from' | 'to', ColumnEvent[]>, slots: Slots): Steps<Marks> {
  if (events.from.length + events.to.length === 0) return marks;
  const [source, target] = [follower(events.from), follower(events.to)];
  const after: Marks = {};
  yield* each(Object.keys(marks), (slot) => {
    const mark = marks[slot] as Mark;
    if (slot === EDGE || slot === PIPELINE) {
      after[slot] = mark;
      return;
    }
    const { column, field, member } = partsOf(slot);
    const [from, to] = [source(member), target(column)];
    if (from.key === null || to.key === null) return;
    const current = to.key === column && from.key === member ? slot : slotOf(to.key, field, from.key);
    if (!(from.disturbed || to.disturbed) || current in slots) after[current] = mark;
  });
  return after;
}

function follower(events: ColumnEvent[]): (key: ColumnKey) => { key: ColumnKey | null; disturbed: boolean } {
  const steps = events.map(({ moves, disturbed }) => ({ moves, columns: new Set(disturbed) }));
  return memoized((first: ColumnKey) => {
    let [key, disturbed]: [ColumnKey | null, boolean] = [first, false];
    for (const { moves, columns } of steps) {
      if (key === null) break;
      // The empty key stands for the edge's SQL, which the server erases whenever it drops a mapping.
      disturbed ||= first === '' ? columns.size > 0 : columns.has(key);
      key = moved(key, moves);
    }
    return { key, disturbed };
  });
}
