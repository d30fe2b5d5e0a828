import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PostgresDialect, SqliteDialect, type SqliteStatement } from 'kysely';
import { LRUCache } from 'lru-cache';
import { messageOf, SettingsError } from '../util/errors.ts';
import { Ledger } from './ledger.ts';
import { MemoryStore } from './memory-store.ts';
import { postgresRows } from './postgres-rows.ts';
import { SqlStore } from './sql-store.ts';
import { type SqliteFile, sqliteRows } from './sqlite-rows.ts';
import type { Store, Write } from './store.ts';

const BUSY_TIMEOUT_MS = 10_000;

export interface LedgerOptions {
  leaseMs?: number;
  /** False for dry runs, which must not leave a new file behind. */
  create?: boolean;
  /** What to store when PostgreSQL has lost the ledger's tables, and they have been made again. */
  whenEmptied?: () => Write[];
}

export function isPostgresUrl(address: string): boolean {
  return /^postgres(ql)?:\/\//i.test(address);
}

/** Opens the ledger at a `postgres://` URL or a file path. PostgreSQL need not be up yet. */
export async function openLedger(
  address: string,
  { leaseMs, create = true, whenEmptied }: LedgerOptions = {},
): Promise<Ledger> {
  if (isPostgresUrl(address)) return new Ledger(await postgresStore(address, whenEmptied), leaseMs);
  if (/^[a-z][a-z0-9+:]*:\/\//i.test(address)) {
    throw new SettingsError('LAKELINE_LEDGER must be a postgres:// URL or a file path');
  }
  return new Ledger(create || existsSync(address) ? await sqliteStore(address) : new MemoryStore(), leaseMs);
}

async function postgresStore(connectionString: string, whenEmptied?: () => Write[]): Promise<Store> {
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({
    connectionString,
    max: 10,
    connectionTimeoutMillis: 10_000,
    query_timeout: 30_000,
    keepAlive: true,
    pipeline: true,
  });
  // A dropped connection also shows as a failed query. An `error` event with no listener would end the process.
  pool.on('error', () => {});
  pool.on('connect', (client) => client.on('error', () => {}));
  return new SqlStore(new PostgresDialect({ pool }), 'postgres', postgresRows(pool), whenEmptied);
}

async function sqliteStore(path: string): Promise<Store> {
  const { default: Database } = await import('libsql');
  try {
    mkdirSync(dirname(path), { recursive: true });
    const file = new Database(path);
    file.exec(`pragma busy_timeout = ${BUSY_TIMEOUT_MS}`);
    await useWriteAheadLog(file);
    const statements = new LRUCache<string, SqliteStatement>({
      max: 200,
      memoMethod: (text): SqliteStatement => {
        const statement = file.prepare(text);
        return {
          reader: statement.columns().length > 0,
          all: (parameters) => statement.all(parameters),
          run: (parameters) => statement.run(parameters),
          iterate: (parameters) => statement.iterate(parameters),
        };
      },
    });
    const database: SqliteFile = {
      prepare: (text) => statements.memo(text),
      exec: (text) => file.exec(text),
      close: () => file.close(),
    };
    return new SqlStore(new SqliteDialect({ database }), 'sqlite', sqliteRows(database));
  } catch (error) {
    throw new SettingsError(`Cannot open the ledger file ${path}: ${messageOf(error)}`);
  }
}

/** SQLite ignores its busy timeout when two processes switch a new file at once, so we do the waiting. */
async function useWriteAheadLog(file: { exec(text: string): unknown }): Promise<void> {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      file.exec('pragma journal_mode = wal');
      return;
    } catch (error) {
      if ((error as { code?: string }).code !== 'SQLITE_BUSY' || Date.now() > deadline) throw error;
      await sleep(20);
    }
  }
}
