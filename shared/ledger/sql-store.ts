import { type Dialect, Kysely, type RawBuilder, sql } from 'kysely';
import { messageOf, Unavailable } from '../errors.ts';
import { type Flavour, migrate } from './migrations.ts';
import { postgresRows } from './postgres-rows.ts';
import { perStatement, type Rows, type Tables } from './rows.ts';
import { sqliteRows } from './sqlite-rows.ts';
import { type Lease, LeaseLost, type Row, type ShelfName, type Store, type Write } from './store.ts';

/** The ledger in PostgreSQL or SQLite. It connects and migrates on first use. */
export class SqlStore implements Store {
  private readonly db: Kysely<Tables>;
  private readonly rows: Rows;
  private migrated: Promise<void> | undefined;

  constructor(
    dialect: Dialect,
    private readonly flavour: Flavour,
  ) {
    this.db = new Kysely<Tables>({ dialect });
    this.rows = (flavour === 'postgres' ? postgresRows : sqliteRows)(this.db);
  }

  read(shelf: ShelfName, by: 'key' | 'group', values: string[]): Promise<Row[]> {
    return this.run(() => this.rows.read(shelf, by, values));
  }

  page(shelf: ShelfName, after: string, limit: number, writtenBefore?: number): Promise<Row[]> {
    return this.run(() =>
      this.db
        .selectFrom(`lakeline_${shelf}`)
        .select(['key', 'group', 'json'])
        .where('key', '>', after)
        .$if(writtenBefore !== undefined, (query) => query.where('updated_at', '<', writtenBefore ?? 0))
        .orderBy('key')
        .limit(limit)
        .execute(),
    );
  }

  async commit(writes: Write[], lease?: Lease): Promise<void> {
    const stored = await this.run(() => this.rows.commit(writes, lease));
    if (!stored) throw new LeaseLost('A lock in the ledger expired before its work was stored');
  }

  async forget(shelf: ShelfName, keys: string[], writtenBefore: number): Promise<void> {
    for (const some of perStatement(keys)) {
      await this.run(() =>
        this.db
          .deleteFrom(`lakeline_${shelf}`)
          .where('key', 'in', some)
          .where('updated_at', '<', writtenBefore)
          .execute(),
      );
    }
  }

  async forgetLeases(ageMs: number): Promise<void> {
    await this.run(() =>
      this.db.deleteFrom('lakeline_leases').where('expires_at', '<', this.nowPlus(-ageMs)).execute(),
    );
  }

  acquire(lease: Lease, ttlMs: number): Promise<boolean> {
    return this.run(async () => {
      let taken = 0;
      for (const keys of perStatement(lease.keys)) {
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
    const expiry = { expires_at: this.nowPlus(ttlMs) };
    await this.run(() =>
      this.db.updateTable('lakeline_leases').set(expiry).where('key', 'in', this.heldBy(lease)).execute(),
    );
  }

  async release(lease: Lease): Promise<void> {
    await this.run(() => this.db.deleteFrom('lakeline_leases').where('key', 'in', this.heldBy(lease)).execute());
  }

  close(): Promise<void> {
    return this.db.destroy();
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
      if (error instanceof Unavailable) throw error;
      // PostgreSQL's classes for faults in the data itself. Waiting would never end.
      if (/^(21|22|23|54)/.test(String((error as { code?: unknown }).code))) throw error;
      throw new Unavailable(`The ledger is unavailable: ${messageOf(error)}`);
    }
  }
}
