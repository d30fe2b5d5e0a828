import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf } from '../../shared/errors.ts';
import { migrationNames } from '../../shared/ledger/migrations.ts';
import { isPostgresUrl } from '../../shared/ledger/open.ts';
import { type Env, setting } from '../settings.ts';
import { attempt, closeWhen, type Finding, findingsOf, listed, type Patient, quoted, type Remedy } from './finding.ts';
import { catalogSettingsIn } from './settings.ts';

const { ok, skipped, warning, failed } = findingsOf('ledger');

export const SHARE_THE_LEDGER: Required<Remedy> = {
  fix: 'Give every process the same PostgreSQL database',
  command: 'export LAKELINE_LEDGER=postgres://USER:PASSWORD@HOST/DATABASE',
};

/** It never opens the ledger as the engine does, since that would create and migrate it. */
export async function checkLedger(patient: Patient): Promise<Finding[]> {
  const address = setting(patient.env, 'LAKELINE_LEDGER') ?? defaultLedger(patient.env);
  if (address === undefined) return [skipped('Not checked: the default ledger is named for the catalog')];
  if (isPostgresUrl(address)) return checkPostgres(patient, address);
  if (/^[a-z][a-z0-9+:]*:\/\//i.test(address)) {
    return [failed('LAKELINE_LEDGER must be a postgres:// URL or a file path', 'Correct that setting')];
  }
  return [...(await checkFile(patient, resolve(address))), ...checkSharing(patient.env)];
}

function defaultLedger(env: Env): string | undefined {
  try {
    return catalogSettingsIn(env).ledger;
  } catch {
    return undefined;
  }
}

function judgeMigrations(ledger: string, applied: string[]): Finding {
  const known = migrationNames();
  const unknown = applied.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    return failed(`${ledger} was migrated by a newer Lakeline (${listed(unknown)})`, 'Run that version of Lakeline');
  }
  if (applied.length === known.length) return ok(`${ledger} is writable and migrated`);
  return ok(`${ledger} is writable, and will be ${applied.length > 0 ? 'migrated' : 'set up'} when first used`);
}

async function checkFile(patient: Patient, path: string): Promise<Finding[]> {
  const { default: Database } = await import('libsql');
  const remedy = { fix: 'Set LAKELINE_LEDGER to a ledger, or a new file, in a folder that this user may write' };
  return attempt(
    'ledger',
    patient,
    () => remedy,
    async (ended) => {
      let folder = dirname(path);
      while (!existsSync(folder)) folder = dirname(folder);
      // SQLite keeps two more files beside the ledger. The slash refuses a file in the folder's place.
      accessSync(`${folder}/`, constants.W_OK);
      if (!existsSync(path)) return [judgeMigrations(path, [])];
      accessSync(path, constants.W_OK);
      try {
        const file = new Database(path);
        closeWhen(ended, () => file.close());
        file.exec('pragma busy_timeout = 2000');
        const names = (query: string): string[] =>
          (file.prepare(query).all() as { name: string }[]).map(({ name }) => name);
        const isSetUp = names('select name from sqlite_master').includes('lakeline_migrations');
        return [judgeMigrations(path, isSetUp ? names('select name from lakeline_migrations') : [])];
      } catch (error) {
        throw new Error(`${path} cannot be read: ${messageOf(error)}`);
      }
    },
  );
}

function checkSharing(env: Env): Finding[] {
  const { fix, command } = SHARE_THE_LEDGER;
  if (setting(env, 'K_SINK')) return [failed('Under Knative the pods cannot share an SQLite file', fix, command)];
  const hint = ['KAFKA_BROKERS', 'LAKELINE_FUNCTIONS'].find((name) => setting(env, name));
  const message = `${hint} is set, but the ledger is an SQLite file. That is safe only while all workers run on this machine`;
  return hint ? [warning(message, fix, command)] : [];
}

interface Standing {
  role: string;
  database: string;
  schema: string;
  read_only: boolean;
  may_create: boolean;
  is_set_up: boolean;
  forbidden: string[];
}

const STANDING = `
  select quote_ident(current_user) as role, current_database() as database,
    quote_ident(coalesce(current_schema(), 'public')) as schema,
    current_setting('transaction_read_only') = 'on' as read_only,
    coalesce(has_schema_privilege(current_schema(), 'create'), false) as may_create,
    to_regclass('lakeline_migrations') is not null as is_set_up,
    array(
      select relname::text from pg_class
      where relkind = 'r' and relname like 'lakeline\\_%' and pg_table_is_visible(oid) and exists (
        select from unnest(array['select', 'insert', 'update', 'delete']) as needed
        where not has_table_privilege(oid, needed))
      order by 1) as forbidden`;

async function checkPostgres(patient: Patient, connectionString: string): Promise<Finding[]> {
  const { default: pg } = await import('pg');
  let database = '';
  const remedyFor = (error: unknown): Remedy => {
    const code = String((error as { code?: unknown }).code);
    if (code === '3D000')
      return { fix: "Correct the database's name, or create it", command: `createdb --owner USER ${quoted(database)}` };
    if (/^28/.test(code) || /password/i.test(messageOf(error))) {
      return { fix: 'Correct the user and password in LAKELINE_LEDGER. Percent-encode any of @ : / ? # % in them' };
    }
    return { fix: 'Start PostgreSQL, or correct LAKELINE_LEDGER: postgres://USER:PASSWORD@HOST:PORT/DATABASE' };
  };
  return attempt('ledger', patient, remedyFor, async (ended) => {
    const client = new pg.Client({ connectionString, connectionTimeoutMillis: patient.deadlineMs });
    database = client.database ?? '';
    // A dropped connection shows as a failed query; left unheard it would end the process.
    client.on('error', () => {});
    closeWhen(ended, () => client.end());
    await client.connect();
    const standing = (await client.query<Standing>(STANDING)).rows[0] as Standing;
    const { role, schema, forbidden } = standing;
    const ledger = `PostgreSQL at ${client.host}:${client.port}/${standing.database}`;
    const grant = (what: string): string =>
      `psql --dbname ${quoted(standing.database)} --command ${quoted(`grant ${what} to ${role}`)}`;
    if (standing.read_only)
      return [failed(`${ledger} is read-only`, 'Name the primary server in LAKELINE_LEDGER, and a user who may write')];
    if (forbidden.length > 0) {
      const command = grant(`select, insert, update, delete on ${forbidden.join(', ')}`);
      return [failed(`${role} may not write ${listed(forbidden)} in ${ledger}`, "As the tables' owner", command)];
    }
    const applied = standing.is_set_up
      ? (await client.query<{ name: string }>('select name from lakeline_migrations')).rows
      : [];
    if (applied.length < migrationNames().length && !standing.may_create) {
      const message = `${ledger} must be migrated, but ${role} may not create tables`;
      return [failed(message, "As the database's owner", grant(`usage, create on schema ${schema}`))];
    }
    return [
      judgeMigrations(
        ledger,
        applied.map(({ name }) => name),
      ),
    ];
  });
}
