import { randomUUID } from 'node:crypto';
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEntities, type LastApplied } from '../../ownership/last-applied.ts';
import { plans } from '../plan/plan.ts';
import type { Session } from '../state/session.ts';
import type { Work } from '../state/work.ts';
import { look } from '../write/finish.ts';
import { type Identified, nameOf } from './adoption.ts';

/** Work on entities that may have no dataset. Commit it with the change that needs it, so that it survives a crash. */
export function workOn(entities: EntityName[]): Work {
  return { id: randomUUID(), subject: `takeover ${entities[0]?.fqn}`, datasets: [], entities };
}

/** A locked entity's last applied state, if it is live and still has this id. Reads the catalog only when in doubt. */
export async function lastAppliedIfLive(
  session: Session,
  lock: Lock,
  entity: Identified,
): Promise<LastApplied | undefined> {
  const key = entityKey(entity);
  const [stored, plan] = await Promise.all([session.ledger.get(appliedEntities, key), session.ledger.get(plans, key)]);
  if (stored?.id === entity.id && stored.live && !plan) return stored;
  const lastApplied = (await look(session, lock, nameOf(entity)))?.lastApplied;
  return lastApplied?.id === entity.id && lastApplied.live ? lastApplied : undefined;
}
