import { type Kysely, type Migration, Migrator, sql } from 'kysely';

export type Flavour = 'postgres' | 'sqlite';

// A released migration never changes, so it lists its own tables.
const FIRST_COLLECTIONS = [
  'claims',
  'mentions',
  'checkpoints',
  'records',
  'receipts',
  'bindings',
  'written',
  'edges',
  'plans',
  'moves',
  'work',
  'problems',
  'dead_letters',
];

function migrations(flavour: Flavour): Record<string, Migration> {
  // Byte order, so that paging does not depend on the database's locale.
  const keyType = flavour === 'postgres' ? sql`text collate "C"` : sql`text`;
  async function createTables(db: Kysely<unknown>, collections: string[]): Promise<void> {
    for (const collection of collections) {
      const table = `lakeline_${collection}`;
      await db.schema
        .createTable(table)
        .ifNotExists()
        .addColumn('key', keyType, (column) => column.primaryKey())
        .addColumn('group', keyType)
        .addColumn('json', 'text', (column) => column.notNull())
        .addColumn('updated_at', 'bigint', (column) => column.notNull())
        .execute();
      await db.schema.createIndex(`${table}_group`).ifNotExists().on(table).column('group').execute();
    }
  }
  return {
    '0001-shelves-and-leases': {
      async up(db: Kysely<unknown>): Promise<void> {
        await createTables(db, FIRST_COLLECTIONS);
        await db.schema
          .createTable('lakeline_leases')
          .ifNotExists()
          .addColumn('key', keyType, (column) => column.primaryKey())
          .addColumn('holder', 'text', (column) => column.notNull())
          .addColumn('expires_at', 'bigint', (column) => column.notNull())
          .execute();
      },
    },
    '0002-changes-holds-and-notices': {
      up: (db): Promise<void> => createTables(db, ['changes', 'freshness', 'holds', 'notices']),
    },
    '0003-backlog': { up: (db): Promise<void> => createTables(db, ['backlog']) },
  };
}

export function migrationNames(): string[] {
  return Object.keys(migrations('sqlite'));
}

/** Brings the tables up to date. On PostgreSQL one process does so at a time, under an advisory lock. */
export async function migrate<Tables>(db: Kysely<Tables>, flavour: Flavour): Promise<void> {
  const migrator = new Migrator({
    db,
    provider: { getMigrations: async (): Promise<Record<string, Migration>> => migrations(flavour) },
    migrationTableName: 'lakeline_migrations',
    migrationLockTableName: 'lakeline_migration_lock',
  });
  // SQLite has no advisory lock, so a write transaction serves as one. Kysely uses a single connection for it.
  if (flavour === 'sqlite') await sql`begin immediate`.execute(db);
  const { error } = await migrator.migrateToLatest();
  if (flavour === 'sqlite') await sql.raw(error ? 'rollback' : 'commit').execute(db);
  if (error) throw error;
}
