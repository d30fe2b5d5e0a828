import { type Edge, type EntityName, entityKey } from '../../catalog/entities.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { appliedEntities, endOf, type OthersEdge, type Present } from '../../ownership/last-applied.ts';
import { mappingsOf } from '../../ownership/mappings.ts';
import type { Binding } from '../../resolver/binding.ts';
import { canonicalJson, groupBy, sameJson, uniqueBy } from '../../util/collections.ts';
import { cleared, originOf, transferOf } from '../plan/carried.ts';
import { type CarriedEdge, type Departure, type Move, moveKey, moves, type Transfer } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { departureWrite, type Hop } from '../write/departures.ts';
import { settledLastApplied } from '../write/finish.ts';
import { othersEdges, removedFromEdges } from '../write/others-edges.ts';
import { BroughtNotes, broughtBy, type Parting, part } from './corrections.ts';
import { hopFor } from './hops.ts';

const NOTHING = { slots: {}, removed: {}, properties: {}, dates: undefined };

/** The writes that note what moves with these datasets. Every entity concerned must be locked. */
export async function startMoves(
  session: Session,
  lock: Lock,
  departures: Departure[],
  arriving: Binding[],
): Promise<Write[]> {
  const hops: Hop[] = [];
  for (const group of groupBy(departures, ({ from }) => entityKey(from.entity)).values()) {
    const hop = await hopFor(session, lock, group, arriving);
    if (hop) hops.push(hop);
  }
  return [...(await redirections(session, whole(hops))), ...(await hopWrites(session, lock, hops))];
}

/** Like `startMoves`, for merging a duplicate entity that no dataset is bound to. Both entities must be locked. */
export function startMerge(session: Session, lock: Lock, origin: Present, to: EntityName): Promise<Write[]> {
  return hopWrites(session, lock, [
    { from: origin.lastApplied.entity, to, datasets: [], origin, copy: false, lasting: false, isRepeated: true },
  ]);
}

export async function hopWrites(session: Session, lock: Lock, hops: Hop[]): Promise<Write[]> {
  const { ledger } = session;
  const [writes, started, detach]: [Write[], [Hop, Move][], Move['detach']] = [[], [], []];
  const notes = new BroughtNotes(ledger);
  for (const hop of hops) {
    const { from, to, origin, correction } = hop;
    if (!origin) continue;
    const shown = origin.lastApplied.live
      ? await session.catalog.edgesOf(endOf(origin.lastApplied), 'both')
      : origin.lastApplied.edgesWhenRetired?.all;
    const all = shown ?? [];
    const others = origin.lastApplied.live
      ? await othersEdges(ledger, all)
      : (origin.lastApplied.edgesWhenRetired?.others ?? []);
    const brought = await notes.take(from, correction?.shared ? hop.datasets : undefined);
    const parting = correction?.shared
      ? await part(session, origin, { ...hop, correction }, brought, { all, others })
      : leave(session, origin, hop, hops, { all, others });
    const staleRecords = correction?.mistaken
      ? [...(origin.lastApplied.staleRecords ?? []), ...hop.datasets]
      : origin.lastApplied.staleRecords;
    const lastApplied = { ...parting.lastApplied, staleRecords, redo: undefined };
    writes.push(
      appliedEntities.put(lastApplied),
      await departureWrite(ledger, hop, {
        ...lastApplied,
        kept: origin.lastApplied.kept,
        keptEdges: origin.lastApplied.keptEdges,
      }),
    );
    writes.push(...(await outdatedByReturn(session, lock, hop, hops)));
    detach.push(...parting.detach.map((edge) => ({ from: edge.from, to: edge.to })));

    const along = [hop, ...whole(hops)];
    const removals = hop.made ? undefined : shown && (await removedFromEdges(ledger, origin.lastApplied, shown));
    // A move that is made again replaces the one that waits, which has taken what the old entity kept for dropped columns.
    const waiting = (await ledger.get(moves, moveKey(hop)))?.luggage;
    const transfer =
      waiting && waiting.origin.identity === origin.lastApplied.identity
        ? withKeptOf(waiting, parting.transfer)
        : parting.transfer;
    started.push([
      hop,
      {
        from,
        to,
        luggage: { ...transfer, ...(correction && { tentative: true }) },
        origin: originOf(origin.lastApplied),
        edges: parting.edges.map((edge) => carriedEdge(edge, along)),
        removals: removals?.map((removal) => withEnds(removal, along)),
        detach: [],
        leader: '',
      },
    ]);
  }
  // Record what was brought, since a rename that a run reported can be withdrawn, as a rule can.
  for (const [hop, move] of started.filter(([{ correction, lasting, copy }]) => correction || (lasting && !copy))) {
    const isVacated = whole(hops).some(({ from }) => entityKey(from) === entityKey(hop.to));
    await notes.add(hop.to, await broughtBy(session, lock, hop, move, isVacated));
  }
  const leader = started[0]?.[1];
  const led = started.map(([, move]) => ({
    ...move,
    leader: moveKey(leader ?? move),
    detach: move === leader ? detach : [],
  }));
  return [...writes, ...notes.writes(), ...led.map((move) => moves.put(move))];
}

function withKeptOf(earlier: Transfer, later: Transfer): Transfer {
  const both = <Item>(one: Item[] = [], other: Item[] = []): Item[] => uniqueBy([...one, ...other], canonicalJson);
  return { ...later, kept: both(later.kept, earlier.kept), keptEdges: both(later.keptEdges, earlier.keptEdges) };
}

/** The hops that leave no table behind. */
function whole(hops: Hop[]): Hop[] {
  return hops.filter(({ correction }) => !correction?.shared);
}

/** Transfers all that people wrote, for a hop that leaves no table behind. */
function leave(
  { config }: Session,
  origin: Present,
  hop: Hop,
  hops: Hop[],
  edges: { all: Edge[]; others: Edge[] },
): Parting {
  const { from, to, copy, lasting } = hop;
  const { kept, keptEdges } = origin.lastApplied;
  // A table that leaves before it was ever written here takes nothing that the previous table left behind.
  const { doc } = hop.isRepeated ? { doc: {} } : cleared({ doc: origin.observed, lastApplied: origin.lastApplied });
  const transfer = {
    ...transferOf(config, { observed: { ...origin.observed, ...doc }, lastApplied: origin.lastApplied }, to.type),
    keptEdges: keptEdges?.map((edge) => withEnds(edge, whole(hops))),
    fromDeleted: origin.lastApplied.live ? undefined : from,
  };
  const outdated = !lasting || hops.some((other) => entityKey(other.to) === entityKey(from));
  const { slots, properties, removed } = transferOf(config, origin, to.type);
  const leftBehind = { slots, properties, removed: Object.keys(removed), at: origin.observed.updatedAt, outdated };
  return {
    ...(hop.made
      ? { transfer: { ...transfer, ...NOTHING, tentative: true }, edges: [], detach: [] }
      : { transfer, edges: edges.others, detach: copy ? [] : edges.all }),
    lastApplied: {
      ...origin.lastApplied,
      ...(!hop.made?.isReplaced && { movedTo: to, leftBehind }),
      kept: outdated ? kept?.filter(({ strict }) => strict) : kept,
      keptEdges: copy ? keptEdges : undefined,
      curatedFor: undefined,
    },
  };
}

/** Redirects pending moves into the old entities to the new ones. */
async function redirections({ ledger }: Session, hops: Hop[]): Promise<Write[]> {
  const left = hops.map(({ from }) => entityKey(from));
  const pending = groupBy(await ledger.inGroups(moves, left), ({ to }) => entityKey(to));
  const [removed, added]: [Write[], Write[]] = [[], []];
  for (const { from, to, origin } of hops) {
    for (const earlier of pending.get(entityKey(from)) ?? []) {
      const isFollowed = origin !== undefined && entityKey(earlier.from) === entityKey(from);
      const move = { ...earlier, to, followedBy: isFollowed ? (earlier.followedBy ?? 0) + 1 : earlier.followedBy };
      const edges = earlier.edges.map((edge) => withEnds(edge, hops));
      const removals = earlier.removals?.map((removal) => withEnds(removal, hops));
      const leader = earlier.detach.length > 0 ? moveKey(move) : earlier.leader;
      removed.push(moves.remove(earlier));
      added.push(moves.put({ ...move, edges, removals, leader }));
    }
  }
  // In a swap, one move takes the key that another gives up.
  return [...removed, ...added];
}

/** A table that returns to its old name brings newer curation than it left there. Dates tell that, where they count. */
async function outdatedByReturn(
  session: Session,
  lock: Lock,
  { from, to, origin, correction }: Hop,
  hops: Hop[],
): Promise<Write[]> {
  if (hops.some((hop) => entityKey(hop.from) === entityKey(to))) return [];
  const home = await settledLastApplied(session, lock, to);
  const isSameTable = home?.identity !== undefined && home.identity === origin?.lastApplied.identity;
  if (!home?.leftBehind || !(isSameTable || sameJson(home.movedTo, from))) return [];
  const leftBehind = { ...home.leftBehind, outdated: home.leftBehind.outdated || !isSameTable || !!correction };
  // Another table comes from where this entity's went. Until it is written, edits here are still for the one that left.
  if (!isSameTable && home.identity && origin?.lastApplied.identity)
    return [appliedEntities.put({ ...home, leftBehind })];
  return [appliedEntities.put({ ...home, leftBehind, movedTo: undefined, withdrawn: home.withdrawn ?? 'corrected' })];
}

function carriedEdge(edge: OthersEdge, hops: Hop[]): CarriedEdge {
  const { source, sqlQuery, description, pipeline } = edge.details;
  const details = { source, sqlQuery, description, pipeline: pipeline && { id: pipeline.id, type: pipeline.type } };
  return withEnds({ from: edge.from, to: edge.to, details, mappings: mappingsOf(edge), columns: edge.columns }, hops);
}

function withEnds<Ends extends Pick<CarriedEdge, 'from' | 'to'>>(edge: Ends, hops: Hop[]): Ends {
  const onward = (end: CarriedEdge['from']): CarriedEdge['from'] =>
    hops.find((hop) => entityKey(hop.from) === entityKey(end))?.to ?? end;
  return { ...edge, from: onward(edge.from), to: onward(edge.to) };
}
