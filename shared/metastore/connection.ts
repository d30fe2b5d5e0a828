import { unescape as percentDecoded } from 'node:querystring';
import { messageOf, PartlyUnavailable, SettingsError } from '../util/errors.ts';
import { Triage } from '../util/triage.ts';
import { type MetastoreConnection, openMysql, openPostgres } from './drivers.ts';

const DRIVERS = new Map([
  ['postgres:', openPostgres],
  ['postgresql:', openPostgres],
  ['mysql:', openMysql],
]);

/** The probe also fails on a database that is not the metastore's, or that our user may not read. */
const PROBE = 'select "DB_ID" from "DBS" limit 1';

/** Checks the URL now, and loads its driver on the first query. */
export function connectTo(text: string): MetastoreConnection {
  const bare = text.replace(/^jdbc:/, '');
  const url = URL.canParse(bare) ? new URL(bare) : undefined;
  const open = url && DRIVERS.get(url.protocol);
  if (!open) {
    throw new SettingsError("The metastore's database URL must be a valid postgres://, postgresql:// or mysql:// URL");
  }
  const password = url.searchParams.get('password') ?? percentDecoded(url.password);
  let opened: Promise<MetastoreConnection> | undefined;
  let closed: Promise<void> | undefined;
  const triage = new Triage(PartlyUnavailable);

  return {
    async select<Row>(query: string, values: string[]): Promise<Row[]> {
      if (closed) throw new Error("The connection to the metastore's database is closed");
      opened ??= open(url);
      const [connection, call] = [opened, values.join('\n')];
      try {
        const rows = await (await connection).select<Row>(query, values);
        triage.succeeded(call);
        return rows;
      } catch (error) {
        // The driver's error is not kept as the cause: it may carry the connection's settings.
        const reason = password ? messageOf(error).replaceAll(password, '***') : messageOf(error);
        const message = `The metastore's database at ${url.host} could not be read: ${reason}`;
        throw await triage.failed(call, message, async () => Array.isArray(await (await connection).select(PROBE, [])));
      }
    },
    async close(): Promise<void> {
      closed ??= Promise.resolve(opened).then((connection) => connection?.close(), ignoreFailedOpen);
      await closed;
    },
  };
}

function ignoreFailedOpen(): void {}
