import { migrationNames } from '../../shared/ledger/migrations.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { attempt, closeWhen, type Finding, findingsOf, listed, type Patient, quoted, type Remedy } from './finding.ts';
import { judgeMigrations } from './ledger-migrations.ts';

const { failed } = findingsOf('ledger');

interface Standing {
  role: string;
  schema: string;
  read_only: boolean;
  may_create: boolean;
  is_set_up: boolean;
  forbidden: string[];
}

const STANDING = `
  select quote_ident(current_user) as role,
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

export async function checkPostgres(patient: Patient, connectionString: string): Promise<Finding[]> {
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
    // A dropped connection also fails the query. Without a listener, its error event would crash the process.
    client.on('error', () => {});
    closeWhen(ended, () => client.end());
    const ledger = `PostgreSQL at ${client.host}:${client.port}/${database}`;
    await client.connect().catch((error: NodeJS.ErrnoException) => {
      throw Object.assign(new Error(`${ledger}: ${messageOf(error)}`), { code: error.code });
    });
    const standing = (await client.query<Standing>(STANDING)).rows[0] as Standing;
    const { role, schema, forbidden } = standing;
    const grant = (what: string): string =>
      `psql --dbname ${quoted(database)} --command ${quoted(`grant ${what} to ${role}`)}`;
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
