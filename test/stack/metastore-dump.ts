import { readFile } from 'node:fs/promises';
import pg from 'pg';
import { createDatabase } from './stack.ts';

/** Gives the URL of a database, by default a new one, that holds the metastore described in test/fixtures/metastore/README.md. */
export async function loadMetastoreDump(into?: string): Promise<string> {
  const url = into ?? (await createDatabase());
  await runSql(url, await readFile(new URL('../fixtures/metastore/postgres.sql', import.meta.url), 'utf8'));
  return url;
}

export async function runSql(url: string, sql: string): Promise<pg.QueryResult> {
  const client = new pg.Client({ connectionString: url });
  await client.connect();
  try {
    return await client.query(sql);
  } finally {
    await client.end();
  }
}
