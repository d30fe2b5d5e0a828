import { expect, it } from 'vitest';
import { ownLake } from '../../support/lake.ts';
import { eventually, uniqueName } from '../../support/lakeline.ts';
import { Run } from '../../support/openlineage.ts';

it.each(['SIGTERM', 'SIGINT'] as const)('on %s, finishes the event under way and exits with 0', async (signal) => {
  const lake = await ownLake();
  const server = await lake.server();
  const { table } = lake.create();
  let stopping: ReturnType<typeof server.stop> | undefined;
  lake.catalog.proxy.intercept(async () => {
    lake.catalog.proxy.intercept();
    stopping = server.stop(signal);
    await eventually(() => expect(server.get('/health/readiness')).rejects.toThrow());
    return undefined;
  });

  expect((await table.notify()).status).toBe(202);
  expect(await stopping).toMatchObject({ code: 0, stdout: '' });
  expect(await table.history()).toHaveLength(1);
});

it('starts, and stops cleanly, while the catalog is down', async () => {
  const lake = await ownLake();
  lake.catalog.proxy.down();
  const server = await lake.server();
  expect((await lake.create().table.notify()).status).toBe(202);
  expect((await server.stop()).code).toBe(0);
});

it('finishes at start what an outage cut short, without being told again', async () => {
  const lake = await ownLake();
  const { table, log } = await lake.published();
  log.append(3);
  lake.catalog.proxy.down();
  await table.notify();
  await lake.stopServer();
  lake.catalog.proxy.up();
  await lake.server();
  await eventually(async () => expect((await table.entity()).extension.deltaRowCount).toBe(3));
});

it('answers while the catalog hangs, and applies the run after a kill', async () => {
  const lake = await ownLake();
  const [input, output] = [(await lake.published()).table, (await lake.published()).table];
  const server = await lake.server();
  const datasetOf = ({ location }: { location: string }) => ({
    namespace: lake.root,
    name: location.slice(lake.root.length + 1),
  });
  lake.catalog.proxy.intercept(() => new Promise(() => {}));
  const event = new Run(uniqueName()).event('COMPLETE', 1, {
    inputs: [datasetOf(input)],
    outputs: [datasetOf(output)],
  });

  expect((await server.postOnly('/api/v1/lineage', event)).status).toBe(200);
  await server.kill();
  await lake.stopServer();
  lake.catalog.proxy.intercept();
  await lake.server();

  await eventually(async () => expect(await lake.catalog.person.upstream(output.fqn)).toEqual([input.fqn]));
});

it('runs only the functions that LAKELINE_FUNCTIONS names', async () => {
  const lake = await ownLake();
  lake.env.LAKELINE_FUNCTIONS = 'delta';
  expect((await lake.create().table.publish()).deleted).toBe(false);
  expect((await (await lake.server()).post('/functions/sweep', { root: lake.root })).status).toBe(404);
});

it('exits with 2 for an unknown function, a bad port or one that is taken', async () => {
  const lake = await ownLake();
  const { port } = new URL(lake.catalog.proxy.url);
  for (const [env, cause] of [
    [{ PORT: '0', LAKELINE_FUNCTIONS: 'detla' }, 'detla'],
    [{ PORT: 'http' }, 'PORT'],
    [{ PORT: port }, port],
  ] as const) {
    expect(await lake.run(['serve'], env)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  }
});
