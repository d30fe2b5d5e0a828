import type { EntityName } from '../../catalog/entities.ts';
import type { Dataset } from '../../claims/dataset.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import type { Withdrawal } from '../../ownership/last-applied.ts';
import { writtenEntities } from '../../ownership/last-applied.ts';
import { unique } from '../../util/collections.ts';
import type { Session } from '../state/session.ts';
import { settledAccount } from './finish.ts';

/** Notes that claims on a locked entity were taken back. The records of `stale` datasets were never its own. */
export async function withdrawalWrites(
  session: Session,
  lock: Lock,
  entity: EntityName,
  withdrawn: Withdrawal,
  stale: Dataset[],
): Promise<Write[]> {
  const written = await settledAccount(session, lock, entity);
  if (!written) return [];
  const staleRecords = unique([...(written.staleRecords ?? []), ...stale]);
  return [writtenEntities.put({ ...written, withdrawn, staleRecords, reached: undefined })];
}
