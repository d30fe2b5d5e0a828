import { type Edge, type EntityName, entityKey } from '../../catalog/entities.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { readingSlots } from '../../ownership/edge-slots.ts';
import {
  appliedEdges,
  appliedEntities,
  edgeKey,
  type LastApplied,
  type LastAppliedEdge,
} from '../../ownership/last-applied.ts';
import { followingMarks, othersPart } from '../../ownership/last-applied-edge.ts';
import { removals } from '../../ownership/ownership.ts';
import { inTurns } from '../../util/event-loop.ts';
import type { Move } from '../state/move.ts';

/** The parts of these edges that others wrote. Our current marks decide that, so the edges must be freshly read. */
export async function othersEdges(ledger: LedgerReader, edges: Edge[]): Promise<Edge[]> {
  const ours = new Map((await ledger.getAll(appliedEdges, edges.map(edgeKey))).map((edge) => [edgeKey(edge), edge]));
  const endKeys = [...ours.values()].flatMap((edge) => [entityKey(edge.from), entityKey(edge.to)]);
  const known = new Map(
    (await ledger.getAll(appliedEntities, endKeys)).map((lastApplied) => [lastApplied.id, lastApplied]),
  );
  const others: Edge[] = [];
  for (const edge of edges) {
    const ends = { from: known.get(edge.from.id), to: known.get(edge.to.id) };
    const part = await inTurns(othersPart(edge, ours.get(edgeKey(edge)), ends));
    if (part) others.push(part);
  }
  return others;
}

/** What people have removed from the edges that we drew at an entity. `shown` are its observed edges. */
export async function removedFromEdges(
  ledger: LedgerReader,
  lastApplied: LastApplied,
  shown: Edge[],
): Promise<NonNullable<Move['removals']>> {
  const ours = await ourEdgesAt(ledger, lastApplied.entity);
  const endKeys = ours.flatMap((edge) => [entityKey(edge.from), entityKey(edge.to)]);
  const known = new Map((await ledger.getAll(appliedEntities, endKeys)).map((end) => [end.id, end]));
  const byKey = new Map(shown.map((edge) => [edgeKey(edge), edge]));
  const removed: NonNullable<Move['removals']> = [];
  for (const stored of ours) {
    const [from, to, edge] = [known.get(stored.from.id), known.get(stored.to.id), byKey.get(edgeKey(stored))];
    if (!from || !to) continue;
    const slots = edge ? await inTurns(readingSlots(edge, { from, to })) : {};
    const marks = removals({ slots, marks: await inTurns(followingMarks(stored, { from, to }, slots)) });
    if (Object.keys(marks).length > 0) removed.push({ from: from.entity, to: to.entity, marks });
  }
  return removed;
}

/** The last applied state of the edges into and out of an entity. */
export async function ourEdgesAt(ledger: LedgerReader, entity: EntityName): Promise<LastAppliedEdge[]> {
  const ours = await ledger.inGroups(appliedEdges, [entityKey(entity)]);
  for await (const edge of ledger.scan(appliedEdges, `${entityKey(entity)}\n`)) ours.push(edge);
  return ours;
}
