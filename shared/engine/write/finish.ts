import type { Held } from '../../catalog/catalog.ts';
import { type EntityName, endsOf, entityKey } from '../../catalog/entities.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { type Present, type Written, writtenEntities } from '../../ownership/last-applied.ts';
import { observe } from '../../ownership/observe.ts';
import { formerEntityWrite } from '../../ownership/past-values.ts';
import { readSlots, writeSlots } from '../../ownership/slots.ts';
import { sameJson } from '../../util/collections.ts';
import { breathe, inTurns } from '../../util/event-loop.ts';
import { withShownIds } from '../plan/column-ids.ts';
import { patchBetween } from '../plan/patch.ts';
import { afterPlan, landed, type Plan, plans } from '../plan/plan.ts';
import { describeEntity } from '../state/describe.ts';
import { outbox } from '../state/outbox.ts';
import type { Session } from '../state/session.ts';
import { accountAsOf, withUnknownPast, withUnknownWrites } from './departures.ts';
import { repairEdges } from './repair-edges.ts';
import { deleteAgain, tableKey } from './schema-tables.ts';

/**
 * Reads a locked entity, after finishing any plan that was left for it. `exists` is what the resolver saw a moment
 * ago. Should the entity have appeared since, creating it fails and we look again.
 */
export async function look(
  session: Session,
  lock: Lock,
  entity: EntityName,
  exists?: boolean,
): Promise<Present | undefined> {
  const key = entityKey(entity);
  const [plan, stored] = await Promise.all([session.ledger.get(plans, key), session.ledger.get(writtenEntities, key)]);
  if (plan) await lock.extend([...endsOf(plan.edges.map(({ edge }) => edge)), ...(plan.dropped ?? []).map(tableKey)]);
  if (exists === false && !plan && !stored) return undefined;
  const held = await session.catalog.read(entity, !stored && !exists);
  if (plan && held && landed(plan, held)) return finish(session, lock, plan, held, false);
  const written = held && (await accountOf(session, entity, stored, held));
  await lock.commit([
    ...(plan ? [plans.remove(plan)] : []),
    ...(stored && !held ? [formerEntityWrite(stored)] : []),
    ...(sameJson(stored, written) ? [] : [written ? writtenEntities.put(written) : writtenEntities.removeKey(key)]),
  ]);
  return held && written && { held, written };
}

/** Either the catalog or the ledger may have been restored from a backup since we last looked. */
async function accountOf(
  session: Session,
  entity: EntityName,
  stored: Written | undefined,
  held: Held,
): Promise<Written> {
  const { config } = session;
  if (stored?.id !== held.id)
    return withUnknownPast(config, { held, written: withShownIds(config, observe(entity, stored, held), held) });
  const written = observe(entity, withShownIds(config, await accountAsOf(session, stored, held), held), held);
  return withUnknownWrites(stored, { held, written });
}

/** Puts back what the server destroyed along with a write that landed. Every step can be done twice. */
export async function finish(
  session: Session,
  lock: Lock,
  plan: Plan,
  shown: Held,
  isReply: boolean,
): Promise<Present> {
  await breathe();
  const held = shown.deleted ? shown : await repairCuration(session, plan, shown);
  await deleteAgain(session, plan.dropped ?? []);
  const after = await inTurns(afterPlan(plan, held, isReply));
  await breathe();
  const written = plan.edges.length > 0 ? await repairEdges(session, { held, written: after }, plan.edges) : after;
  const notices = (plan.notices ?? []).map((notice) => outbox.put(notice));
  await lock.commit([writtenEntities.put(written), plans.remove(plan), ...notices]);
  return { held, written };
}

async function repairCuration(session: Session, plan: Plan, held: Held): Promise<Held> {
  const { type, fqn } = plan.written.entity;
  if (plan.curation.length === 0) return held;
  const slots = readSlots(type, held);
  for (const { slot, before, after } of plan.curation) {
    // Any third value is somebody's edit since.
    if (slots[slot] !== undefined && slots[slot] !== before) continue;
    if (after === undefined) delete slots[slot];
    else slots[slot] = after;
  }
  const target = writeSlots(type, held, slots);
  await breathe();
  const patch = patchBetween(type, held, target);
  if (!patch) return held;
  const reply = await session.catalog.patch(type, held, patch.operations, false);
  session.report({ action: 'update', type, name: fqn, ...(await inTurns(describeEntity(type, held, target))) });
  return afterReply(held, reply);
}

/** The entity after a patch, whose reply lacks what the server did not load for it. */
export function afterReply({ schemaDefinition, extensionHidden }: Partial<Held>, reply: Held): Held {
  return { schemaDefinition, extensionHidden, ...reply };
}

/** Our account of a locked entity, for changing it. A plan that was left would overwrite the change. */
export async function settledAccount(session: Session, lock: Lock, entity: EntityName): Promise<Written | undefined> {
  const key = entityKey(entity);
  if (await session.ledger.get(plans, key)) await look(session, lock, entity);
  return session.ledger.get(writtenEntities, key);
}
