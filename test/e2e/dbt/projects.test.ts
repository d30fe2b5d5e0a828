import { join } from 'node:path';
import { expect, it } from 'vitest';
import { ownLake, sharedLake } from '../../support/lake.ts';
import { tempFolder, uniqueName } from '../../support/lakeline.ts';
import { artifactsOf, writeFiles } from './artifacts.ts';
import { Project } from './project.ts';

const lake = await sharedLake();
const built = ['id'];
const models = { a: { built }, c: { built, sql: 'select id from {a}' } };

function localProject(name: string, vars?: string): string {
  const folder = tempFolder();
  if (vars) writeFiles(folder, { 'dbt_project.yml': `name: ${name}\nvars: ${vars}` });
  writeFiles(join(folder, 'target'), artifactsOf(name, { day: 1, models }));
  return folder;
}

it('takes the service from the flag, then the setting, then the vars above the artifacts, then the default', async () => {
  const folder = join(localProject(uniqueName(), '{openmetadata_service_name: from_vars}'), 'target');
  const serviceOf = async (args: string[], env = {}) =>
    (await lake.run(['dbt', ...args, '--dry-run', '--json'], env)).json().runs[0].service;
  const env = { OPENMETADATA_DBT_DATABASE_SERVICE_NAME: 'from_setting' };
  const writes = await lake.writesDuring(async () => {
    expect(await serviceOf([folder, '--service', 'from_flag'], env)).toBe('from_flag');
    expect(await serviceOf([folder], env)).toBe('from_setting');
    expect(await serviceOf([folder])).toBe('from_vars');
    expect(await serviceOf([localProject(uniqueName())])).toBe(lake.services.hive);
  });
  expect(writes).toEqual([]);
});

it('fails for a folder without a manifest, and for one that is cut short', async () => {
  const folder = tempFolder();
  const empty = await lake.run(['dbt', folder]);
  expect([empty.code === 0, empty.stderr]).toEqual([false, expect.stringContaining('no manifest.json')]);
  writeFiles(folder, { 'manifest.json': '{"nodes": {' });
  const cut = await lake.run(['dbt', folder]);
  expect([cut.code === 0, cut.stderr]).toEqual([false, expect.stringContaining('manifest.json is not valid JSON')]);
});

it('reads no local folder for a request', async () => {
  const location = `file://${localProject(uniqueName())}`;
  expect((await (await lake.server()).post('/functions/dbt', { location })).status).toBe(400);
});

it('lists a database that the catalog calls otherwise, and matches it through a mapping (OM 14819)', async () => {
  const own = await ownLake();
  const project = new Project(own);
  for (const name of ['a', 'c']) await project.crawled(`default.s.${name}`, built);
  const run = { day: 1, models, database: 'AwsDataCatalog' };
  await project.apply(run);
  expect(await project.table('AwsDataCatalog.s.c')).toBeUndefined();
  expect(await project.problems()).toContainEqual(expect.stringContaining('has no database AwsDataCatalog'));

  await own.stopServer();
  own.configure({ dbt: { databases: { awsdatacatalog: 'default' } } });
  await project.apply(run);
  expect(await project.mappings('default.s.a', 'default.s.c')).toEqual(['id>id']);
  expect(await project.problems()).toEqual([]);
});

it('finds a table in any database when the manifest names none (OM 14819)', async () => {
  const project = new Project(lake);
  for (const name of ['a', 'c']) await project.crawled(`other.s.${name}`, built);
  await lake.untilSearchable(project.fqn('other.s.c'));
  await project.apply({ day: 1, models, database: null });
  expect(await project.mappings('other.s.a', 'other.s.c')).toEqual(['id>id']);
  expect(await project.table('default.s.c')).toBeUndefined();
});

it("keeps the model of a table that is another project's source", async () => {
  const producer = new Project(lake);
  const consumer = new Project(lake, producer.service);
  await producer.apply({ day: 1, models: { ...models, c: { ...models.c, description: 'As built' } } });
  await consumer.apply({
    day: 2,
    models: { c: { built, description: 'As read' }, d: { built, sql: 'select id from {c}' } },
  });
  expect(await producer.table('c')).toMatchObject({ description: 'As built', dataModel: { resourceType: 'model' } });
  expect([await producer.mappings('a', 'c'), await producer.mappings('c', 'd')]).toEqual([['id>id'], ['id>id']]);
});

it('keeps apart a column test and a table test of one name', async () => {
  const [one, other] = [new Project(lake), new Project(lake)];
  const test = { on: 'a', result: { status: 'pass' } };
  await one.apply({ day: 1, models, tests: { [one.name]: { ...test, column_name: 'id' } } });
  await other.apply({ day: 1, models, tests: { [one.name]: test } });
  expect([await one.results('a', `id.${one.name}`), await other.results('a', one.name)]).toMatchObject([[{}], [{}]]);
});
