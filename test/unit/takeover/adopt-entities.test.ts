import { expect, it } from 'vitest';
import { tagsOf } from '../../support/lake-table.ts';
import { Run } from '../../support/openlineage.ts';
import { fedCatalog, fqn, table } from './fed-catalog.ts';

const [a, c] = [table('db.a'), table('db.c')];
const label = { tagFQN: 'PII.Sensitive', source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
const curation = [
  { op: 'add', path: '/description', value: 'By a person' },
  { op: 'add', path: '/tags/-', value: label },
];

it("merges the pipelines of single runs and of child jobs into the root job's, with what people wrote", async () => {
  const fed = fedCatalog();
  await fed.crawled('db.a', 'db.c');
  const perRun = await fed.pipeline('jobs-etl_20250101');
  await fed.person.patch(`/pipelines/${perRun.id}`, curation);
  await fed.pipeline('jobs-etl.load');
  await fed.pipeline('jobs-unheard');
  await fed.pipeline('jobs-etl', 'airflow', 'Airflow');
  await fed.drew('db.a', 'db.c', 'spark-loader');
  await fed.adopt();

  const root = new Run('etl');
  const task = new Run('etl.load', { parent: root });
  const app = new Run('loader', { parent: task, namespace: 'spark', namesRoot: true });
  await fed.send([
    root.event('START', 0),
    ...task.succeeds(1),
    ...app.succeeds(1, { inputs: [a], outputs: [c] }),
    root.event('COMPLETE', 5),
  ]);

  const merged = await fed.pipelineNamed('jobs-etl');
  expect([merged.description, tagsOf(merged)]).toEqual(['By a person', ['PII.Sensitive']]);
  for (const name of ['jobs-etl_20250101', 'jobs-etl.load', 'spark-loader']) {
    expect((await fed.pipelineNamed(name)).deleted, name).toBe(true);
  }
  expect((await fed.pipelineNamed('jobs-unheard')).deleted).toBe(false);
  expect((await fed.pipelineNamed('jobs-etl', 'airflow')).deleted).toBe(false);
  expect((await fed.adopt()).plan).toEqual([]);
});

it("takes the feeder's own text off a pipeline that has the right name", async () => {
  const fed = fedCatalog();
  await fed.pipeline('jobs-etl');
  await fed.adopt();
  await fed.ran('etl', { jobFacets: { documentation: { description: 'Loads orders' } } });
  expect((await fed.pipelineNamed('jobs-etl')).description).toBe('Loads orders');
});

async function withStub(config?: object) {
  const fed = fedCatalog(config);
  await fed.crawled('db.a', 'sales.orders', 'db.report', 'other.default.sales.crawled');
  const stub = await fed.stub('other.default.sales.orders', { description: 'Auto-created' });
  await fed.drew('db.a', stub.fullyQualifiedName, 'jobs-etl');
  return { fed, stub, told: { inputs: [a], outputs: [table('sales.orders')] } };
}

it('merges a stub into the real table, with its curation and hand-drawn edges', async () => {
  const { fed, stub, told } = await withStub();
  await fed.person.patch(`/tables/${stub.id}`, [
    { op: 'add', path: '/columns/1/description', value: 'By a person' },
    { op: 'add', path: '/tags/-', value: label },
  ]);
  await fed.person.putEdge(stub.fullyQualifiedName, fqn('db.report'));
  expect((await fed.adopt()).adopted.table).toBe(1);

  await fed.ran('etl', told);

  const real = await fed.person.table(fqn('sales.orders'));
  expect([real.description, real.columns[1].description, tagsOf(real)]).toEqual([
    undefined,
    'By a person',
    ['PII.Sensitive'],
  ]);
  expect((await fed.person.table(stub.fullyQualifiedName)).deleted).toBe(true);
  expect([await fed.sources('sales.orders'), await fed.sources('db.report')]).toEqual([['db.a'], ['sales.orders']]);
  expect(await fed.problems()).toEqual([]);
});

it('keeps a stub while an edge of a job that has not run again leads to it', async () => {
  const { fed, stub, told } = await withStub();
  await fed.drew(stub.fullyQualifiedName, 'db.report', 'jobs-report');
  await fed.adopt();
  await fed.ran('etl', told);
  expect(await fed.sources('db.report')).toEqual([stub.fullyQualifiedName]);

  await fed.ran('report', { inputs: told.outputs, outputs: [table('db.report')] });
  expect(await fed.sources('db.report')).toEqual(['sales.orders']);
  expect((await fed.person.table(stub.fullyQualifiedName)).deleted).toBe(true);
});

it('holds a merge of tables at the brake until it is approved', async () => {
  const { fed, stub, told } = await withStub({ brake: { moves: 0 } });
  await fed.adopt();
  await fed.ran('etl', told);
  await fed.call('reconcile');
  expect(await fed.problems()).toMatchObject([{ cause: 'held' }]);
  expect((await fed.person.table(stub.fullyQualifiedName)).deleted).toBe(false);

  await fed.call('approve', { all: true });
  await fed.call('reconcile');
  expect((await fed.person.table(stub.fullyQualifiedName)).deleted).toBe(true);
  expect(await fed.problems()).toEqual([]);
});

it("lets runs shape a stub of the right name, and no table that is or may be a crawler's", async () => {
  const fed = fedCatalog();
  await fed.crawled('db.crawled');
  await fed.stub('db.stub');
  await fed.stub('unstamped.t');
  expect(await fed.adopt()).toMatchObject({ plan: [{ name: fqn('db.stub') }], doubtful: 1 });

  const names = ['db.stub', 'db.crawled', 'unstamped.t'];
  await fed.ran('etl', { outputs: names.map((name) => table(name, ['id', 'name', 'more'])) });

  const tables = await Promise.all(names.map((name) => fed.person.table(fqn(name))));
  expect(tables.map(({ columns }) => columns.length)).toEqual([3, 2, 2]);
  expect((await fed.adopt()).plan).toEqual([]);
});

it('never merges two tables that a crawler without stamps may have made', async () => {
  const fed = fedCatalog();
  for (const name of ['db.a', 'sales.orders', 'other.default.sales.orders']) await fed.stub(name);
  await fed.drew('db.a', 'other.default.sales.orders', 'jobs-etl');
  await fed.adopt();
  await fed.ran('etl', { inputs: [a], outputs: [table('sales.orders')] });
  expect(await fed.sources('other.default.sales.orders')).toEqual([]);
  expect((await fed.person.table('other.default.sales.orders')).deleted).toBe(false);
});
