import { ignoring } from '../catalog/api.ts';
import { type Edge, type EdgeEnd, type EntityName, endsOf, entityKey } from '../catalog/entities.ts';
import { keyOfSuffix, moved } from '../columns/column-index.ts';
import type { Lock } from '../ledger/ledger.ts';
import { movesOnTheWay } from './luggage.ts';
import { mappingsOf, withMappings } from './mappings.ts';
import { type CarriedEdge, type Move, moveKey, moves } from './move.ts';
import { sendEdge } from './send-edge.ts';
import type { Session } from './session.ts';
import { endOf, type Written, writtenEntities } from './written.ts';
import { edgeKey, writtenEdges } from './written-edge.ts';

const LONGEST_CHAIN = 20;

/** Finishes the moves into an entity by redrawing other people's edges at it. Every step can be done twice. */
export async function carryEdges(session: Session, entity: EntityName): Promise<void> {
  const { ledger } = session;
  const key = entityKey(entity);
  for (const pending of await ledger.inGroups(moves, [key])) {
    await ledger.withLocks([key], async (lock) => {
      const written = await ledger.get(writtenEntities, key);
      if (!written?.live) return;
      await detach(session, lock, pending.leader);
      const move = await ledger.get(moves, moveKey(pending));
      if (!move) return;
      await attach(session, lock, written, move);
      await lock.commit([move.luggage ? moves.put({ ...move, edges: [] }) : moves.remove(move)]);
    });
  }
}

async function detach(session: Session, lock: Lock, leaderKey: string): Promise<void> {
  const leader = await session.ledger.get(moves, leaderKey);
  if (!leader?.detach.length) return;
  const edges = leader.detach.map((ends) => ({ ...ends, details: {} }));
  if (await lock.extend([entityKey(leader.to), ...endsOf(edges)])) return detach(session, lock, leaderKey);
  // Our marks go first: left beside no edge, they would read as a person's removal.
  await lock.commit(edges.map((edge) => writtenEdges.removeKey(edgeKey(edge))));
  for (const edge of edges) await sendEdge(session, edge, undefined);
  await lock.commit([moves.put({ ...leader, detach: [] })]);
}

async function attach(session: Session, lock: Lock, written: Written, move: Move): Promise<void> {
  const located = [];
  for (const carried of move.edges) {
    const [from, to] = [await locate(session, carried.from), await locate(session, carried.to)];
    if (from && to && from.end.id !== to.end.id) located.push({ carried, from, to });
  }
  if (located.length === 0) return;
  await lock.extend(located.flatMap(({ from, to }) => [entityKey(from.end), entityKey(to.end)]));
  const existing = new Map(
    ((await session.catalog.edgesOf(endOf(written), 'both')) ?? []).map((edge) => [edgeKey(edge), edge]),
  );
  const renamed = movesOnTheWay(move.origin, written);
  const follow = (end: EdgeEnd, suffix: string): string =>
    end.id === written.id ? (moved(keyOfSuffix(suffix, move.origin.columns), renamed) ?? '') : suffix;
  for (const { carried, from, to } of located) {
    const ends = { from: from.end, to: to.end };
    const held = existing.get(edgeKey(ends));
    const base: Edge = { ...ends, details: { ...carried.details, ...held?.details } };
    const mappings = carried.mappings.flatMap((mapping) => {
      const [source, target] = [from.spell(follow(from.end, mapping.from)), to.spell(follow(to.end, mapping.to))];
      return source && target ? [{ ...mapping, from: source, to: target }] : [];
    });
    const edge = { ...ends, details: withMappings(base, [...mappingsOf(base), ...mappings]) };
    // A 404 is the pipeline or else the other end, deleted since.
    const withoutPipeline = { ...edge, details: { ...edge.details, pipeline: held?.details.pipeline } };
    await sendEdge(session, held, edge).catch((error: unknown) => {
      ignoring(404)(error);
      return carried.details.pipeline && sendEdge(session, held, withoutPipeline).catch(ignoring(404));
    });
  }
}

/** Where an end is now, and how it spells a column. A neighbour may have moved too. */
async function locate(
  { ledger }: Session,
  end: CarriedEdge['from'],
): Promise<{ end: EdgeEnd; spell(suffix: string): string | undefined } | undefined> {
  let known = await ledger.get(writtenEntities, entityKey(end));
  for (let hops = 0; known?.movedTo && !known.live && hops < LONGEST_CHAIN; hops++) {
    known = await ledger.get(writtenEntities, entityKey(known.movedTo));
  }
  const written = known;
  if (!written) return end.id === undefined ? undefined : { end: { ...end, id: end.id }, spell: (suffix) => suffix };
  const spell = (suffix: string): string | undefined => written.columns[keyOfSuffix(suffix, written.columns)]?.suffix;
  return written.live ? { end: endOf(written), spell } : undefined;
}
