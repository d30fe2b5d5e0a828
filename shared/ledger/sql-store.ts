import { type Dialect, Kysely, sql } from 'kysely';
import { chunksOf } from '../util/collections.ts';
import { messageOf, Unavailable } from '../util/errors.ts';
import { type Flavour, migrate } from './migrations.ts';
import { NOW } from './postgres-rows.ts';
import {
  type CollectionName,
  type Exchange,
  type Exchanged,
  type Filtered,
  type GroupSize,
  type Lease,
  LeaseLost,
  type Read,
  type Row,
  type RowFilter,
  type Rows,
  type Store,
  type Tables,
  type Write,
} from './store.ts';

const KEYS_PER_STATEMENT = 500;
const UNDEFINED_TABLE = '42P01';
const NOTHING: Exchange = {
  lease: { holder: '', keys: [] },
  writes: [],
  releases: [],
  acquires: [],
  ttlMs: 0,
  reads: [],
};

/** The ledger in PostgreSQL or SQLite. It connects and migrates on first use, and again if its tables go. */
export class SqlStore implements Store {
  private readonly db: Kysely<Tables>;
  private migrated: Promise<unknown> | undefined;

  constructor(
    dialect: Dialect,
    private readonly flavour: Flavour,
    private readonly rows: Rows,
    private readonly whenEmptied: () => Write[] = (): Write[] => [],
  ) {
    this.db = new Kysely<Tables>({ dialect });
  }

  async exchange(exchange: Exchange): Promise<Exchanged> {
    const outcome = await this.run(() => this.rows.exchange(exchange));
    if (!outcome.isStored) throw new LeaseLost('A lock in the ledger expired before its work was stored');
    return outcome;
  }

  async read(collection: Read['collection'], by: Read['by'], values: string[]): Promise<Row[]> {
    return (await this.exchange({ ...NOTHING, reads: [{ collection, by, values }] })).rows[0] ?? [];
  }

  page(collection: CollectionName, after: string, limit: number, writtenBefore?: number): Promise<Row[]> {
    return this.run(() =>
      this.db
        .selectFrom(`lakeline_${collection}`)
        .select(['key', 'group', 'json'])
        .where('key', '>', after)
        .$if(writtenBefore !== undefined, (query) => query.where('updated_at', '<', writtenBefore ?? 0))
        .orderBy('key')
        .limit(limit)
        .execute(),
    );
  }

  filter(collection: CollectionName, after: string, count: number, { column, anyOf }: RowFilter): Promise<Filtered> {
    const rest = this.db.selectFrom(`lakeline_${collection}`).where('key', '>', after).orderBy('key');
    // SQLite's `like` ignores the case of a-z. PostgreSQL's `ilike` would follow the locale, which is slow.
    const text = this.flavour === 'postgres' ? sql`lower(${sql.ref(column)} collate "C")` : sql.ref(column);
    return this.run(async () => {
      const last = (
        await rest
          .select('key')
          .limit(1)
          .offset(count - 1)
          .executeTakeFirst()
      )?.key;
      const rows = await rest
        .select(['key', 'group', 'json'])
        .$if(last !== undefined, (query) => query.where('key', '<=', last ?? ''))
        .where(({ or, and, eb }) => or(anyOf.map((parts) => and(parts.map((part) => eb(text, 'like', `%${part}%`))))))
        .execute();
      return { rows, last };
    });
  }

  async sizes(collection: CollectionName): Promise<GroupSize[]> {
    const query = sql<GroupSize>`select "group", count(*) as "rows", sum(octet_length(json)) as bytes
      from ${sql.table(`lakeline_${collection}`)} where "group" is not null group by "group"`;
    const { rows } = await this.run(() => query.execute(this.db));
    return rows.map((one) => ({ group: one.group, rows: Number(one.rows), bytes: Number(one.bytes) }));
  }

  async commit(writes: Write[], lease: Lease = NOTHING.lease): Promise<void> {
    await this.exchange({ ...NOTHING, writes, lease });
  }

  async forget(collection: CollectionName, keys: string[], writtenBefore: number): Promise<void> {
    for (const some of chunksOf(keys, KEYS_PER_STATEMENT)) {
      await this.run(() =>
        this.db
          .deleteFrom(`lakeline_${collection}`)
          .where('key', 'in', some)
          .where('updated_at', '<', writtenBefore)
          .execute(),
      );
    }
  }

  async forgetLeases(ageMs: number): Promise<void> {
    const before = this.flavour === 'postgres' ? sql<number>`${sql.raw(NOW)} - ${ageMs}` : Date.now() - ageMs;
    await this.run(() => this.db.deleteFrom('lakeline_leases').where('expires_at', '<', before).execute());
  }

  async acquire({ holder, keys }: Lease, ttlMs: number): Promise<boolean> {
    return (await this.exchange({ ...NOTHING, lease: { holder, keys: [] }, acquires: keys, ttlMs })).isAcquired;
  }

  renew(lease: Lease, ttlMs: number): Promise<void> {
    return this.run(() => this.rows.renew(lease, ttlMs));
  }

  async release(lease: Lease): Promise<void> {
    await this.exchange({ ...NOTHING, lease, releases: lease.keys });
  }

  close(): Promise<void> {
    return this.db.destroy();
  }

  private setUp(then?: () => Promise<unknown>): Promise<unknown> {
    this.migrated = migrate(this.db, this.flavour)
      .then(then)
      .catch((error: unknown) => {
        this.migrated = undefined;
        throw error;
      });
    return this.migrated;
  }

  private async run<Result>(query: () => Promise<Result>): Promise<Result> {
    try {
      const migrated = this.migrated ?? this.setUp();
      await migrated;
      return await query().catch(async (error: { code?: unknown }) => {
        if (error.code !== UNDEFINED_TABLE) throw error;
        if (this.migrated === migrated)
          await this.setUp(() => this.rows.exchange({ ...NOTHING, writes: this.whenEmptied() }));
        // What the caller has read so far came from the ledger that is gone, so it has to start again.
        throw error;
      });
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      // SQLSTATE classes for errors in the data itself. They are no outage, so waiting would never help.
      if (/^(21|22|23|54)/.test(String((error as { code?: unknown }).code))) throw error;
      throw new Unavailable(`The ledger is unavailable: ${messageOf(error)}`);
    }
  }
}
