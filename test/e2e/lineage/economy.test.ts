import { describe, expect, it, onTestFinished } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { columnLineage, Run, withFacets } from '../../support/openlineage.ts';
import { sharedSite } from './site.ts';

const site = await sharedSite();
const { person } = site;
const { proxy } = site.lake.catalog;

/** A job that has run once, from two tables into a third. */
async function settledJob() {
  const [left, right, target, name] = [
    site.table(['id', 'a']),
    site.table(['id', 'b']),
    site.table(['a', 'b']),
    uniqueName(),
  ];
  const told = {
    inputs: [left, right],
    outputs: [withFacets(target, columnLineage([left, 'a', 'a'], [right, 'b', 'b']))],
  };
  let runs = 0;
  const nextRun = (): Json[] => new Run(name).succeeds(10 * runs++, told);
  await site.post(nextRun());
  return { left, right, target, name, nextRun, edges: await site.edgesInto(target) };
}

async function postTogether(events: Json[]) {
  const reply = await site.lake.deliver('/api/v1/lineage/batch', events);
  expect(reply.json()).toMatchObject({ status: 'success' });
}

describe('a job’s next run, with the same lineage', () => {
  it('costs one write and one read when its events come together', async () => {
    const { name, nextRun } = await settledJob();
    proxy.clear();
    await postTogether(nextRun());
    expect(proxy.calls.map(({ method, path }) => `${method} ${path.split('/')[3]}`)).toEqual([
      'PUT pipelines',
      'GET lineage',
    ]);
    expect((await site.runs(name)).map((run) => run.executionStatus)).toEqual(['Successful', 'Successful']);
  });

  it('costs a status and a read for each event that comes on its own', async () => {
    const { nextRun } = await settledJob();
    proxy.clear();
    await site.post(nextRun());
    expect(proxy.calls.map(({ method }) => method).sort()).toEqual(['GET', 'GET', 'PUT', 'PUT']);
  });

  it('costs no more reads for twenty runs that are waiting', async () => {
    const { name, nextRun } = await settledJob();
    proxy.clear();
    await postTogether(Array.from({ length: 20 }, nextRun).flat());
    expect([proxy.writes().length, proxy.calls.length]).toEqual([20, 21]);
    expect(await site.runs(name)).toHaveLength(21);
  });
});

it('parks, of events that came together, only the one that the catalog refuses', async () => {
  const [source, refused, taken, name] = [site.table(), site.table(), site.table(), uniqueName()];
  proxy.intercept(({ method, body }) => (method === 'POST' && body.includes(refused.name.slice(3)) ? 403 : undefined));
  onTestFinished(() => proxy.intercept());
  const runs = [refused, taken].map((output, minute) =>
    new Run(name).event('COMPLETE', minute, { inputs: [source], outputs: [output] }),
  );
  await postTogether(runs);
  await site.expectSources(taken, [source]);
  const server = await site.lake.server();
  const [letter, ...others] = (await server.get('/dead-letters')).json();
  expect([(await server.get(`/dead-letters/${letter.id}`)).json().event.data.run.runId, others]).toEqual([
    runs[0].run.runId,
    [],
  ]);

  proxy.intercept();
  await site.call('reconcile');
  await site.expectSources(refused, [source]);
});

describe('what it does not read, it still notices:', () => {
  it('a source that was deleted for good', async () => {
    const { left, target, nextRun, edges } = await settledJob();
    await person.delete(`/tables/${(await person.table(left.fqn)).id}?hardDelete=true`);
    await site.post(nextRun());
    expect(await site.edgesInto(target)).toEqual(edges);
  });

  it('a column of a source that somebody retyped, at which the server dropped its mapping', async () => {
    const { left, target, nextRun, edges } = await settledJob();
    await person.patch(`/tables/name/${left.fqn}`, [{ op: 'add', path: '/columns/1/dataType', value: 'INT' }]);
    expect(await site.edgesInto(target)).not.toEqual(edges);
    await site.post(nextRun());
    expect(await site.edgesInto(target)).toEqual(edges);
  });

  it('a pipeline that was deleted for good', async () => {
    const { name, nextRun } = await settledJob();
    await person.delete(`/pipelines/${(await site.pipeline(name)).id}?hardDelete=true`);
    await postTogether(nextRun());
    expect((await site.runs(name)).at(-1)).toMatchObject({ executionStatus: 'Successful' });
  });
});
