import { expect, it } from 'vitest';
import { columnLineage, edgesInto, Run, withFacets } from '../../support/openlineage.ts';
import { fedCatalog, fqn, mapping, table } from './fed-catalog.ts';

const [a, b, c, d] = ['a', 'b', 'c', 'd'].map((name) => table(`db.${name}`));

async function staleEdge(job: string | undefined, config?: object) {
  const fed = fedCatalog(config);
  await fed.crawled('db.a', 'db.b', 'db.c', 'db.d');
  await fed.drew('db.a', 'db.c', job);
  await fed.drew('db.b', 'db.c', job);
  return fed;
}

const mappingsInto = async ({ person }, from: string, to: string) =>
  (await edgesInto((path) => person.get(path), 'table', fqn(to)))[fqn(from)]?.mappings;

it('only plans without yes, and finds nothing more to do the second time', async () => {
  const fed = await staleEdge('jobs-etl');
  await fed.ran('etl', { inputs: [a], outputs: [c] });
  fed.writes.length = 0;

  const planned = await fed.adopt(false);
  await fed.call('reconcile');

  expect(planned.plan.map(({ name, fate }) => [name, fate])).toEqual([
    ['hive.default.db.a -> hive.default.db.c', 'kept'],
    ['hive.default.db.b -> hive.default.db.c', 'retracted'],
    ['openlineage.jobs-etl', 'kept'],
  ]);
  expect(fed.writes).toEqual([]);
  expect((await fed.adopt()).plan).toEqual(planned.plan);
  expect(await fed.sources('db.c')).toEqual(['db.a']);
  fed.writes.length = 0;
  expect(await fed.adopt()).toMatchObject({ plan: [], changes: [] });
  expect(fed.writes).toEqual([]);
});

it('names an unknown user, and the nearest one', async () => {
  await expect(fedCatalog().call('adopt', { writtenBy: 'ingestion_bot' })).rejects.toThrow(
    'The catalog has no user or bot ingestion_bot. Did you mean ingestion-bot?',
  );
});

it("keeps an edge until its own job has run again, whatever the output's other jobs say", async () => {
  const fed = await staleEdge('jobs-etl');
  await fed.drew('db.d', 'db.c', 'jobs-monthly');
  await fed.adopt();
  await fed.call('reconcile', { all: true });
  expect(await fed.sources('db.c')).toEqual(['db.a', 'db.b', 'db.d']);
  expect((await fed.adopt()).plan).toEqual([]);

  await fed.ran('etl', { inputs: [a], outputs: [c] });
  expect(await fed.sources('db.c')).toEqual(['db.a', 'db.d']);
  expect(await fed.problems()).toMatchObject([{ cause: 'waiting', message: expect.stringContaining('jobs-monthly') }]);

  await fed.ran('monthly', { inputs: [d], outputs: [c] });
  expect(await fed.sources('db.c')).toEqual(['db.a', 'db.d']);
  expect(await fed.problems()).toEqual([]);
});

it('takes neither half a run nor a failed one for proof', async () => {
  const fed = await staleEdge('jobs-etl');
  await fed.adopt();
  const root = new Run('etl');
  const first = new Run('etl.first', { parent: root }).succeeds(1, { inputs: [a], outputs: [c] });

  await fed.send([root.event('START', 0), ...first]);
  expect(await fed.sources('db.c')).toEqual(['db.a', 'db.b']);
  await fed.send([root.event('FAIL', 5)]);
  expect(await fed.sources('db.c')).toEqual(['db.a', 'db.b']);
  await fed.ran('etl', { inputs: [a], outputs: [c] });
  expect(await fed.sources('db.c')).toEqual(['db.a']);
});

it.each([
  ['no pipeline', undefined, {}],
  ['a pipeline for each run', 'jobs-etl_2024-12-31T10:00:00', {}],
  ['a pipeline of any name', 'all my spark jobs', {}],
  ['a name that a jobs rule gives', 'jobs-old_etl', { jobs: [{ match: 'old_*', name: 'etl' }] }],
])('knows the job of an edge with %s', async (_, pipeline, config) => {
  const fed = await staleEdge(pipeline, config);
  await fed.adopt();
  await fed.ran('etl', { inputs: [a], outputs: [c] });
  expect(await fed.sources('db.c')).toEqual(['db.a']);
  expect((await fed.person.edge(fqn('db.a'), fqn('db.c'))).pipeline.name).toBe('jobs-etl');
});

it('retracts self edges at once, and false pairs and mappings after a run', async () => {
  const fed = await staleEdge('jobs-etl');
  await fed.drew('db.c', 'db.c', 'jobs-etl');
  await fed.drew('db.a', 'db.d', 'jobs-etl');
  await fed.drew('db.b', 'db.d', 'jobs-etl', { columnsLineage: [mapping('db.b', 'db.d', ['name', 'id'])] });
  await fed.adopt();
  expect(await fed.sources('db.c')).toEqual(['db.a', 'db.b']);

  const outputs = [withFacets(c, columnLineage([a, 'id', 'id'])), withFacets(d, columnLineage([b, 'id', 'id']))];
  await fed.ran('etl', { inputs: [a, b], outputs });

  expect([await fed.sources('db.c'), await fed.sources('db.d')]).toEqual([['db.a'], ['db.b']]);
  expect(await mappingsInto(fed, 'db.b', 'db.d')).toEqual(['id > id']);
});

it("keeps the feeder's mappings while events carry none, and retracts the edge when its job lets go", async () => {
  const fed = await staleEdge('jobs-etl');
  await fed.drew('db.a', 'db.c', 'jobs-etl', { columnsLineage: [mapping('db.a', 'db.c', ['id', 'id'])] });
  await fed.adopt();
  await fed.ran('etl', { inputs: [a], outputs: [c] });
  expect(await mappingsInto(fed, 'db.a', 'db.c')).toEqual(['id > id']);

  const rewritten = withFacets(c, { lifecycleStateChange: { lifecycleStateChange: 'OVERWRITE' } });
  await fed.ran('etl', { inputs: [d], outputs: [rewritten] });
  expect(await fed.sources('db.c')).toEqual(['db.d']);
});

it("moves an edge off a wrong table of the same name, and leaves that table and the job's other outputs", async () => {
  const fed = fedCatalog();
  await fed.crawled('db.a', 'presales.orders', 'sales.orders', 'db.sometimes');
  await fed.drew('db.a', 'presales.orders', 'jobs-etl');
  await fed.drew('db.a', 'db.sometimes', 'jobs-etl');
  await fed.adopt();

  await fed.ran('etl', { inputs: [a], outputs: [table('sales.orders')] });

  expect(await fed.sources('presales.orders')).toEqual([]);
  expect(await fed.sources('sales.orders')).toEqual(['db.a']);
  expect(await fed.sources('db.sometimes')).toEqual(['db.a']);
  expect((await fed.person.table(fqn('presales.orders'))).deleted).toBe(false);
});

it('keeps an edge from a table that we cannot name yet', async () => {
  const fed = await staleEdge('jobs-etl');
  await fed.adopt();
  await fed.ran('etl', { inputs: [a, { namespace: 'postgres://shop:5432', name: 'shop.public.b' }], outputs: [c] });
  expect(await fed.sources('db.c')).toEqual(['db.a', 'db.b']);
});

it("spares people's, dbt's and the crawler's edges, though they share the feeder's bot", async () => {
  const fed = await staleEdge('jobs-etl');
  await fed.crawled('db.manual', 'db.dbt', 'db.view', 'db.redrawn', 'db.noted');
  await fed.person.putEdge(fqn('db.manual'), fqn('db.c'));
  await fed.bot.putEdge(fqn('db.dbt'), fqn('db.c'), { source: 'DbtLineage' });
  await fed.bot.putEdge(fqn('db.view'), fqn('db.c'), { source: 'ViewLineage' });
  await fed.drew('db.redrawn', 'db.c', 'jobs-etl');
  await fed.drew('db.noted', 'db.c', 'jobs-etl');
  await fed.adopt();
  await fed.person.putEdge(fqn('db.redrawn'), fqn('db.c'), { source: 'Manual' });
  await fed.edits('db.noted', 'db.c', '/description', 'Read by hand every quarter');

  await fed.ran('etl', { inputs: [a], outputs: [c] });

  expect(await fed.sources('db.c')).toEqual(['db.a', 'db.dbt', 'db.manual', 'db.noted', 'db.redrawn', 'db.view']);
});

it.each(['before', 'after'])('spares a hand-drawn mapping when we write to its edge %s adopt', async (when) => {
  const fed = await staleEdge('jobs-etl');
  await fed.edits('db.a', 'db.c', '/columnsLineage', [mapping('db.a', 'db.c', ['name', 'name'])]);
  await fed.edits('db.b', 'db.c', '/columnsLineage', [mapping('db.b', 'db.c', ['name', 'id'])]);
  const told = { inputs: [a], outputs: [withFacets(c, columnLineage([a, 'id', 'id']))] };

  if (when === 'before') await fed.ran('etl', told);
  await fed.adopt();
  await fed.ran('etl', told);

  expect(await mappingsInto(fed, 'db.a', 'db.c')).toEqual(['id > id', 'name > name']);
  expect(await mappingsInto(fed, 'db.b', 'db.c')).toEqual(['name > id']);
  expect((await fed.adopt()).plan).toEqual([]);
});

it('pages through the catalog', async () => {
  const fed = await staleEdge('jobs-etl');
  await fed.crawled(...Array.from({ length: 205 }, (_, index) => `db.t${index}`), 'db.z');
  await fed.drew('db.z', 'db.z');
  expect((await fed.adopt()).adopted).toEqual({ edge: 3, pipeline: 1, table: 0 });
  expect(await fed.sources('db.z')).toEqual([]);
});
