import type { EntityName } from '../catalog/entities.ts';
import { entityKey } from '../catalog/entities.ts';
import type { Dataset } from '../claims/dataset.ts';
import { unique } from '../collections.ts';
import type { Lock } from '../ledger/ledger.ts';
import type { Write } from '../ledger/store.ts';
import { look } from './finish.ts';
import { plans } from './plan.ts';
import type { Session } from './session.ts';
import type { Withdrawal } from './written.ts';
import { writtenEntities } from './written.ts';

/** Notes that claims on a locked entity were taken back. The records of `stale` datasets were never its own. */
export async function withdrawalWrites(
  session: Session,
  lock: Lock,
  entity: EntityName,
  withdrawn: Withdrawal,
  stale: Dataset[],
): Promise<Write[]> {
  const key = entityKey(entity);
  if (await session.ledger.get(plans, key)) await look(session, lock, entity);
  const written = await session.ledger.get(writtenEntities, key);
  if (!written) return [];
  const staleRecords = unique([...(written.staleRecords ?? []), ...stale]);
  return [writtenEntities.put({ ...written, withdrawn, staleRecords, reached: undefined })];
}
