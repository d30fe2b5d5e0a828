import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Kysely, type RawBuilder, sql } from 'kysely';
import { inBatches } from '../util/batches.ts';
import { byText, groupBy, unique } from '../util/collections.ts';
import type { CollectionName, Lease, Row, Rows, Tables, Write } from './store.ts';

const READS_PER_STATEMENT = 64;

interface Read {
  collection: CollectionName;
  by: 'key' | 'group';
  values: string[];
}

/** Round trips are most of what an event costs, so concurrent reads share a statement and a commit is a single one. */
export function postgresRows(db: Kysely<Tables>): Rows {
  // Waiting one turn lets the callers that one statement has just answered join the next.
  const readTogether = inBatches((reads: Read[]) => readAll(db, reads), READS_PER_STATEMENT, nextTurn);
  async function release(lease: Lease): Promise<void> {
    await sql`delete from lakeline_leases where key in (${leasedBy(lease)})`.execute(db);
  }
  return {
    async read(collection, by, values): Promise<Row[]> {
      const read = { collection, by, values };
      const asked = new Set<string | null>(values);
      return ((await readTogether(read)).get(partOf(read)) ?? []).filter((row) => asked.has(row[by]));
    },
    commit: (writes, lease): Promise<boolean> => commit(db, writes, lease),
    async acquire(lease, ttlMs): Promise<boolean> {
      const { rows } = await sql`insert into lakeline_leases (key, holder, expires_at)
        select key, ${lease.holder}, ${nowPlus(ttlMs)} from unnest(${lease.keys}::text[]) key
        on conflict (key) do update set holder = excluded.holder, expires_at = excluded.expires_at
        where lakeline_leases.expires_at < ${nowPlus(0)} returning 1`.execute(db);
      if (rows.length > 0 && rows.length < lease.keys.length) await release(lease);
      return rows.length === lease.keys.length;
    },
    async renew(lease, ttlMs): Promise<void> {
      await sql`update lakeline_leases set expires_at = ${nowPlus(ttlMs)} where key in (${leasedBy(lease)})`.execute(
        db,
      );
    },
    release,
  };
}

/** Workers on several machines share the database's clock. */
export function nowPlus(ms: number): RawBuilder<number> {
  return sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint + ${ms}`;
}

/** Locks rows in key order, as `acquire` does. It looks them up by key, since the table is mostly dead tuples. */
function leasedBy({ keys, holder }: Lease): RawBuilder<string> {
  return sql`select key from lakeline_leases where key = any(${keys}) and holder = ${holder} order by key for update`;
}

function partOf({ collection, by }: Read): string {
  return `${collection} ${by}`;
}

async function readAll(db: Kysely<Tables>, reads: Read[]): Promise<Map<string, Row[]>> {
  const selects = [...groupBy(reads, partOf)].map(([part, own]) => {
    const [{ collection, by }] = own;
    const values = unique(own.flatMap((read) => read.values));
    return sql`select ${sql.lit(part)} as part, key, "group", json from ${sql.table(`lakeline_${collection}`)} where ${sql.ref(by)} = any(${values})`;
  });
  const { rows } = await sql<Row & { part: string }>`${sql.join(selects, sql` union all `)}`.execute(db);
  return groupBy(rows, ({ part }) => part);
}

async function commit(db: Kysely<Tables>, writes: Write[], lease: Lease | undefined): Promise<boolean> {
  // Locking the lease's rows keeps anybody from taking them over before we commit.
  const fence = lease
    ? sql`select count(*) >= ${lease.keys.length} as leased from (${leasedBy(lease)}) own`
    : sql`select true as leased`;
  // One order for all writers, so that they do not deadlock.
  const sorted = writes.toSorted(
    (one, other) => byText(one.collection, other.collection) || byText(one.key, other.key),
  );
  const groups = groupBy(sorted, ({ collection, json }) => `${json === null ? 'remove' : 'put'}_${collection}`);
  const steps = [...groups].map(([name, own]) => sql`${sql.id(name)} as (${statementFor(own)})`);
  const { rows } = await sql<{
    leased: boolean;
  }>`with fence as (${fence}), ${sql.join(steps)} select leased from fence`.execute(db);
  return rows[0]?.leased === true;
}

function statementFor(writes: [Write, ...Write[]]): RawBuilder<unknown> {
  const table = sql.table(`lakeline_${writes[0].collection}`);
  const [keys, groups, values] = (['key', 'group', 'json'] as const).map((column) =>
    writes.map((write) => write[column]),
  );
  if (writes[0].json === null) return sql`delete from ${table} where key = any(${keys}) and (select leased from fence)`;
  return sql`insert into ${table} (key, "group", json, updated_at)
    select *, ${Date.now()}::bigint from unnest(${keys}::text[], ${groups}::text[], ${values}::text[])
    where (select leased from fence)
    on conflict (key) do update set "group" = excluded."group", json = excluded.json, updated_at = excluded.updated_at`;
}
