import { type ColumnKey, moved } from '../../catalog/columns/column-index.ts';
import { type EntityName, endsOf, entityKey } from '../../catalog/entities.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { movesBetween } from '../../ownership/column-ref.ts';
import { appliedEdges, appliedEntities, edgeKey, type LastApplied } from '../../ownership/last-applied.ts';
import { edgeRecord } from '../../ownership/last-applied-edge.ts';
import { partsOf, slotOf } from '../../ownership/slots.ts';
import { type Move, moveKey, moves } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { drawEdges, keptEdge, locate } from '../write/kept-edges.ts';
import { sendEdge } from '../write/send-edge.ts';

/**
 * Finishes the moves into an entity by redrawing other people's edges at it. Returns whether any edge has to wait.
 * Every step is idempotent.
 */
export async function carryEdges(session: Session, entity: EntityName): Promise<boolean> {
  const { ledger } = session;
  let waits = false;
  const key = entityKey(entity);
  for (const pending of await ledger.inGroups(moves, [key])) {
    await ledger.withLocks([key], async (lock) => {
      const lastApplied = await ledger.get(appliedEntities, key);
      if (!lastApplied?.live) return;
      await detach(session, lock, pending.leader);
      const move = await ledger.get(moves, moveKey(pending));
      if (!move) return;
      const own = { entity, layout: move.origin };
      const edges = await Promise.all(move.edges.map((edge) => keptEdge(ledger, edge, own)));
      const left = await drawEdges(session, lock, lastApplied, edges);
      waits ||= left.length > 0;
      await lock.commit([
        ...(await removalWrites(session, lock, lastApplied, move)),
        ...(left.length > 0
          ? [appliedEntities.put({ ...lastApplied, keptEdges: [...(lastApplied.keptEdges ?? []), ...left] })]
          : []),
        move.luggage ? moves.put({ ...move, edges: [], removals: [] }) : moves.remove(move),
      ]);
    });
  }
  return waits;
}

async function detach(session: Session, lock: Lock, leaderKey: string): Promise<void> {
  const leader = await session.ledger.get(moves, leaderKey);
  if (!leader?.detach.length) return;
  const edges = leader.detach.map((ends) => ({ ...ends, details: {} }));
  if (await lock.extend([entityKey(leader.to), ...endsOf(edges)])) return detach(session, lock, leaderKey);
  // Remove our marks first: a mark without its edge would read as a person's removal.
  await lock.commit(edges.map((edge) => appliedEdges.removeKey(edgeKey(edge))));
  for (const edge of edges) await sendEdge(session, edge, undefined, true);
  await lock.commit([moves.put({ ...leader, detach: [] })]);
}

/** Stores marks without values at the new name, so that what a person removed from an edge is not drawn again. */
async function removalWrites(session: Session, lock: Lock, lastApplied: LastApplied, move: Move): Promise<Write[]> {
  const renamed = movesBetween(move.origin, lastApplied);
  const writes: Write[] = [];
  for (const removal of move.removals ?? []) {
    const from = (await locate(session, lock, removal.from, lastApplied))?.lastApplied;
    const to = (await locate(session, lock, removal.to, lastApplied))?.lastApplied;
    if (!from || !to) continue;
    const follow = (end: LastApplied, key: ColumnKey): ColumnKey =>
      end === lastApplied ? (moved(key, renamed) ?? key) : key;
    const marks = Object.entries(removal.marks).map(([slot, mark]) => {
      const { column, field, member } = partsOf(slot);
      return [slotOf(follow(to, column), field, follow(from, member)), mark];
    });
    const record = edgeRecord({ from, to }, Object.fromEntries(marks));
    if (!(await session.ledger.get(appliedEdges, edgeKey(record)))) writes.push(appliedEdges.put(record));
  }
  return writes;
}
