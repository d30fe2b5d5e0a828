import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Pool, QueryArrayConfig } from 'pg';
import { inBatches } from '../util/batches.ts';
import { byText, groupBy, unique } from '../util/collections.ts';
import { type Exchange, type Lease, partOf, type Read, type Row, type Rows, type Write } from './store.ts';

const EXCHANGES_PER_READ = 64;

/** Workers on several machines share the database's clock. */
export const NOW = '(extract(epoch from clock_timestamp()) * 1000)::bigint';

type Statement = QueryArrayConfig<unknown[]>;
type Cells = [part: string, key: string, group: string | null, json: string][];
/** Adds a parameter, and gives its placeholder. */
type Bind = (value: unknown) => string;

/**
 * Round trips are most of what an event costs. So an exchange is one, of up to three statements that are each a
 * transaction, and callers that only read share a statement. The pool's connections must be in pipeline mode.
 */
export function postgresRows(pool: Pool): Rows {
  async function send(statements: (Statement | undefined)[]): Promise<unknown[][][]> {
    const client = await pool.connect();
    // One write to the socket for all of them.
    client.connection.stream.cork();
    const sent = statements.map(async (one) => (one ? (await client.query(one)).rows : []));
    client.connection.stream.uncork();
    const failure = (await Promise.allSettled(sent)).find(({ status }) => status === 'rejected');
    client.release(failure !== undefined);
    return Promise.all(sent);
  }
  // Waiting one turn lets the callers that one statement has just answered join the next.
  const readTogether = inBatches(
    async (all: Read[][]) => byPart((await send([selection(all.flat())]))[0]),
    EXCHANGES_PER_READ,
    nextTurn,
  );
  return {
    async exchange(exchange): ReturnType<Rows['exchange']> {
      const { lease, writes, releases, acquires, reads } = exchange;
      if (writes.length + releases.length + acquires.length === 0)
        return { isStored: true, isAcquired: true, rows: answers(reads, await readTogether(reads)) };
      const [stored, acquired = [], found] = await send([storing(exchange), acquiring(exchange), selection(reads)]);
      const isStored = writes.length === 0 || stored?.[0]?.[0] === true;
      const isAcquired = acquired.length === acquires.length;
      if (!isAcquired && acquired.length > 0)
        await send([storing({ lease: { ...lease, keys: acquires }, writes: [], releases: acquires })]);
      return { isStored, isAcquired, rows: answers(reads, byPart(found)) };
    },
    async renew(lease, ttlMs): Promise<void> {
      await send([
        statement(
          (bind) =>
            `update lakeline_leases set expires_at = ${NOW} + ${bind(ttlMs)} where key in (${leasedBy(lease, bind)})`,
        ),
      ]);
    },
  };
}

function statement(text: (bind: Bind) => string): Statement {
  const values: unknown[] = [];
  return { text: text((value) => `$${values.push(value)}`), values, rowMode: 'array' };
}

/** Locks rows in key order, as `acquiring` does. It looks them up by key, since the table is mostly dead tuples. */
function leasedBy({ keys, holder }: Lease, bind: Bind): string {
  return `select key from lakeline_leases where key = any(${bind(keys)}) and holder = ${bind(holder)} order by key for update`;
}

function acquiring({ lease, acquires, ttlMs }: Exchange): Statement | undefined {
  if (acquires.length === 0) return undefined;
  return statement(
    (bind) => `insert into lakeline_leases (key, holder, expires_at)
      select key, ${bind(lease.holder)}, ${NOW} + ${bind(ttlMs)} from unnest(${bind(acquires)}::text[]) key
      on conflict (key) do update set holder = excluded.holder, expires_at = excluded.expires_at
      where lakeline_leases.expires_at < ${NOW} returning 1`,
  );
}

function selection(reads: Read[]): Statement | undefined {
  if (reads.length === 0) return undefined;
  return statement((bind) =>
    [...groupBy(reads, partOf)]
      .map(([part, own]) => {
        const [{ collection, by }] = own;
        const test = `"${by}" = any(${bind(unique(own.flatMap(({ values }) => values)))})`;
        return collection === 'leases'
          ? `select '${part}', key, null, holder from lakeline_leases where ${test} and expires_at >= ${NOW}`
          : `select '${part}', key, "group", json from lakeline_${collection} where ${test}`;
      })
      .join(' union all '),
  );
}

function byPart(found: unknown[][] = []): Map<string, Cells> {
  return groupBy(found as Cells, ([part]) => part);
}

function answers(reads: Read[], parts: Map<string, Cells>): Row[][] {
  return reads.map((read) => {
    const asked = new Set<string | null>(read.values);
    const rows = (parts.get(partOf(read)) ?? []).map(([, key, group, json]) => ({ key, group, json }));
    return rows.filter((row) => asked.has(row[read.by]));
  });
}

function storing({ lease, writes, releases }: Pick<Exchange, 'lease' | 'writes' | 'releases'>): Statement | undefined {
  if (writes.length + releases.length === 0) return undefined;
  // One order for all writers, so that they do not deadlock.
  const sorted = writes.toSorted(
    (one, other) => byText(one.collection, other.collection) || byText(one.key, other.key),
  );
  const groups = groupBy(sorted, ({ collection, json }) => `${json === null ? 'remove' : 'put'}_${collection}`);
  return statement((bind) => {
    const steps = [
      // Locking the lease's rows keeps anybody from taking them over before we commit.
      `own as (${leasedBy(lease, bind)})`,
      `fence as (select count(*) >= ${bind(lease.keys.length)} as leased from own)`,
      ...[...groups].map(([name, own]) => `${name} as (${writing(own, bind)})`),
    ];
    if (releases.length > 0)
      steps.push(
        `released as (delete from lakeline_leases where key = any(array(select key from own where key = any(${bind(releases)}))))`,
      );
    return `with ${steps.join(', ')} select leased from fence`;
  });
}

function writing(writes: [Write, ...Write[]], bind: Bind): string {
  const table = `lakeline_${writes[0].collection}`;
  const column = (name: keyof Row): string => `${bind(writes.map((write) => write[name]))}::text[]`;
  if (writes[0].json === null)
    return `delete from ${table} where key = any(${column('key')}) and (select leased from fence)`;
  return `insert into ${table} (key, "group", json, updated_at)
    select *, ${bind(Date.now())}::bigint from unnest(${column('key')}, ${column('group')}, ${column('json')})
    where (select leased from fence)
    on conflict (key) do update set "group" = excluded."group", json = excluded.json, updated_at = excluded.updated_at`;
}
