import { type Dialect, Kysely, type RawBuilder, sql } from 'kysely';
import { messageOf, Unavailable } from '../errors.ts';
import { type Flavour, migrate } from './migrations.ts';
import { type Lease, LeaseLost, type Row, type ShelfName, type Store, type Write } from './store.ts';

type Tables = { [Name in ShelfName as `lakeline_${Name}`]: Row & { updated_at: number } } & {
  lakeline_leases: { key: string; holder: string; expires_at: number };
};

const ROWS_PER_STATEMENT = 500;

/** The ledger in PostgreSQL or SQLite. It connects and migrates on first use. */
export class SqlStore implements Store {
  private readonly db: Kysely<Tables>;
  private migrated: Promise<void> | undefined;

  constructor(
    dialect: Dialect,
    private readonly flavour: Flavour,
  ) {
    this.db = new Kysely<Tables>({ dialect });
  }

  read(shelf: ShelfName, by: 'key' | 'group', values: string[]): Promise<Row[]> {
    return this.run(() =>
      this.db.selectFrom(`lakeline_${shelf}`).select(['key', 'group', 'json']).where(by, 'in', values).execute(),
    );
  }

  page(shelf: ShelfName, after: string, limit: number): Promise<Row[]> {
    return this.run(() =>
      this.db
        .selectFrom(`lakeline_${shelf}`)
        .select(['key', 'group', 'json'])
        .where('key', '>', after)
        .orderBy('key')
        .limit(limit)
        .execute(),
    );
  }

  commit(writes: Write[], lease?: Lease): Promise<void> {
    return this.run(() =>
      this.db.transaction().execute(async (transaction) => {
        // The update also locks the lease's rows, so that nobody takes them over before we commit.
        if (lease && (await this.extend(transaction, lease, sql.ref('expires_at'))) < lease.keys.length) {
          throw new LeaseLost('A lock in the ledger expired before its work was stored');
        }
        // One order for all writers, so that they cannot deadlock.
        const sorted = writes.toSorted((one, other) => (one.key < other.key ? -1 : 1));
        for (const shelf of [...new Set(writes.map((write) => write.shelf))].sort()) {
          const own = sorted.filter((write) => write.shelf === shelf);
          for (const chunk of chunksOf(own)) await writeRows(transaction, shelf, chunk);
        }
      }),
    );
  }

  acquire(lease: Lease, ttlMs: number): Promise<boolean> {
    return this.run(async () => {
      let taken = 0;
      for (const keys of chunksOf(lease.keys)) {
        const rows = await this.db
          .insertInto('lakeline_leases')
          .values(keys.map((key) => ({ key, holder: lease.holder, expires_at: this.nowPlus(ttlMs) })))
          .onConflict((conflict) =>
            conflict
              .column('key')
              .doUpdateSet({ holder: lease.holder, expires_at: this.nowPlus(ttlMs) })
              .where('lakeline_leases.expires_at', '<', this.nowPlus(0)),
          )
          .returning('key')
          .execute();
        taken += rows.length;
      }
      if (taken > 0 && taken < lease.keys.length) await this.release(lease);
      return taken === lease.keys.length;
    });
  }

  async renew(lease: Lease, ttlMs: number): Promise<void> {
    await this.run(() => this.extend(this.db, lease, this.nowPlus(ttlMs)));
  }

  async release(lease: Lease): Promise<void> {
    await this.run(() => this.db.deleteFrom('lakeline_leases').where('key', 'in', this.heldBy(lease)).execute());
  }

  close(): Promise<void> {
    return this.db.destroy();
  }

  private async extend(db: Kysely<Tables>, lease: Lease, expiry: RawBuilder<number>): Promise<number> {
    const result = await db
      .updateTable('lakeline_leases')
      .set({ expires_at: expiry })
      .where('key', 'in', this.heldBy(lease))
      .executeTakeFirst();
    return Number(result.numUpdatedRows);
  }

  /** Rows are locked in key order, as `acquire` locks them. */
  private heldBy(lease: Lease): RawBuilder<string> {
    const locking = this.flavour === 'postgres' ? sql`order by key for update` : sql``;
    return sql<string>`(select key from lakeline_leases where holder = ${lease.holder} ${locking})`;
  }

  /** Workers on several machines share the database's clock. */
  private nowPlus(ms: number): RawBuilder<number> {
    return this.flavour === 'postgres'
      ? sql<number>`(extract(epoch from clock_timestamp()) * 1000)::bigint + ${ms}`
      : sql<number>`${Date.now() + ms}`;
  }

  private async run<Result>(query: () => Promise<Result>): Promise<Result> {
    try {
      this.migrated ??= migrate(this.db, this.flavour).catch((error: unknown) => {
        this.migrated = undefined;
        throw error;
      });
      await this.migrated;
      return await query();
    } catch (error) {
      if (error instanceof LeaseLost || error instanceof Unavailable) throw error;
      // PostgreSQL's classes for faults in the data itself. Waiting would never end.
      if (/^(21|22|23|54)/.test(String((error as { code?: unknown }).code))) throw error;
      throw new Unavailable(`The ledger is unavailable: ${messageOf(error)}`);
    }
  }
}

async function writeRows(db: Kysely<Tables>, shelf: ShelfName, writes: Write[]): Promise<void> {
  const table = `lakeline_${shelf}` as const;
  const removed = writes.filter((write) => write.json === null).map((write) => write.key);
  const rows = writes.flatMap(({ key, group, json }) =>
    json === null ? [] : [{ key, group, json, updated_at: Date.now() }],
  );
  if (removed.length > 0) await db.deleteFrom(table).where('key', 'in', removed).execute();
  if (rows.length === 0) return;
  await db
    .insertInto(table)
    .values(rows)
    .onConflict((conflict) =>
      conflict.column('key').doUpdateSet({
        group: sql.ref('excluded.group'),
        json: sql.ref('excluded.json'),
        updated_at: sql.ref('excluded.updated_at'),
      }),
    )
    .execute();
}

function* chunksOf<Item>(items: Item[]): Generator<Item[]> {
  for (let start = 0; start < items.length; start += ROWS_PER_STATEMENT) {
    yield items.slice(start, start + ROWS_PER_STATEMENT);
  }
}
