import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { eventually, type Server } from '../support/lakeline.ts';
import { problemsAbout, realLake } from './real-lake.ts';

const OUTAGE_MS = 30_000;
// Each table gets its four commits in a row, so no later commit makes up for a lost event.
const TABLES = Array.from({ length: 50 }, (_, index) => `t${index}`);
const ROWS = [1, 2, 3, 4];

type RealLake = Awaited<ReturnType<typeof realLake>>;

async function write(lake: RealLake, tables: string[]): Promise<void> {
  for (const table of tables) {
    for (const rows of ROWS) await lake.deltaRs.append(lake.locationOf(table), rows, rows > 2 ? 'price' : undefined);
  }
}

async function expectNothingLost(lake: RealLake, server: Server): Promise<void> {
  await lake.untilCatalogued(...TABLES);
  for (const table of TABLES) {
    const history = async (kind: string) =>
      (await lake.catalog.person.get(`/tables/${lake.fqnOf(table)}/${kind}?startTs=100000000000&endTs=${Date.now()}`))
        .data;
    const totals = (await history('tableProfile')).map(({ rowCount }) => rowCount);
    expect(totals, table).toEqual([...new Set(totals)]);
    expect((await history('systemProfile')).map(({ rowsAffected }) => rowsAffected).sort(), table).toEqual(ROWS);
  }
  expect(await problemsAbout(server, lake.bucket)).toEqual([]);
}

it('loses nothing when the worker gets SIGKILL in the middle of 200 commits', async () => {
  const lake = await realLake('kafka');
  const worker = await lake.serve();
  await write(lake, TABLES.slice(0, 25));

  // It dies holding a lock, with a write on its way that the catalog then takes.
  let isKilled = false;
  lake.catalog.proxy.intercept(async ({ method }) => {
    if (method === 'GET' || isKilled) return undefined;
    isKilled = true;
    await worker.kill();
    return undefined;
  });
  await write(lake, TABLES.slice(25, 35));
  await eventually(() => expect(isKilled).toBe(true));
  const [successor] = await Promise.all([lake.serve(), write(lake, TABLES.slice(35))]);

  await expectNothingLost(lake, successor);
});

it('loses nothing when the catalog is down for 30 s in the middle of 200 commits', async () => {
  const lake = await realLake('webhook');
  const server = await lake.serve();
  await write(lake, TABLES.slice(0, 25));

  lake.catalog.proxy.down();
  await Promise.all([sleep(OUTAGE_MS), write(lake, TABLES.slice(25, 45))]);
  expect((await server.get('/health/readiness')).status).toBe(200);
  expect(await lake.entityOf('t44')).toBeUndefined();
  lake.catalog.proxy.up();
  await write(lake, TABLES.slice(45));

  await expectNothingLost(lake, server);
});
