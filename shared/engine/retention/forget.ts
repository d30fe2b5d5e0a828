import { DAY_MS } from '../../config/retention.ts';
import { type Collection, storedKey } from '../../ledger/collection.ts';
import type { Ledger } from '../../ledger/ledger.ts';

const ROWS_AT_ONCE = 500;

export function daysAgo(days: number): number {
  return Math.floor(Date.now() - days * DAY_MS);
}

export interface Expiry<Value> {
  prefix?: string;
  /** Only rows that were last written before this time are looked at. */
  before: number;
  /** Which of those rows to delete. By default, all. */
  isOver?(value: Value): boolean | Promise<boolean>;
}

/** Deletes old rows a page at a time. A row that is written meanwhile stays. */
export async function forget<Value>(
  ledger: Ledger,
  collection: Collection<Value>,
  { prefix, before, isOver = (): boolean => true }: Expiry<Value>,
): Promise<void> {
  const keys: string[] = [];
  for await (const value of ledger.scan(collection, prefix, before)) {
    if (await isOver(value)) keys.push(storedKey(collection.keyOf(value)));
    if (keys.length === ROWS_AT_ONCE) await ledger.store.forget(collection.name, keys.splice(0), before);
  }
  await ledger.store.forget(collection.name, keys, before);
}
