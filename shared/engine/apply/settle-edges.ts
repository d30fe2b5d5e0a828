import { answered } from '../../catalog/api.ts';
import { type Edge, type EntityName, entityKey } from '../../catalog/entities.ts';
import { type Problem, problemWrites } from '../../claims/problems.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { readingSlots } from '../../ownership/edge-slots.ts';
import {
  appliedEdges,
  appliedEntities,
  edgeKey,
  endOf,
  type LastApplied,
  type LastAppliedEdge,
} from '../../ownership/last-applied.ts';
import { confirmEdge } from '../../ownership/last-applied-edge.ts';
import { pastEdgeWrites } from '../../ownership/past-values.ts';
import type { Slots } from '../../ownership/slots.ts';
import { bindings } from '../../resolver/binding.ts';
import { excludedAmong } from '../../resolver/exclusions.ts';
import { sameJson, uniqueBy } from '../../util/collections.ts';
import { inTurns, yieldIfDue } from '../../util/event-loop.ts';
import { plans } from '../plan/plan.ts';
import { moves } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { isRepairDue } from '../write/repair-edges.ts';
import { sendEdge } from '../write/send-edge.ts';
import { claimedEdges, type Planned, planAll, problemsIn } from './incoming-edges.ts';
import { settleEntity } from './settle-entity.ts';

const MOST_ATTEMPTS = 4;

/** `lacking`: the catalog does not show all that we wrote or desire. `stale`: the ends must be read again first. */
type Found = 'whole' | 'lacking' | 'stale';

/**
 * Brings the edges into one entity in line with the claims, trusting the last applied state of their ends. Returns
 * false if the catalog differed from what that state implies. `isRoutine`: there is probably nothing to write, so it first
 * looks without locking the edges' origins, which many jobs may share.
 */
export async function settleEdges(session: Session, entity: EntityName, isRoutine = false): Promise<boolean> {
  const seen = isRoutine ? await lookAtEdges(session, entity) : 'stale';
  if (seen !== 'stale') return seen === 'whole';
  for (let attempt = 1; ; attempt++) {
    const involved: EntityName[] = [entity];
    try {
      const run = (lock: Lock): Promise<Found> => attemptEdges(session, lock, entity, involved);
      const found = await session.ledger.withLocks([entityKey(entity)], run);
      if (found !== 'stale') return found === 'whole' && attempt === 1;
      if (attempt === MOST_ATTEMPTS) throw new Error(`The ends of the edges into ${entity.fqn} keep changing`);
    } catch (error) {
      if (attempt === MOST_ATTEMPTS || !answered(error, 400, 404, 500)) throw error;
    }
    for (const end of uniqueBy(involved, entityKey)) await settleEntity(session, end);
  }
}

class NeedsLocks extends Error {}

/** It gives up at the first write, which for an edge is stored before it is sent. */
function lookAtEdges(session: Session, entity: EntityName): Promise<Found> {
  const looking: Lock = {
    extend: async (): Promise<boolean> => false,
    async commit(writes): Promise<void> {
      if (writes.length > 0) throw new NeedsLocks();
    },
  };
  return session.ledger
    .withLocks([entityKey(entity)], () => attemptEdges(session, looking, entity, [entity]))
    .catch((error: unknown) =>
      error instanceof NeedsLocks || answered(error, 400, 404, 500) ? 'stale' : Promise.reject(error),
    );
}

async function attemptEdges(session: Session, lock: Lock, entity: EntityName, involved: EntityName[]): Promise<Found> {
  const { ledger } = session;
  const key = entityKey(entity);
  const datasets = (await ledger.inGroups(bindings, [key])).map((binding) => binding.dataset);
  const [claimed, stored] = await Promise.all([claimedEdges(session, datasets), ledger.inGroups(appliedEdges, [key])]);
  const origins = uniqueBy(
    [...claimed.flatMap(({ from }) => from ?? []), ...stored.map(({ from }) => ({ type: from.type, fqn: from.fqn }))],
    entityKey,
  ).filter((from) => entityKey(from) !== key);
  involved.push(...origins, ...claimed.flatMap(({ pipeline }) => pipeline ?? []));
  const problems: Problem[] = [];
  let whole = true;
  if (claimed.length + stored.length > 0) {
    await lock.extend(origins.map(entityKey));
    if ((await ledger.getAll(plans, [key, ...origins.map(entityKey)])).length > 0) return 'stale';
    const known = new Map(
      (await ledger.getAll(appliedEntities, involved.map(entityKey))).map((one) => [entityKey(one.entity), one]),
    );
    const target = known.get(key);
    if (target?.live) {
      if (origins.some((from) => isRepairDue(known.get(entityKey(from)), target))) return 'stale';
      const observed = await session.catalog.edgesOf(endOf(target), 'in');
      if (!observed) return 'stale';
      const due = await withoutMoving(session, entity, origins, stored);
      const planned = await planAll(target, due, known, { claimed, stored, observed });
      whole = await send(session, lock, target, planned, stored);
      const excluded = await excludedAmong(
        ledger,
        claimed.flatMap(({ from, origin }) => (from ? [] : [origin])),
      );
      problems.push(
        ...problemsIn(
          target,
          claimed.filter(({ origin }) => !excluded.has(origin)),
          known,
          planned,
          datasets,
        ),
      );
    }
  }
  await lock.commit(await problemWrites(ledger, `edges ${key}`, problems));
  return whole ? 'whole' : 'lacking';
}

/**
 * Leaves out each new edge with an end whose move has yet to bring the edges that people drew or removed. The work
 * that finishes the move draws those.
 */
async function withoutMoving(
  { ledger }: Session,
  target: EntityName,
  origins: EntityName[],
  stored: LastAppliedEdge[],
): Promise<EntityName[]> {
  const known = new Set(stored.map(({ from }) => entityKey(from)));
  const fresh = origins.map(entityKey).filter((key) => !known.has(key));
  if (fresh.length === 0) return origins;
  const pending = await ledger.inGroups(moves, [entityKey(target), ...fresh]);
  const moving = new Set(
    pending.filter((move) => move.edges.length > 0 || move.removals?.length).map(({ to }) => entityKey(to)),
  );
  const waits = (key: string): boolean => !known.has(key) && (moving.has(key) || moving.has(entityKey(target)));
  return origins.filter((origin) => !waits(entityKey(origin)));
}

/** Stores the intended marks, sends the edges, then stores what the catalog shows. Returns whether it shows it all. */
async function send(
  session: Session,
  lock: Lock,
  target: LastApplied,
  planned: Planned[],
  stored: LastAppliedEdge[],
): Promise<boolean> {
  const changed = planned.filter((plan) => !sameJson(plan.observed?.details, plan.after?.details));
  const intentions = changed.flatMap((plan) => plan.lastApplied ?? []);
  const intended = await pastEdgeWrites(session.ledger, intentions);
  for (const lastApplied of intentions) intended.push(await put(lastApplied));
  await lock.commit(intended);
  for (const plan of changed) await sendEdge(session, plan.observed, plan.after);

  // The server drops, with a 200, any mapping whose column it does not know.
  const isSure = changed.every(({ observed, after }) => !observed && after && session.seen?.hasColumnsOf(after));
  const shown = isSure
    ? planned.flatMap((plan) => plan.observed ?? plan.after ?? [])
    : await session.catalog.edgesOf(endOf(target), 'in');
  if (!shown) return false;
  const byOrigin = new Map(shown.map((edge) => [edge.from.id, edge]));
  const before = new Map([...stored, ...intentions].map((edge) => [edgeKey(edge), edge]));
  const writes: Write[] = [];
  let whole = true;
  for (const plan of planned) {
    const { lastApplied, ends, observed, observedSlots } = plan;
    const edge = byOrigin.get(ends.from.id);
    const slots = edge && edge !== observed ? await inTurns(readingSlots(edge, ends)) : edge ? observedSlots : {};
    await yieldIfDue();
    whole &&= isWhole(plan, edge, slots);
    const confirmed = lastApplied && (await inTurns(confirmEdge(lastApplied, edge, slots)));
    if (!confirmed) continue;
    await yieldIfDue();
    if (!sameJson(confirmed, before.get(edgeKey(confirmed)))) writes.push(await put(confirmed));
    before.delete(edgeKey(confirmed));
  }
  await lock.commit([...writes, ...[...before.keys()].map((key) => appliedEdges.removeKey(key))]);
  return whole;
}

async function put(lastApplied: LastAppliedEdge): Promise<Write> {
  await yieldIfDue();
  return appliedEdges.put(lastApplied);
}

function isWhole({ lastApplied, ends, missing }: Planned, shown: Edge | undefined, slots: Slots): boolean {
  const marked = Object.keys(lastApplied?.intended ?? lastApplied?.marks ?? {});
  const endsAgree = ends.from.live === !shown?.from.deleted;
  return endsAgree && missing.length === 0 && marked.every((slot) => slot in slots);
}
