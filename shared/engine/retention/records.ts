import { type CatalogRecord, positionOf, records, seriesOf } from '../../claims/record.ts';
import { writtenEntities } from '../../ownership/last-applied.ts';
import { receipts } from '../state/receipts.ts';
import type { Session } from '../state/session.ts';
import { daysAgo, forget } from './forget.ts';

/** Records pile up while their entity is missing or deleted. The newest profile and test result stay for its return. */
export async function forgetRecords({ ledger, config }: Session): Promise<void> {
  const before = daysAgo(config.retention.runDays);
  const nameOf = (record: CatalogRecord): string => `${record.dataset} ${seriesOf(record)}`;
  const newest = new Map<string, number>();
  for await (const record of ledger.scan(records, '', before)) {
    if (record.kind === 'run') continue;
    newest.set(nameOf(record), Math.max(positionOf(record), newest.get(nameOf(record)) ?? 0));
  }
  await forget(ledger, records, { before, isOver: (record) => positionOf(record) !== newest.get(nameOf(record)) });
}

/** A receipt starts with its entity's id, and an entity that was hard-deleted and made again has a new one. Each profile's goes too. */
export async function forgetReceipts({ ledger, config }: Session): Promise<void> {
  const ids = new Set<string>();
  for await (const { id } of ledger.scan(writtenEntities)) ids.add(id);
  await forget(ledger, receipts, {
    before: daysAgo(config.retention.runDays),
    isOver: ({ key, profile }) => profile !== undefined || !ids.has(key.slice(0, key.indexOf(' '))),
  });
}
