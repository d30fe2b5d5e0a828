import { expect, it } from 'vitest';
import { inProcess } from '../../support/in-process.ts';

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
