import { expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { sharedLake } from '../../support/lake.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { artifactsOf, type Run, timeOf, writeFiles } from './artifacts.ts';
import { Project } from './project.ts';

const lake = await sharedLake();
lake.configure({ dbt: { prefixes: [{ location: `${lake.root}/dbt/` }] } });

const built = ['id'];

function runOf(day: number, parent: string, status: string): Run {
  const c = { built, sql: `select id from {${parent}}`, description: `Day ${day}` };
  return { day, models: { a: { built }, b: { built }, c }, tests: { c_is_sound: { on: 'c', result: { status } } } };
}

const varsOf = ({ name, service }: Project) => `name: ${name}\nvars: {openmetadata_service_name: ${service}}`;

function newProject(): Project {
  const project = new Project(lake);
  writeFiles(project.folder(''), { 'dbt_project.yml': varsOf(project) });
  return project;
}

async function uploadAll(project: Project, key: string, run: Run, order = ['manifest', 'catalog', 'run_results']) {
  const files: Json = artifactsOf(project.name, run);
  for (const name of order) await project.upload(key, `${name}.json`, files[`${name}.json`]);
}

async function expectSecondDay(project: Project) {
  expect((await project.table('c')).description).toBe('Day 2');
  expect(await project.person.upstream(project.fqn('c'))).toEqual([project.fqn('b')]);
  expect(await project.mappings('b', 'c')).toEqual(['id>id']);
  expect(await project.results('c', 'c_is_sound')).toMatchObject([
    { timestamp: timeOf(1), testCaseStatus: 'Failed' },
    { timestamp: timeOf(2), testCaseStatus: 'Success' },
  ]);
  expect(await project.problems()).toEqual([]);
}

it.each([
  'manifest catalog run_results',
  'manifest run_results catalog',
  'catalog manifest run_results',
  'catalog run_results manifest',
  'run_results manifest catalog',
  'run_results catalog manifest',
])('ends the same when latest/ is overwritten in the order %s', async (order) => {
  const project = newProject();
  await uploadAll(project, 'latest', runOf(1, 'a', 'fail'), order.split(' '));
  await uploadAll(project, 'latest', runOf(2, 'b', 'pass'), order.split(' '));
  await expectSecondDay(project);
});

it('takes from an older run its test results and the tables that the newer did not show, and nothing else', async () => {
  const project = newProject();
  await uploadAll(project, 'runs/2', runOf(2, 'b', 'pass'), ['manifest', 'run_results']);
  const older = runOf(1, 'a', 'fail');
  await uploadAll(project, 'runs/1', { ...older, models: { ...older.models, left: { built } } });
  await expectSecondDay(project);
  expect(await project.table('left')).toBeUndefined();
  expect((await project.call('runs/1')).runs).toMatchObject([{ superseded: true }]);
});

it('ends the same when two runs arrive at once', async () => {
  const project = newProject();
  await Promise.all([uploadAll(project, '1', runOf(1, 'a', 'fail')), uploadAll(project, '2', runOf(2, 'b', 'pass'))]);
  await expectSecondDay(project);
});

it('applies every run under a prefix when it is called', async () => {
  const project = newProject();
  writeFiles(project.folder('runs/1/target'), artifactsOf(project.name, runOf(1, 'a', 'fail')));
  writeFiles(project.folder('runs/2/target'), artifactsOf(project.name, runOf(2, 'b', 'pass')));
  await project.call('runs');
  await expectSecondDay(project);
});

it('moves a run out of the default service when its dbt_project.yml comes last, and then remembers it', async () => {
  const project = new Project(lake);
  const guessed = new Project(lake, lake.services.hive);
  const database = uniqueName('db');
  await uploadAll(project, '1', { ...runOf(1, 'a', 'pass'), database });
  await project.upload('1', 'dbt_project.yml', varsOf(project));
  await uploadAll(project, '2', { ...runOf(2, 'a', 'pass'), database });
  expect((await project.table(`${database}.s.c`)).description).toBe('Day 2');
  expect((await guessed.table(`${database}.s.c`)).deleted).toBe(true);
});

it('writes nothing for a repeated notification, and reads nothing for another file', async () => {
  const project = newProject();
  await uploadAll(project, 'latest', runOf(1, 'a', 'pass'));
  expect(await lake.writesDuring(() => uploadAll(project, 'latest', runOf(1, 'a', 'pass')))).toEqual([]);
  lake.s3.reads.length = 0;
  await project.upload('latest', 'index.html', 'Docs', 204);
  expect(lake.s3.reads).toEqual([]);
});

it('applies the rest beside a damaged file, and lists the event until the file is whole', async () => {
  const project = newProject();
  const letters = async () =>
    (await (await lake.server()).get('/dead-letters'))
      .json()
      .filter(({ about }: Json) => about === project.location('1'));
  await uploadAll(project, '1', runOf(1, 'a', 'pass'), ['catalog']);
  await project.upload('1', 'run_results.json', '{"metadata": ');
  await uploadAll(project, '1', runOf(1, 'a', 'pass'), ['manifest']);
  expect(await project.mappings('a', 'c')).toEqual(['id>id']);
  expect(await letters()).toMatchObject([{ reason: expect.stringContaining('run_results.json is not valid JSON') }]);
  await uploadAll(project, '1', runOf(1, 'a', 'pass'), ['run_results']);
  expect(await letters()).toEqual([]);
});

it('does not answer a gate with success while the catalog is down or refuses a table', async () => {
  const project = newProject();
  writeFiles(project.folder('1'), artifactsOf(project.name, runOf(1, 'a', 'pass')));
  const call = async () => (await lake.server()).post('/functions/dbt', { location: project.location('1') });
  lake.catalog.proxy.down();
  const outage = await call().finally(() => lake.catalog.proxy.up());
  expect(outage.status).toBe(503);
  lake.catalog.proxy.intercept(({ method, path }) => (method === 'PUT' && path.endsWith('/lineage') ? 400 : undefined));
  const refusal = await call().finally(() => lake.catalog.proxy.intercept());
  expect(refusal.json().failures).toHaveLength(1);
  await project.call('1');
  expect(await project.mappings('a', 'c')).toEqual(['id>id']);
});
