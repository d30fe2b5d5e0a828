import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { invoke } from '../../../runtime/invocation/invoke.ts';
import { forDryRun } from '../../../runtime/invocation/services.ts';
import { configSchema } from '../../../shared/config/schema.ts';
import { consumerOf } from '../../support/consumers.ts';
import { DeltaLog, field } from '../../support/delta-log.ts';
import { inProcess, type WorkerOptions } from '../../support/in-process.ts';
import { startSink } from '../../support/sink.ts';
import { tempFolder } from '../../support/temp.ts';
import { crashingAt, silentHooks } from '../engine/crashing.ts';

const FQN = 'hive.default.sales.orders';

/** A table whose `name` feeds a report, in a catalog that a worker without sinks has filled. */
async function lakeWith(noticesFor: (url: string) => object) {
  const sink = await startSink();
  onTestFinished(sink.close);
  const log = new DeltaLog(tempFolder());
  const locations = [{ location: log.folder, table: FQN }];
  const world = inProcess({ locations, notices: noticesFor(sink.url) });
  const data = { location: `file://${log.folder}` };
  const silent = { config: configSchema.parse({ locations }) };
  await world.worker(silent).run('delta', data, true);
  const report = await consumerOf(world.person, FQN, ['name']);
  /** One try. */
  const apply = (options?: WorkerOptions) => {
    const { services, jobFor } = world.worker(options);
    return invoke(services, jobFor('delta', data, true), silentHooks);
  };
  const reconcile = (options?: WorkerOptions) => {
    const { services, jobFor } = world.worker(options);
    return invoke(services, jobFor('reconcile', {}), silentHooks);
  };
  const versions = () => sink.taken.map((posted) => posted.data.dataset.facets.version.datasetVersion);
  return { ...world, sink, log, data, silent, report, apply, reconcile, versions };
}

const both = (url: string) => ({ impact: { url: `${url}/impact` }, lifecycle: { url: `${url}/lifecycle` } });

it('sends each notice under one id, with the impact as it stood, wherever a worker dies', async () => {
  let point = 0;
  for (let crashed = true; crashed; point++) {
    const { sink, log, apply, reconcile, report, problems } = await lakeWith(both);
    log.alter({ fields: [field('id')] });
    const dying = crashingAt(point);
    await apply(dying).catch(() => {});
    await reconcile(dying).catch(() => {});
    crashed = dying.crashed();
    await apply();
    await reconcile();
    const byId = new Map(sink.taken.map((posted) => [posted.headers['ce-id'], posted]));
    expect([...byId.values()].map(({ path }) => path).sort(), `${point}`).toEqual(['/impact', '/lifecycle']);
    expect(sink.taken.find(({ path }) => path === '/impact')?.data.changes).toMatchObject([
      { change: 'drop', column: 'name', downstream: [{ fqn: report, certain: true, columns: [{ name: 'name' }] }] },
    ]);
    expect(await problems()).toEqual([]);
  }
  expect(point).toBeGreaterThan(10);
});

it('applies commits while the sink hangs or fails, lists that, and then sends all in order', async () => {
  const { sink, log, apply, reconcile, versions, problems, person } = await lakeWith((url) => ({ lifecycle: { url } }));
  let release = (_status: number) => {};
  const held = new Promise<number>((resolve) => {
    release = resolve;
  });
  sink.answer = () => held;
  for (let commit = 0; commit < 3; commit++) {
    log.append();
    await apply();
  }
  expect((await person.table(FQN)).extension.deltaVersion).toBe(3);
  release(503);
  await reconcile();
  expect(await problems()).toMatchObject([{ cause: 'waiting', message: expect.stringContaining('answered 503') }]);
  sink.answer = () => 200;
  await reconcile();
  expect([versions(), await problems()]).toEqual([['1', '2', '3'], []]);
});

it('sets a refused notice aside as a problem, tries it again, and gives it up after a week', async () => {
  const { sink, log, apply, reconcile, versions, problems } = await lakeWith((url) => ({ lifecycle: { url } }));
  const refused = new Set(['1', '2']);
  sink.answer = ({ data }) => (refused.has(data.dataset.facets.version.datasetVersion) ? 422 : 201);
  for (let commit = 0; commit < 3; commit++) {
    log.append();
    await apply();
  }
  await reconcile();
  const problem = { cause: 'refused', message: expect.stringContaining(`about ${FQN} was refused`) };
  expect([versions(), await problems()]).toMatchObject([['3'], [problem, problem]]);
  refused.delete('2');
  await reconcile();
  expect([versions(), await problems()]).toMatchObject([['3', '2'], [problem]]);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 8 * 24 * 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  await reconcile();
  expect([versions(), await problems()]).toEqual([['3', '2'], []]);
});

it('waits for a token file, follows it, and repeats neither the token nor the path', async () => {
  const tokenFile = join(tempFolder(), 'token');
  const lake = await lakeWith((url) => ({ lifecycle: { url: `${url}/hooks/s3cret`, tokenFile } }));
  const { sink, problems, reconcile } = lake;
  lake.log.append();
  await lake.apply();
  await reconcile();
  expect([sink.seen, await problems()]).toMatchObject([[], [{ message: expect.stringContaining('holds no token') }]]);
  sink.answer = ({ headers }) => (headers.authorization === 'Bearer s3cret-new' ? 200 : 401);
  writeFileSync(tokenFile, 's3cret-old');
  await reconcile();
  expect(JSON.stringify(await problems())).toContain('answered 401');
  expect(JSON.stringify(await problems())).not.toContain('s3cret');
  writeFileSync(tokenFile, '\uFEFFs3cret-new\r\n');
  await reconcile();
  expect(lake.versions()).toEqual(['1']);
});

it('still writes and warns when the catalog hides what lies further down', async () => {
  const { sink, log, apply, reconcile, report, person } = await lakeWith((url) => ({ impact: { url } }));
  const { id } = await person.table(report);
  log.alter({ fields: [field('id')] });
  await apply({
    transport: (real) => ({
      ...real,
      send: async (call) => (call.path.includes(id) ? { status: 403, body: '{"message":"No"}' } : real.send(call)),
    }),
  });
  await reconcile();
  expect(sink.taken).toMatchObject([
    { data: { changes: [{ downstream: [{ fqn: report }] }], gaps: [expect.stringContaining('403')] } },
  ]);
});

it('sends nothing for a dry run', async () => {
  const { sink, log, data, worker, reconcile } = await lakeWith(both);
  log.alter({ fields: [field('id')] });
  const dry = worker(forDryRun(worker().services));
  expect((await dry.run('delta', data, true)).changes).not.toEqual([]);
  await dry.run('reconcile');
  await reconcile();
  expect(sink.seen).toEqual([]);
});

it('reads no owners or further lineage, and stores no notice, without a sink', async () => {
  const { log, apply, silent, report, person } = await lakeWith(both);
  const { id } = await person.table(report);
  const traffic: string[] = [];
  log.alter({ fields: [field('id')] });
  await apply({
    ...silent,
    transport: (real) => ({ ...real, send: (call) => real.send(call).finally(() => traffic.push(call.path)) }),
    store: (real) =>
      new Proxy(real, {
        get: (_real, method: 'read') =>
          real[method] &&
          ((...query: Parameters<typeof real.read>) => {
            traffic.push(JSON.stringify(query));
            return real[method](...query);
          }),
      }),
  });
  expect(traffic.some((line) => line.includes('"plans"'))).toBe(true);
  expect(traffic.filter((line) => /notices|fields=owners/.test(line) || line.includes(`table/${id}?`))).toEqual([]);
});

it('refuses a sink with a password in its URL, or a token in place of a name', () => {
  const url = 'http://127.0.0.1/';
  for (const impact of [{ url: 'http://me:pw@127.0.0.1/' }, { url: 'kafka://x' }, { url, tokenEnv: 'eyJhb.x' }])
    expect(configSchema.safeParse({ notices: { impact } }).success).toBe(false);
});
