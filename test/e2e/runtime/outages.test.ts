import { afterEach, expect, it } from 'vitest';
import { sharedLake } from '../../support/lake.ts';

const lake = await sharedLake();
const { proxy } = lake.catalog;

function mend(): void {
  proxy.up();
  proxy.intercept();
}
afterEach(mend);

it.each([
  ['is down', () => proxy.down()],
  ['answers 503', () => proxy.intercept(() => 503)],
  ['answers 429', () => proxy.intercept(() => 429)],
  ['refuses our token', () => proxy.intercept(() => 401)],
])('answers 503, parks nothing and stays ready while the catalog %s', async (_, breakIt) => {
  const { table, log } = await lake.published();
  const server = await lake.server();
  log.append(3);
  breakIt();
  const reply = await table.notify();
  expect([reply.status, reply.headers.has('retry-after')]).toEqual([503, true]);
  expect(await table.deadLetters()).toEqual([]);
  for (const probe of ['liveness', 'readiness']) expect((await server.get(`/health/${probe}`)).status).toBe(200);

  mend();
  expect((await table.publish()).extension.deltaRowCount).toBe(3);
  expect(await table.history()).toMatchObject([{ rowCount: 0 }, { rowCount: 3 }]);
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
