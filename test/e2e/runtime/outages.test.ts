import { afterEach, expect, it } from 'vitest';
import { sharedLake } from '../../support/lake.ts';
import { eventually } from '../../support/lakeline.ts';

const lake = await sharedLake();
const { proxy } = lake.catalog;

function mend(): void {
  proxy.up();
  proxy.intercept();
  lake.s3.fault = undefined;
}
afterEach(mend);

it.each([
  ['the catalog is down', () => proxy.down(), 'unreachable'],
  ['the catalog answers 503', () => proxy.intercept(() => 503), '503'],
  ['the catalog answers 429', () => proxy.intercept(() => 429), '429'],
  ['the catalog refuses our token', () => proxy.intercept(() => 401), 'token'],
  ['storage is down', () => Object.assign(lake.s3, { fault: 'reset' }), 'unreachable'],
  ['storage answers 500', () => Object.assign(lake.s3, { fault: 500 }), '500'],
])('takes an event while %s, lists the wait, and applies it afterwards', async (_, breakIt, cause) => {
  const { table, log } = await lake.published();
  const server = await lake.server();
  log.append(3);
  breakIt();
  expect((await table.notify()).status).toBe(202);
  await eventually(async () =>
    expect(await lake.problemsAbout('Events for delta wait:')).toMatchObject([
      { cause: 'waiting', message: expect.stringContaining(cause) },
    ]),
  );
  expect(await table.deadLetters()).toEqual([]);
  for (const probe of ['liveness', 'readiness']) expect((await server.get(`/health/${probe}`)).status).toBe(200);

  mend();
  await eventually(async () => expect(await lake.problemsAbout('Events for')).toEqual([]));
  expect((await table.entity()).extension.deltaRowCount).toBe(3);
  expect(await table.history()).toMatchObject([{ rowCount: 0 }, { rowCount: 3 }]);
});

it('parks the event of one table whose calls keep failing, and goes on with the others', async () => {
  const [stuck, other] = [await lake.published(), await lake.published()];
  const server = await lake.server();
  for (const { log } of [stuck, other]) log.append(3);
  proxy.intercept(({ path }) => (path.includes(stuck.table.fqn) ? 504 : undefined));
  await stuck.table.notify();
  expect((await other.table.publish()).extension.deltaRowCount).toBe(3);
  await eventually(async () =>
    expect(await stuck.table.deadLetters()).toMatchObject([{ reason: expect.stringContaining('keeps failing') }]),
  );
  expect((await server.post('/functions/reconcile')).json()).toMatchObject({ parked: 1, replayed: 0 });

  mend();
  await server.post('/functions/reconcile');
  expect((await stuck.table.entity()).extension.deltaRowCount).toBe(3);
  expect(await lake.problemsAbout(stuck.table.location)).toEqual([]);
});

it('ends the same when the reply to each write is lost once', async () => {
  const { table, log } = lake.create({ description: 'First' });
  const lost = new Set<string>();
  proxy.intercept(({ method, path }) => {
    const write = `${method} ${path}`;
    if (method === 'GET' || !path.includes('/tables') || lost.has(write)) return undefined;
    lost.add(write);
    return 'drop-reply';
  });
  await table.publish();
  log.alter({ description: 'Second' });
  expect((await table.publish()).description).toBe('Second');
  log.alter({ description: undefined });
  expect((await table.publish()).description ?? '').toBe('');
  expect([lost.size, (await table.history()).length]).toEqual([3, 3]);
});
