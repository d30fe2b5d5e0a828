import { setImmediate as nextTurn } from 'node:timers/promises';
import type { SqliteDatabase } from 'kysely';
import { inBatches } from '../util/batches.ts';
import { groupBy } from '../util/collections.ts';
import { type Exchange, partOf, type Read, type Row, type Rows } from './store.ts';

const EXCHANGES_PER_SYNC = 64;
const LIST = '(select value from json_each(?))';
const OWN = `key in ${LIST} and holder = ?`;

export type SqliteFile = SqliteDatabase & { exec(text: string): unknown };

type Outcome = { isStored: boolean; isAcquired: boolean };

/**
 * Waiting for the disk is most of what an event costs. So exchanges of one turn of the event loop share a transaction,
 * and one that only has leases is not synced: a power cut ends their holders too.
 */
export function sqliteRows(file: SqliteFile): Rows {
  const run = (text: string, ...values: unknown[]): number => Number(file.prepare(text).run(values).changes);
  const all = (text: string, ...values: unknown[]): unknown[] => file.prepare(text).all(values);

  function transaction<Result>(synchronous: 'full' | 'normal', task: () => Result): Result {
    file.exec(`pragma synchronous = ${synchronous}; begin immediate`);
    try {
      const result = task();
      file.exec('commit');
      return result;
    } catch (error) {
      try {
        file.exec('rollback');
      } catch {
        // Some errors, such as a full disk, have rolled it back already.
      }
      throw error;
    }
  }

  function store({ writes, lease: { keys, holder } }: Exchange): boolean {
    const isFenced = writes.length > 0 && keys.length > 0;
    if (
      isFenced &&
      all(`select 1 from lakeline_leases where ${OWN}`, JSON.stringify(keys), holder).length < keys.length
    )
      return false;
    for (const { collection, key, group, json } of writes) {
      if (json === null) run(`delete from lakeline_${collection} where key = ?`, key);
      else
        run(
          `replace into lakeline_${collection} (key, "group", json, updated_at) values (?, ?, ?, ?)`,
          key,
          group,
          json,
          Date.now(),
        );
    }
    return true;
  }

  function acquire({ lease: { holder }, acquires, ttlMs }: Exchange): boolean {
    const [list, now] = [JSON.stringify(acquires), Date.now()];
    const taken = run(
      `replace into lakeline_leases (key, holder, expires_at) select value, ?, ? from json_each(?)
        where not exists (select 1 from lakeline_leases where key in ${LIST} and expires_at >= ?)`,
      holder,
      now + ttlMs,
      list,
      list,
      now,
    );
    return taken > 0;
  }

  function change(exchange: Exchange): Outcome {
    const { lease, releases, acquires } = exchange;
    const isStored = store(exchange);
    if (releases.length > 0) run(`delete from lakeline_leases where ${OWN}`, JSON.stringify(releases), lease.holder);
    return { isStored, isAcquired: acquires.length === 0 || acquire(exchange) };
  }

  const changeTogether = inBatches(
    async (exchanges: Exchange[]) =>
      transaction(
        exchanges.some(({ writes }) => writes.length > 0) ? 'full' : 'normal',
        () => new Map(exchanges.map((one) => [one, change(one)])),
      ),
    EXCHANGES_PER_SYNC,
    nextTurn,
  );

  function select(reads: Read[]): Row[][] {
    if (reads.length === 0) return [];
    const selects = reads.map((read) =>
      read.collection === 'leases'
        ? `select 'leases key' as part, key, null as "group", holder as json from lakeline_leases
            where key in ${LIST} and expires_at >= ?`
        : `select '${partOf(read)}' as part, key, "group", json from lakeline_${read.collection} where "${read.by}" in ${LIST}`,
    );
    const parameters = reads.flatMap(({ collection, values }) =>
      collection === 'leases' ? [JSON.stringify(values), Date.now()] : [JSON.stringify(values)],
    );
    const rows = all(selects.join(' union all '), ...parameters) as (Row & { part: string })[];
    const parts = groupBy(rows, ({ part }) => part);
    return reads.map((read) => parts.get(partOf(read)) ?? []);
  }

  return {
    async exchange(exchange): ReturnType<Rows['exchange']> {
      const { writes, releases, acquires, reads } = exchange;
      const changes = writes.length + releases.length + acquires.length > 0;
      const outcome = changes ? (await changeTogether(exchange)).get(exchange) : undefined;
      const { isStored = true, isAcquired = true } = outcome ?? {};
      return { isStored, isAcquired, rows: isAcquired ? select(reads) : [] };
    },
    async renew({ keys, holder }, ttlMs): Promise<void> {
      transaction('normal', () =>
        run(`update lakeline_leases set expires_at = ? where ${OWN}`, Date.now() + ttlMs, JSON.stringify(keys), holder),
      );
    },
  };
}
