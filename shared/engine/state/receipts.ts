import { url } from '../../catalog/api.ts';
import type { Dataset } from '../../claims/dataset.ts';
import { Collection } from '../../ledger/collection.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import type { Present } from '../../ownership/last-applied.ts';
import type { Session } from './session.ts';

/** How far one series of records has got to one entity. */
export interface Receipt {
  key: string;
  /** The position of the newest record that is known to have arrived. */
  sent?: number;
  /** The position of the newest record that we ever tried to send. */
  tried: number;
  /** For a run: every timestamp under which its status may be stored. */
  timestamps?: number[];
  /** For a test: the case that we created, and whether we have deleted it since. */
  testCase?: { fqn: string; deleted?: true };
  /** For a lasting verdict: an incident that we opened may still be open. */
  incident?: true;
  /** Only in the receipt of a single profile: its dataset, and the timestamps of its changed-row counts. */
  profile?: { dataset: Dataset; changes: number[] };
}

export const receipts = new Collection<Receipt>('receipts', (receipt) => receipt.key);

/** One series of records, on its way to a locked entity. */
export interface Series extends Present {
  session: Session;
  lock: Lock;
  receipt: Receipt | undefined;
  key: string;
  /** We have just created what the records belong to, so the catalog has none of them. */
  isNew: boolean;
}

/** The server adds a row for every profile or result that it is sent, so where in doubt we look first. */
export async function insertOnce(
  target: Series,
  timestamp: number,
  listPath: string,
  send: () => Promise<void>,
  further: Write[] = [],
): Promise<void> {
  const { session, lock, key, receipt } = target;
  if (receipt?.sent === timestamp) return;
  const range = url`?startTs=${timestamp - 1}&endTs=${timestamp + 1}`;
  const certainlyNew = receipt
    ? timestamp > Math.max(receipt.tried, target.lastApplied.unknownUntil ?? 0)
    : target.isNew;
  const rows = certainlyNew
    ? undefined
    : await session.catalog.get<{ data: { timestamp: number }[] }>(listPath + range);
  const tried = Math.max(timestamp, receipt?.tried ?? 0);
  if (!rows?.data.some((row) => row.timestamp === timestamp)) {
    await lock.commit([receipts.put({ ...receipt, key, tried }), ...further]);
    await send();
  }
  await noteSent(target, timestamp);
}

export async function noteSent(target: Series, timestamp: number): Promise<void> {
  const { key, receipt } = target;
  target.receipt = {
    key,
    tried: Math.max(timestamp, receipt?.tried ?? 0),
    sent: timestamp,
    testCase: receipt?.testCase,
  };
  await target.lock.commit([receipts.put(target.receipt)]);
}
