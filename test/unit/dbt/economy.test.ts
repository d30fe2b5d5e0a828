import { expect, it } from 'vitest';
import type { Call } from '../../../shared/catalog/transport.ts';
import { artifactsOf, type Model, writeFiles } from '../../e2e/dbt/artifacts.ts';
import type { Json } from '../../support/catalog.ts';
import { inProcess } from '../../support/in-process.ts';
import { tempFolder } from '../../support/temp.ts';

const NAMES = ['t0', 't1', 't2', 't3', 't4', 't5'];
const COLUMNS = ['id', 'x'].map((name) => ({ name, dataType: 'INT' }));
const fqn = (name: string) => `wh.db.s.${name}`;

/** A chain of models on tables that a connector has made, each with a `unique` test. */
async function warehouse() {
  const site = inProcess();
  for (const name of NAMES) await site.bot.createTable(['wh', 'db', 's', name], COLUMNS);
  const models = NAMES.map((name, at): [string, Model] => [
    name,
    { sql: at > 0 ? `select id, x from {t${at - 1}}` : undefined, built: ['id', 'x'], description: `About ${name}` },
  ]);
  const tests = NAMES.map((on) => [
    `unique_${on}`,
    { on, column_name: 'id', test_metadata: { name: 'unique', kwargs: {} }, result: { status: 'pass' } },
  ]);
  const folder = tempFolder();
  writeFiles(
    folder,
    artifactsOf('p', { day: 1, models: Object.fromEntries(models), tests: Object.fromEntries(tests) }),
  );

  /** Gives the number of calls by method and collection. `before` may come between any two of them. */
  async function build(before?: (call: Call) => Promise<unknown>): Promise<Record<string, number>> {
    const counts: Record<string, number> = {};
    const { run } = site.worker({
      transport: (real) => ({
        ...real,
        async send(call) {
          const route = `${call.method} ${/^(\/(dataQuality|testCases|name|\w+s\b|lineage))*/.exec(call.path)?.[0]}`;
          counts[route] = (counts[route] ?? 0) + 1;
          await before?.(call);
          return real.send(call);
        },
      }),
    });
    const { failures } = await run('dbt', { location: `file://${folder}`, service: 'wh' }, true);
    expect(failures).toEqual([]);
    return counts;
  }
  async function mapped(from: string, to: string): Promise<string[]> {
    const { columnsLineage } = await site.person.edge(fqn(from), fqn(to));
    return columnsLineage.map(({ toColumn }: Json) => toColumn.split('.').at(-1)).sort();
  }
  async function addCase(table: string): Promise<void> {
    await site.person.put('/dataQuality/testDefinitions', {
      name: 'own',
      entityType: 'COLUMN',
      testPlatforms: ['dbt'],
    });
    await site.person.post('/dataQuality/testCases', {
      name: `unique_${table}`,
      testDefinition: 'own',
      description: 'By a person',
      entityLink: `<#E::table::${fqn(table)}::columns::id>`,
    });
  }
  const caseOn = (table: string) =>
    site.person.get(
      `/dataQuality/testCases/name/${fqn(table)}.id.unique_${table}?fields=testDefinition,testCaseResult`,
    );
  return { ...site, build, mapped, addCase, caseOn };
}

it('reads each table and its incoming edges once, and looks up no test of a table that has none', async () => {
  const { build, mapped, caseOn, writes } = await warehouse();
  const counts = await build();
  expect(counts).toMatchObject({
    'GET /tables': 1,
    'GET /tables/name': 6,
    'PATCH /tables': 6,
    'GET /lineage': 5,
    'PUT /lineage': 5,
    'POST /dataQuality/testDefinitions': 1,
    'POST /dataQuality/testCases': 6,
    'POST /dataQuality/testCases/testCaseResults': 6,
  });
  expect(counts).not.toHaveProperty(['GET /dataQuality/testCases/name']);
  expect(await mapped('t4', 't5')).toEqual(['id', 'x']);
  expect(await caseOn('t5')).toMatchObject({
    testDefinition: { name: 'unique' },
    testCaseResult: { testCaseStatus: 'Success' },
  });
  writes.length = 0;
  await build();
  expect(writes).toEqual([]);
});

it("keeps a person's test case, whether it was there before the listing or came after it", async () => {
  const { build, addCase, caseOn, sandbox } = await warehouse();
  await addCase('t1');
  await build(async ({ method, body }) => method === 'POST' && (body as Json).name === 'unique_t2' && addCase('t2'));
  for (const table of ['t1', 't2']) {
    expect(await caseOn(table)).toMatchObject({
      description: 'By a person',
      testDefinition: { name: 'own' },
      testCaseResult: { testCaseStatus: 'Success' },
    });
  }
  expect(sandbox.requests.filter(({ status, path }) => status === 409 && path.endsWith('testCases'))).toHaveLength(1);
});

it('keeps what a person writes after the listing, and an edge that a person has drawn', async () => {
  const { build, person } = await warehouse();
  let isWritten = false;
  await build(async ({ method }) => {
    if (isWritten || method !== 'PATCH') return;
    isWritten = true;
    await person.patch(`/tables/name/${fqn('t3')}`, [{ op: 'add', path: '/description', value: 'Mine' }]);
    await person.putEdge(fqn('t2'), fqn('t3'), { sqlQuery: 'my query' });
  });
  expect(await person.table(fqn('t3'))).toMatchObject({ description: 'Mine' });
  expect(await person.edge(fqn('t2'), fqn('t3'))).toMatchObject({ source: 'Manual', sqlQuery: 'my query' });
});

it('draws a mapping again whose column was dropped unseen, once that is back', async () => {
  const { build, person, mapped } = await warehouse();
  const setColumns = (value: unknown) =>
    person.patch(`/tables/name/${fqn('t0')}`, [{ op: 'add', path: '/columns', value }]);
  await build(async ({ method, path }) => method === 'PUT' && path === '/lineage' && setColumns(COLUMNS.slice(0, 1)));
  expect(await mapped('t0', 't1')).toEqual(['id']);
  await build();
  await setColumns(COLUMNS);
  await build();
  expect(await mapped('t0', 't1')).toEqual(['id', 'x']);
});

it('applies a project although its schema cannot be listed', async () => {
  const { build, mapped } = await warehouse();
  const counts = await build(async ({ path }) => {
    if (path.startsWith('/tables?')) throw new Error('A table of this page is damaged');
  });
  expect(counts['GET /dataQuality/testCases/name']).toBe(6);
  expect(await mapped('t4', 't5')).toEqual(['id', 'x']);
});
