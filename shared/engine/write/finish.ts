import type { Observed } from '../../catalog/catalog.ts';
import { type EntityName, endsOf, entityKey } from '../../catalog/entities.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEntities, type LastApplied, type Present } from '../../ownership/last-applied.ts';
import { observe } from '../../ownership/observe.ts';
import { pastEntityWrite } from '../../ownership/past-values.ts';
import { sameJson } from '../../util/collections.ts';
import { inTurns, yieldIfDue } from '../../util/event-loop.ts';
import { withShownIds } from '../plan/column-ids.ts';
import { afterPlan, landed, type Plan, plans } from '../plan/plan.ts';
import { outbox } from '../state/outbox.ts';
import type { Session } from '../state/session.ts';
import {
  lastAppliedAsOf,
  undoneMoveWrites,
  unknownLocationOf,
  withUnknownPast,
  withUnknownWrites,
} from './departures.ts';
import { repairEdges } from './repair-edges.ts';
import { repairCuration, repairText } from './repair-entity.ts';
import { deleteAgain, tableKey } from './schema-tables.ts';

/**
 * Reads a locked entity, after finishing any plan that was left for it. `exists` is what the resolver saw a moment ago.
 * If the entity has appeared since, creating it fails and we read it again.
 */
export async function look(
  session: Session,
  lock: Lock,
  entity: EntityName,
  exists?: boolean,
): Promise<Present | undefined> {
  const key = entityKey(entity);
  const [plan, stored] = await Promise.all([session.ledger.get(plans, key), session.ledger.get(appliedEntities, key)]);
  if (plan) await lock.extend([...endsOf(plan.edges.map(({ edge }) => edge)), ...(plan.dropped ?? []).map(tableKey)]);
  if (exists === false && !plan && !stored) return undefined;
  const observed = await session.catalog.read(entity, !stored && !exists);
  if (plan && observed && landed(session.config, plan, observed)) return finish(session, lock, plan, observed);
  const lastApplied = observed && (await lastAppliedOf(session, entity, stored, observed));
  await lock.commit([
    ...(stored ? await undoneMoveWrites(session, lock, stored, observed) : []),
    ...(plan ? [plans.remove(plan)] : []),
    ...(stored && !observed ? [pastEntityWrite(stored)] : []),
    ...(sameJson(stored, lastApplied)
      ? []
      : [lastApplied ? appliedEntities.put(lastApplied) : appliedEntities.removeKey(key)]),
  ]);
  return observed && lastApplied && { observed, lastApplied };
}

/** The last applied state, allowing for a restore of the catalog or the ledger since we last read the entity. */
export async function lastAppliedOf(
  session: Session,
  entity: EntityName,
  stored: LastApplied | undefined,
  observed: Observed,
): Promise<LastApplied> {
  const { config } = session;
  if (stored?.id !== observed.id)
    return withUnknownPast(session, {
      observed,
      lastApplied: withShownIds(config, observe(entity, stored, observed), observed),
    });
  const lastApplied = observe(
    entity,
    withShownIds(config, await lastAppliedAsOf(session, stored, observed), observed),
    observed,
  );
  const unknownLocation = await unknownLocationOf(session, stored, { observed, lastApplied });
  const known = await withUnknownWrites(session, stored, { observed, lastApplied });
  return { ...known, unknownLocation, isMoveUndone: undefined };
}

/** Puts back what the server destroyed along with a write that landed. Every step is idempotent. */
export async function finish(
  session: Session,
  lock: Lock,
  sent: Plan,
  shown: Observed,
  reply?: Observed,
): Promise<Present> {
  await yieldIfDue();
  const done = { plan: sent, observed: shown };
  const { plan, observed } = shown.deleted
    ? done
    : await repairText(session, await repairCuration(session, done), reply);
  await deleteAgain(session, plan.dropped ?? []);
  const after = await inTurns(afterPlan(plan, observed));
  await yieldIfDue();
  const lastApplied =
    plan.edges.length > 0 ? await repairEdges(session, { observed, lastApplied: after }, plan.edges) : after;
  const notices = (plan.notices ?? []).map((notice) => outbox.put(notice));
  await lock.commit([appliedEntities.put(lastApplied), plans.remove(plan), ...notices]);
  return { observed, lastApplied };
}

/** A locked entity's last applied state, safe to change: any leftover plan that would overwrite it is finished. */
export async function settledLastApplied(
  session: Session,
  lock: Lock,
  entity: EntityName,
): Promise<LastApplied | undefined> {
  const key = entityKey(entity);
  if (await session.ledger.get(plans, key)) await look(session, lock, entity);
  return session.ledger.get(appliedEntities, key);
}
