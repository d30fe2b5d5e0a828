import { describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { sharedLake } from '../../support/lake.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { artifactsOf, type Model, type Run, writeFiles } from './artifacts.ts';
import { Project } from './project.ts';

const lake = await sharedLake();
const MODELS: Record<string, Model> = {
  raw: { built: ['id'] },
  other: { built: ['id'] },
  a: { sql: 'select id from {raw}', built: ['id'] },
  b: { sql: 'select id from {a}', built: ['id'] },
  c: { sql: 'select id from {b}', built: ['id'] },
};
const run = (day: number, status = 'pass', models = MODELS): Run => ({
  day,
  models,
  tests: { checked: { on: 'a', result: { status } } },
});

/** `schemas` and `statuses` are by model. */
async function apply(
  project: Project,
  one: Run,
  { schemas = {}, statuses = {}, deferred = [] }: Json = {},
): Promise<Json> {
  const files = artifactsOf(project.name, one);
  for (const [id, node] of Object.entries<Json>(files['manifest.json'].nodes)) {
    node.schema = schemas[node.name] ?? node.schema;
    node.compiled_code = node.compiled_code?.replace(/\bs\.(\w+)/, (_, name) => `${schemas[name] ?? 's'}.${name}`);
    if (deferred.includes(node.name)) node.deferred = true;
    if (files['catalog.json'].nodes[id]) files['catalog.json'].nodes[id].metadata.schema = node.schema;
    if (statuses[node.name]) files['run_results.json'].results.push({ unique_id: id, status: statuses[node.name] });
  }
  const key = uniqueName('run');
  writeFiles(project.folder(key), files);
  return project.call(key);
}

const everyModelIn = (schema: string) => ({ a: schema, b: schema, c: schema });

describe("a developer's run", () => {
  it.each([
    ['of everything', { schemas: everyModelIn('dbt_dev') }],
    ['with --select', { schemas: everyModelIn('dbt_alice'), statuses: { a: 'success' } }],
    ['with --defer', { schemas: { a: 'dbt_alice' }, statuses: { a: 'success' }, deferred: ['b', 'c'] }],
  ])("%s is listed, and leaves production's tables, edges and results", async (_, options) => {
    const project = new Project(lake);
    await apply(project, run(1));

    expect((await apply(project, run(5, 'fail'), options)).changes).toEqual([]);
    await apply(project, run(2));

    expect([await project.mappings('a', 'b'), await project.mappings('b', 'c')]).toEqual([['id>id'], ['id>id']]);
    expect((await project.results('a', 'checked')).map(({ testCaseStatus }) => testCaseStatus)).toEqual([
      'Success',
      'Success',
    ]);
    expect(await project.problems()).toEqual([expect.stringContaining('another environment')]);
  });

  it('that came first gives way to production, though that is older', async () => {
    const project = new Project(lake);
    await apply(project, run(5), { schemas: everyModelIn('dbt_dev') });
    await apply(project, run(1));
    expect([await project.mappings('a', 'b'), (await project.table('dbt_dev.a')).deleted]).toEqual([['id>id'], true]);
  });
});

it('follows a project that has really moved, by the step that its problem gives', async () => {
  const project = new Project(lake);
  await apply(project, run(1));
  const moved = () => apply(project, run(2), { schemas: everyModelIn('analytics') });
  const step = /lakeline (forget .*--yes)/.exec((await moved()).runs[0].refusal)?.[1] ?? '';

  expect((await lake.run(step.split(' '))).code).toBe(0);
  await moved();

  expect([await project.mappings('analytics.a', 'analytics.b'), (await project.table('a')).deleted]).toEqual([
    ['id>id'],
    true,
  ]);
  expect(await project.problems()).toEqual([]);
});

it('takes one model that changes its schema for a change', async () => {
  const project = new Project(lake);
  await apply(project, run(1));
  await apply(project, run(2), { schemas: { c: 'marts' }, statuses: { c: 'success' } });
  expect([await project.mappings('b', 'marts.c'), await project.problems()]).toEqual([['id>id'], []]);
});

it("deletes the test cases that it made on a connector's table when the project is forgotten, and restores them", async () => {
  const project = new Project(lake);
  await project.crawled('a', ['id']);
  await apply(project, run(1));
  await lake.run(['forget', '--dbt', project.name, '--yes']);
  expect([await project.testCase('a', 'checked'), (await project.table('a')).dataModel]).toEqual([
    undefined,
    undefined,
  ]);
  await apply(project, run(2, 'fail'));
  expect(await project.results('a', 'checked')).toMatchObject([
    { testCaseStatus: 'Success' },
    { testCaseStatus: 'Failed' },
  ]);
});

describe.each(['error', 'skipped'])('a changed model with the status %s', (status) => {
  const changed = { ...MODELS, a: { sql: 'select id from {other}', built: ['id'] } };

  it.each(['in order', 'out of order', 'manifest first'])(
    'keeps the lineage of what was last built, %s',
    async (order) => {
      const project = new Project(lake);
      const built = () => apply(project, run(1), { statuses: { a: 'success' } });
      if (order !== 'out of order') await built();
      if (order === 'manifest first') await project.apply(run(2, 'pass', changed), ['run_results.json']);
      await apply(project, run(2, 'pass', changed), { statuses: { a: status } });
      if (order === 'out of order') await built();
      await project.apply({ day: 3, models: changed, which: 'generate' });

      expect([await project.mappings('raw', 'a'), await project.mappings('other', 'a')]).toEqual([
        ['id>id'],
        undefined,
      ]);
      expect((await project.table('a')).dataModel.sql).toBe('select id from s.raw');

      await apply(project, run(4, 'pass', changed), { statuses: { a: 'success' } });
      expect([await project.mappings('raw', 'a'), await project.mappings('other', 'a')]).toEqual([
        undefined,
        ['id>id'],
      ]);
    },
  );
});
