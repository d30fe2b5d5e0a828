import { inspect } from 'node:util';
import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { connectTo } from '../../shared/metastore/connection.ts';
import { openMetastore } from '../../shared/metastore/metastore.ts';
import { inBatches } from '../../shared/util/batches.ts';
import { SettingsError } from '../../shared/util/errors.ts';
import { loadMetastoreDump, runSql } from './metastore-dump.ts';
import { freePort } from './servers.ts';
import { createDatabase } from './stack.ts';

const WAREHOUSE = 's3://lake/warehouse/kinds.db';
const EXTERNAL = 's3://lake/external';

let dumpUrl: string;
beforeAll(async () => {
  dumpUrl = await loadMetastoreDump();
});

function open(url = dumpUrl) {
  const metastore = openMetastore(url);
  onTestFinished(() => metastore.close());
  return metastore;
}

async function openAfter(sql: string) {
  const url = await loadMetastoreDump();
  await runSql(url, sql);
  return open(url);
}

describe('a metastore that Spark wrote', () => {
  it.each([
    ['managed_delta', `${WAREHOUSE}/managed_delta`],
    ['delta_renamed', `${WAREHOUSE}/delta_renamed`],
    ['delta_space', `${EXTERNAL}/with space`],
    ['delta_percent', `${EXTERNAL}/100%`],
    ['delta_escape', `${EXTERNAL}/a%20b`],
    ['delta_symbols', `${EXTERNAL}/café a+b=c#d`],
    ['delta_option', `${EXTERNAL}/by option`],
    ['delta_local', 'file:///tmp/lakeline-metastore/local table'],
    ['managed_parquet', `${WAREHOUSE}/managed_parquet`],
    ['parquet_escape', `${EXTERNAL}/parquet c%20d`],
    ['parquet_renamed', `${WAREHOUSE}/parquet_renamed`],
    ['parquet_moved', `${EXTERNAL}/moved_to`],
    ['managed_hive', `${WAREHOUSE}/managed_hive`],
    ['hive_escape', `${EXTERNAL}/hive e%20f`],
    ['hive_path_property', `${WAREHOUSE}/hive_path_property`],
  ])('finds %s by name and by location', async (table, location) => {
    const metastore = open();

    expect(await metastore.tableNamed('kinds', table)).toEqual({ database: 'kinds', table, location });
    expect(await metastore.tablesAt(location)).toEqual([{ database: 'kinds', table, location }]);
  });

  it('gives every name of a location, oldest first', async () => {
    const tables = await open().tablesAt(`${EXTERNAL}/orders_v2`);

    expect(tables.map(({ table }) => table)).toEqual(['external_delta', 'second_name']);
  });

  it.each([
    ['a placeholder', `${WAREHOUSE}/external_delta-__PLACEHOLDER__`],
    ['the folder before a rename', `${WAREHOUSE}/delta_before`],
    ['the folder before a move', `${EXTERNAL}/moved_from`],
    ['a partition', `${WAREHOUSE}/managed_parquet/day=monday`],
    ['a parent folder', WAREHOUSE],
    ['a folder in another case', `${WAREHOUSE}/Managed_Delta`],
    ['the decoded form of a folder with % in its name', `${EXTERNAL}/a b`],
    ["a Hive table's path property", `${EXTERNAL}/not_its_location`],
    ['a folder with a NUL in its name', `${EXTERNAL}/\0`],
    ['a pattern', `${EXTERNAL}/%`],
    ['a folder with quotes in its name', `${EXTERNAL}/it's "here"?`],
  ])('has no table at %s', async (_, location) => {
    expect(await open().tablesAt(location)).toEqual([]);
  });

  it('gives each caller of a burst its own answer', async () => {
    const metastore = open();
    const names = Array.from({ length: 900 }, (_, n) => ['managed_delta', 'managed_hive', `none_${n}`][n % 3]);

    const answers = await Promise.all(names.map((name) => metastore.tablesAt(`${WAREHOUSE}/${name}`)));

    expect(answers.map((tables) => tables.map(({ table }) => table))).toEqual(
      names.map((name) => (name?.startsWith('none') ? [] : [name])),
    );
  });

  it('matches names in any case, and gives a view no location', async () => {
    expect(await open().tableNamed('Kinds', 'A_View')).toStrictEqual({ database: 'kinds', table: 'a_view' });
  });

  it('does not know a former name, or a name in another database', async () => {
    expect(await open().tableNamed('kinds', 'delta_before')).toBeUndefined();
    expect(await open().tableNamed('default', 'managed_delta')).toBeUndefined();
  });
});

describe('a metastore that others wrote', () => {
  it.each([
    ['s3://lake/t/', 's3://lake/t'],
    ['s3n://lake/t', 's3://lake/t'],
    ['file:///data/t/', 'file:///data/t'],
    ['hdfs://namenode:8020/t/', 'hdfs://namenode:8020/t'],
  ])('reads %s as %s', async (stored, location) => {
    const metastore = await openAfter(
      `update "SDS" set "LOCATION" = '${stored}' where "LOCATION" like '%/managed_hive'`,
    );

    expect(await metastore.tablesAt(location)).toEqual([{ database: 'kinds', table: 'managed_hive', location }]);
  });

  it('gives no location for a table that has only a placeholder', async () => {
    const metastore = await openAfter(`delete from "SERDE_PARAMS" where "PARAM_KEY" = 'path'`);

    expect(await metastore.tableNamed('kinds', 'delta_space')).toEqual({ database: 'kinds', table: 'delta_space' });
  });

  it('does not choose between the catalogs of Hive 3', async () => {
    const metastore = await openAfter(`
      insert into "CTLGS" values (99, 'spark', null, 's3a://other');
      insert into "DBS" ("DB_ID", "NAME", "DB_LOCATION_URI", "CTLG_NAME") values (99, 'kinds', 's3a://other', 'spark');
      insert into "TBLS" ("TBL_ID", "DB_ID", "TBL_NAME", "CREATE_TIME", "LAST_ACCESS_TIME", "RETENTION")
      values (99, 99, 'a_view', 0, 0, 0)`);

    await expect(metastore.tableNamed('kinds', 'a_view')).rejects.toThrow(/2 catalogs/);
  });
});

describe('batches', () => {
  it('never join a load that has begun, and go on after one fails', async () => {
    const loads: string[][] = [];
    const later: Promise<string[]>[] = [];
    const ask = inBatches(async (keys) => {
      loads.push(keys);
      if (loads.length > 1) return keys;
      later.push(ask('a'), ask('b'), ask('c'));
      throw new Error('down');
    }, 2);

    await expect(ask('a')).rejects.toThrow('down');

    expect(await Promise.all(later)).toEqual([['a', 'b'], ['a', 'b'], ['c']]);
    expect(loads).toHaveLength(3);
  });
});

describe('the connection', () => {
  it('takes a JDBC URL with its login and schema as parameters', async () => {
    const url = new URL(await loadMetastoreDump());
    await runSql(url.href, 'alter schema public rename to hive');
    const login = `user=${url.username}&password=${url.password}`;

    const metastore = open(`jdbc:postgresql://${url.host}${url.pathname}?${login}&currentSchema=hive`);

    expect(await metastore.tablesAt(`${WAREHOUSE}/managed_delta`)).toHaveLength(1);
  });

  it('cannot write, and goes on after a failed query', async () => {
    const connection = connectTo(dumpUrl);
    onTestFinished(() => connection.close());

    await expect(connection.select('delete from "TABLE_PARAMS"', [])).rejects.toThrow(/read-only transaction/);
    expect(await connection.select('show statement_timeout', [])).toEqual([{ statement_timeout: '15s' }]);
  });

  it('outlives the loss of an idle connection', async () => {
    const url = await loadMetastoreDump();
    const metastore = open(url);
    await metastore.tableNamed('kinds', 'a_view');

    const ended = await runSql(
      url,
      `select pg_terminate_backend(pid) from pg_stat_activity
      where datname = current_database() and application_name = 'lakeline'`,
    );

    expect(ended.rowCount).toBe(1);
    await vi.waitFor(async () => expect(await metastore.tableNamed('kinds', 'a_view')).toBeDefined(), 30_000);
  });

  it('throws, and does not answer "none", when the database is no metastore', async () => {
    await expect(open(await createDatabase()).tablesAt(WAREHOUSE)).rejects.toThrow(/"SDS" does not exist/);
  });

  it.each(['postgres', 'mysql'])('names the cause but not the password when %s is down', async (scheme) => {
    const metastore = open(`${scheme}://hive:hunter2@127.0.0.1:${await freePort()}/metastore`);

    const error = await metastore.tablesAt(WAREHOUSE).catch((thrown) => thrown);

    expect(error.message).toMatch(/could not be read: .*ECONNREFUSED/);
    expect(inspect(error)).not.toContain('hunter2');
  });

  it.each(['thrift://hive:hunter2@metastore:9083', 'postgres://hive:hunter2@host:port'])('refuses %s', (url) => {
    expect(() => openMetastore(url)).toThrow(SettingsError);
    expect(() => openMetastore(url)).not.toThrow(/hunter2/);
  });
});
