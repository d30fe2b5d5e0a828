import { unescape as percentDecoded } from 'node:querystring';
import type { SslOptions } from 'mysql2/promise';

/**
 * Every query runs in a read-only transaction of its own. A setting of the session would do harm behind a pooler
 * such as PgBouncer, which hands the session on to the metastore itself.
 */
export interface MetastoreConnection {
  /** The query has names in double quotes, and a `?` for each value. */
  select<Row>(query: string, values: string[]): Promise<Row[]>;
  close(): Promise<void>;
}

const POOL_SIZE = 4;
const TIMEOUT_MS = 15_000;

export async function openPostgres(url: URL): Promise<MetastoreConnection> {
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({
    connectionString: url.href,
    application_name: 'lakeline',
    max: POOL_SIZE,
    connectionTimeoutMillis: TIMEOUT_MS,
    // Later than the server's own limit, for a server that has gone silent.
    query_timeout: TIMEOUT_MS + 1000,
    allowExitOnIdle: true,
  });
  pool.on('error', ignoreLostConnection).on('connect', (client) => client.on('error', ignoreLostConnection));
  const schema = url.searchParams.get('currentSchema');

  return {
    async select<Row>(query: string, values: string[]): Promise<Row[]> {
      let position = 0;
      const numbered = query.replaceAll('?', () => `$${++position}`);
      const client = await pool.connect();
      try {
        await client.query(`begin read only; set local statement_timeout = ${TIMEOUT_MS}`);
        if (schema) await client.query("select set_config('search_path', $1, true)", [schema]);
        const { rows } = await client.query(numbered, values);
        await client.query('commit');
        client.release();
        return rows;
      } catch (error) {
        client.release(true);
        throw error;
      }
    },
    close: (): Promise<void> => pool.end(),
  };
}

export async function openMysql(url: URL): Promise<MetastoreConnection> {
  const { default: mysql } = await import('mysql2/promise');
  // The driver would take a JDBC URL's other parameters for options of its own.
  const pool = mysql.createPool({
    host: url.hostname.replace(/^\[|\]$/g, ''),
    port: Number(url.port || 3306),
    user: url.searchParams.get('user') ?? percentDecoded(url.username),
    password: url.searchParams.get('password') ?? percentDecoded(url.password),
    database: percentDecoded(url.pathname.slice(1)),
    ssl: mysqlTls(url.searchParams),
    connectionLimit: POOL_SIZE,
    connectTimeout: TIMEOUT_MS,
    // Each list length is a new prepared statement, and the server's limit on them is shared with the metastore.
    maxPreparedStatements: 32,
  });

  return {
    async select<Row>(query: string, values: string[]): Promise<Row[]> {
      const connection = await pool.getConnection();
      try {
        await connection.query({ sql: 'start transaction read only', timeout: TIMEOUT_MS });
        const [rows] = await connection.execute({ sql: mysqlSpelling(query, values), timeout: TIMEOUT_MS }, values);
        await connection.query({ sql: 'commit', timeout: TIMEOUT_MS });
        connection.release();
        return rows as Row[];
      } catch (error) {
        connection.destroy();
        throw error;
      }
    },
    close: (): Promise<void> => pool.end(),
  };
}

/** Hive's columns are Latin-1. Comparing one with text that it cannot hold is an error, unless a collation is named. */
function mysqlSpelling(query: string, values: string[]): string {
  const isAscii = values.every((value) => /^\p{ASCII}*$/u.test(value));
  return query.replaceAll('"', '`').replaceAll('?', isAscii ? '?' : 'convert(? using utf8mb4) collate utf8mb4_bin');
}

/** As in JDBC, `sslMode=REQUIRED` encrypts without checking the certificate. Any other request for TLS checks it. */
function mysqlTls(parameters: URLSearchParams): SslOptions | undefined {
  const mode = (parameters.get('sslMode') ?? parameters.get('useSSL') ?? parameters.get('ssl'))?.toLowerCase();
  if (mode === undefined || ['false', 'disable', 'disabled', 'preferred'].includes(mode)) return undefined;
  return { rejectUnauthorized: mode !== 'required', verifyIdentity: mode !== 'required' && mode !== 'verify_ca' };
}

/** An unhandled `error` event ends the process. The pool replaces the connection, and a query under way throws. */
function ignoreLostConnection(): void {}
