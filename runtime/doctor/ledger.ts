import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isPostgresUrl } from '../../shared/ledger/open.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { attempt, closeWhen, type Finding, findingsOf, type Patient, type Remedy } from './finding.ts';
import { judgeMigrations } from './ledger-migrations.ts';
import { checkPostgres } from './ledger-postgres.ts';
import { catalogSettingsIn } from './settings.ts';

const { skipped, warning, failed } = findingsOf('ledger');

export const SHARE_THE_LEDGER: Required<Remedy> = {
  fix: 'Give every process the same PostgreSQL database',
  command: 'export LAKELINE_LEDGER=postgres://USER:PASSWORD@HOST/DATABASE',
};

/** Does not use `openLedger`, which would create and migrate the ledger. */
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
      // SQLite needs to write two more files in the folder. The trailing slash fails if `folder` is a plain file.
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
