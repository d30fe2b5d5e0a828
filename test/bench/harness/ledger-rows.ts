import pg from 'pg';

async function connected<Result>(url: string, task: (client: pg.Client) => Promise<Result>): Promise<Result> {
  const client = new pg.Client(url);
  await client.connect();
  return task(client).finally(() => client.end());
}

/** The size of a PostgreSQL ledger with its indexes, after `VACUUM FULL`. */
export function ledgerSize(url: string): Promise<number> {
  return connected(url, async (client) => {
    await client.query('vacuum full');
    const { rows } = await client.query(
      `select sum(pg_total_relation_size(oid)) as bytes from pg_class where relkind = 'r' and relname like 'lakeline%'`,
    );
    return Number(rows[0].bytes);
  });
}

/**
 * Stores each row that the ledger has of the lake's Delta tables `times` more, under other names, which is far quicker
 * than a sync. No event names the copies. Returns how many tables the ledger then knows.
 */
export function copyTables(url: string, times: number): Promise<number> {
  const renamed = (column: string) =>
    `regexp_replace(regexp_replace(${column}, '\\m(db\\d+\\.(db/)?t\\d+)', 'c' || n || '\\1', 'g'), '(delta t\\w+)', '\\1c' || n, 'g')`;
  return connected(url, async (client) => {
    for (const table of ['claims', 'mentions', 'checkpoints', 'bindings', 'written', 'records']) {
      await client.query(
        `insert into lakeline_${table} select ${['key', '"group"', 'json'].map(renamed)}, updated_at
        from lakeline_${table}, generate_series(1, $1) n where key ~ '\\mdb\\d+\\.(db/)?t\\d+' and key not like 'monitor%'`,
        [times],
      );
    }
    await client.query('analyze');
    const { rows } = await client.query(`select count(*) from lakeline_written where key like 'table %'`);
    return Number(rows[0].count);
  });
}
