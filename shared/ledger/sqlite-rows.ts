import { setImmediate as nextTurn } from 'node:timers/promises';
import type { SqliteDatabase } from 'kysely';
import { inBatches } from '../util/batches.ts';
import type { Lease, Row, Rows, Write } from './store.ts';

const COMMITS_PER_SYNC = 64;
const LIST = '(select value from json_each(?))';

interface Commit {
  writes: Write[];
  lease: Lease | undefined;
}

export type SqliteFile = SqliteDatabase & { exec(text: string): unknown };

/**
 * Waiting for the disk is most of what an event costs. So commits of one turn of the event loop share a sync, and
 * leases get none: a power cut ends their holders too.
 */
export function sqliteRows(file: SqliteFile): Rows {
  const run = (text: string, ...values: unknown[]): number => Number(file.prepare(text).run(values).changes);
  const all = (text: string, ...values: unknown[]): unknown[] => file.prepare(text).all(values);
  const own = ({ keys, holder }: Lease): string[] => [JSON.stringify(keys), holder];
  const OWN = `key in ${LIST} and holder = ?`;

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

  function store({ writes, lease }: Commit): boolean {
    if (lease && all(`select 1 from lakeline_leases where ${OWN}`, ...own(lease)).length < lease.keys.length)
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

  const storeTogether = inBatches(
    async (commits: Commit[]) => transaction('full', () => new Set(commits.filter(store))),
    COMMITS_PER_SYNC,
    nextTurn,
  );

  return {
    async read(collection, by, values): Promise<Row[]> {
      return all(
        `select key, "group", json from lakeline_${collection} where "${by}" in ${LIST}`,
        JSON.stringify(values),
      ) as Row[];
    },
    async commit(writes, lease): Promise<boolean> {
      const commit = { writes, lease };
      return (await storeTogether(commit)).has(commit);
    },
    acquire: async ({ keys, holder }, ttlMs): Promise<boolean> =>
      transaction('normal', () => {
        const [list, now] = [JSON.stringify(keys), Date.now()];
        if (all(`select 1 from lakeline_leases where key in ${LIST} and expires_at >= ?`, list, now).length > 0)
          return false;
        run(
          'replace into lakeline_leases (key, holder, expires_at) select value, ?, ? from json_each(?)',
          holder,
          now + ttlMs,
          list,
        );
        return true;
      }),
    async renew(lease, ttlMs): Promise<void> {
      transaction('normal', () =>
        run(`update lakeline_leases set expires_at = ? where ${OWN}`, Date.now() + ttlMs, ...own(lease)),
      );
    },
    async release(lease): Promise<void> {
      transaction('normal', () => run(`delete from lakeline_leases where ${OWN}`, ...own(lease)));
    },
  };
}
