import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { fqnOf, openTestCatalog } from '../support/catalog.ts';
import { DeltaLog } from '../support/delta-log.ts';
import { lakeline, settingsFor, tempFolder, uniqueName } from '../support/lakeline.ts';
import { loadMetastoreDump, runSql } from './metastore-dump.ts';
import { freePort } from './servers.ts';
import { createBucket, createDatabase, stack, uploadFolder } from './stack.ts';

/** The metastore that Spark wrote, pointed at a new bucket that holds a log under each key. */
async function lakeWith(...keys: string[]) {
  const [catalog, bucket, metastore] = await Promise.all([openTestCatalog(), createBucket(), loadMetastoreDump()]);
  onTestFinished(() => catalog.close());
  await runSql(
    metastore,
    `update "SDS" set "LOCATION" = replace("LOCATION", '://lake/', '://${bucket}/');
     update "SERDE_PARAMS" set "PARAM_VALUE" = replace("PARAM_VALUE", '://lake/', '://${bucket}/')`,
  );
  const folder = tempFolder();
  for (const key of keys) new DeltaLog(join(folder, key));
  await uploadFolder(folder, bucket, '');
  const services = { hive: uniqueName('hive'), delta: uniqueName('delta') };
  const env = { ...settingsFor(catalog, { services }), ...stack().s3Env, LAKELINE_LEDGER: await createDatabase() };
  return {
    catalog,
    metastore,
    root: `s3://${bucket}`,
    sync: (url?: string) =>
      lakeline(['sync', `s3://${bucket}`, '--json'], { ...env, HIVE_METASTORE_DATABASE_URL: url }),
    named: (table: string) => catalog.person.table(`${services.hive}.default.kinds.${table}`),
    byPath: (key: string) => catalog.person.table(fqnOf([services.delta, 'default', bucket, key])),
  };
}

it('names tables as the metastore does, and lists a location that it has twice', async () => {
  const KEYS = {
    managed_delta: 'warehouse/kinds.db/managed_delta',
    delta_space: 'external/with space',
    delta_percent: 'external/100%',
    delta_escape: 'external/a%20b',
    delta_symbols: 'external/café a+b=c#d',
    delta_option: 'external/by option',
  };
  const lake = await lakeWith(...Object.values(KEYS), 'external/orders_v2', 'external/unregistered');

  const { failures, problems } = (await lake.sync(lake.metastore)).json();

  for (const [table, key] of Object.entries(KEYS)) {
    expect((await lake.named(table))?.locationPath, table).toBe(`${lake.root}/${key}`);
  }
  expect((await lake.byPath('external/unregistered')).deleted).toBe(false);
  expect(failures).toEqual([]);
  expect(problems).toMatchObject([
    { cause: 'ambiguous', message: expect.stringMatching(/external_delta.*second_name/) },
  ]);
});

it('moves a table, with its description, as the metastore learns and changes its name', async () => {
  const lake = await lakeWith('external/with space');
  await lake.sync();
  const { id } = await lake.byPath('external/with space');
  await lake.catalog.person.patch(`/tables/${id}`, [{ op: 'add', path: '/description', value: 'By a person' }]);

  await lake.sync(lake.metastore);
  expect(await lake.named('delta_space')).toMatchObject({ deleted: false, description: 'By a person' });
  expect((await lake.byPath('external/with space')).deleted).toBe(true);

  await runSql(lake.metastore, `update "TBLS" set "TBL_NAME" = 'renamed' where "TBL_NAME" = 'delta_space'`);
  await lake.sync(lake.metastore);
  expect(await lake.named('renamed')).toMatchObject({ deleted: false, description: 'By a person' });
  expect((await lake.named('delta_space')).deleted).toBe(true);
});

it('guesses no name while the metastore is down', async () => {
  const lake = await lakeWith('external/with space');
  const result = await lake.sync(`postgres://hive@127.0.0.1:${await freePort()}/metastore`);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(/metastore/i) });
  expect(lake.catalog.proxy.writes()).toEqual([]);
});
