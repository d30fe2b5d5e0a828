import { type Dialect, Kysely } from 'kysely';
import { chunksOf } from '../collections.ts';
import { messageOf, Unavailable } from '../errors.ts';
import { type Flavour, migrate } from './migrations.ts';
import { nowPlus } from './postgres-rows.ts';
import type { Rows, Tables } from './rows.ts';
import { type Lease, LeaseLost, type Row, type ShelfName, type Store, type Write } from './store.ts';

const KEYS_PER_STATEMENT = 500;

/** The ledger in PostgreSQL or SQLite. It connects and migrates on first use. */
export class SqlStore implements Store {
  private readonly db: Kysely<Tables>;
  private readonly rows: Rows;
  private migrated: Promise<void> | undefined;

  constructor(
    dialect: Dialect,
    private readonly flavour: Flavour,
    rowsIn: (db: Kysely<Tables>) => Rows,
  ) {
    this.db = new Kysely<Tables>({ dialect });
    this.rows = rowsIn(this.db);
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
    for (const some of chunksOf(keys, KEYS_PER_STATEMENT)) {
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
    const before = this.flavour === 'postgres' ? nowPlus(-ageMs) : Date.now() - ageMs;
    await this.run(() => this.db.deleteFrom('lakeline_leases').where('expires_at', '<', before).execute());
  }

  acquire(lease: Lease, ttlMs: number): Promise<boolean> {
    return this.run(() => this.rows.acquire(lease, ttlMs));
  }

  renew(lease: Lease, ttlMs: number): Promise<void> {
    return this.run(() => this.rows.renew(lease, ttlMs));
  }

  release(lease: Lease): Promise<void> {
    return this.run(() => this.rows.release(lease));
  }

  close(): Promise<void> {
    return this.db.destroy();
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
