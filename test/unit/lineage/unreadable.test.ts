import { expect, it } from 'vitest';
import { inProcess } from '../../support/in-process.ts';
import { columnLineage, edgesInto, hiveTable, lifecycle, Run, withFacets } from '../../support/openlineage.ts';

it('lists a malformed facet until the same job sends the same kind of event without one', async () => {
  const { worker, problems } = inProcess();
  const { run } = worker();
  const send = (eventType: string, name: string, facets = {}) =>
    run('lineage', {
      eventTime: '2025-01-01T00:00:00Z',
      eventType,
      run: { runId: name },
      job: { namespace: 'n', name, facets },
    });

  await send('COMPLETE', 'load', { sql: { query: 7 } });
  await send('START', 'load');
  await send('COMPLETE', 'other');
  expect(await problems()).toMatchObject([
    { cause: 'invalid', message: expect.stringMatching(/load have malformed facets.*sql/) },
  ]);

  await send('COMPLETE', 'load', { sql: { query: 'select 1' } });
  expect(await problems()).toEqual([]);
});

it('retracts nothing for a rewrite whose column lineage is malformed, until a readable one follows', async () => {
  const { worker, person } = inProcess();
  const { run } = worker();
  const [a, b] = [hiveTable('db.a'), hiveTable('db.b')];
  const rewrite = async (minute: number, facet: object) => {
    const outputs = [withFacets(hiveTable('db.out'), lifecycle('OVERWRITE'), facet)];
    await run('lineage', new Run('load').event('COMPLETE', minute, { inputs: [a], outputs }));
    return edgesInto((path) => person.get(path), 'table', 'hive.default.db.out');
  };
  const known = await rewrite(0, columnLineage([a, 'id', 'id'], [b, 'id', 'id']));
  expect(Object.keys(known)).toHaveLength(2);
  expect(await rewrite(1, { columnLineage: { fields: 7 } })).toEqual(known);
  expect(Object.keys(await rewrite(2, columnLineage([a, 'id', 'id'])))).toEqual(['hive.default.db.a']);
});
