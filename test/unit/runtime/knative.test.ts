// One process is the gateway and every function. The test is the Broker between them.
import { text } from 'node:stream/consumers';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { DBT_ARTIFACTS_CHANGED } from '../../../events/dbt.ts';
import { GOVERNANCE_DECLARED } from '../../../events/governance.ts';
import { OPENLINEAGE_RECEIVED } from '../../../events/openlineage.ts';
import { RECONCILE_REQUESTED, SWEEP_REQUESTED } from '../../../events/requests.ts';
import { DELTA_LOG_CHANGED } from '../../../events/s3.ts';
import { lineage } from '../../../functions/lineage/index.ts';
import { openSink } from '../../../runtime/knative/sink.ts';
import { openStorage } from '../../../shared/storage/storage.ts';
import { DeltaLog } from '../../support/delta-log.ts';
import { bearer, cloudEvent, gateway, listening, STRUCTURED } from '../../support/gateway.ts';
import { eventually } from '../../support/lakeline.ts';
import { hiveTable, Run } from '../../support/openlineage.ts';
import { S3StandIn } from '../../support/s3-stand-in.ts';

const env = { LAKELINE_TOKEN: 'root', LAKELINE_ALLOW_ANONYMOUS: 'deliveries' };
const ROOT = bearer('root');
const ORDERS = 'hive.default.sales.orders';
const RUN = new Run('load').event('COMPLETE', 1, { outputs: [hiveTable('sales.orders')] });
const GIVEN_UP = { 'ce-knativeerrordest': 'http://function', 'ce-knativeerrorcode': '503' };

afterEach(() => void vi.useRealTimers().unstubAllEnvs());

async function behindBroker(options: Parameters<typeof gateway>[1] = {}) {
  const broker = { status: 202, records: [] as { headers: Record<string, string>; body: string }[] };
  const url = await listening(async (request, response) => {
    const own = Object.entries(request.headers).filter(([name]) => /^(ce-|content-type)/.test(name));
    broker.records.push({ headers: Object.fromEntries(own) as Record<string, string>, body: await text(request) });
    response.writeHead(broker.status).end();
  });
  const queue = openSink(env, url);
  onTestFinished(() => queue.close());
  const site = await gateway({}, { env, mode: { name: 'knative', queue }, ...options });
  async function published(event: object = RUN) {
    expect((await site.post('/api/v1/lineage', event, ROOT)).status).toBe(200);
    return broker.records.at(-1) as (typeof broker.records)[number];
  }
  return { ...site, broker, published };
}

it('applies what the gateway has signed, however Knative spells its time', async () => {
  const site = await behindBroker();
  const { headers, body } = await site.published();
  const time = headers['ce-time']?.replace('Z', '000+00:00');
  expect((await site.post('/', body, { ...headers, 'ce-time': time })).status).toBe(204);
  expect(await site.person.table(ORDERS)).toBeDefined();
  expect(await site.backlog()).toEqual({});
});

it('lets a caller without a token read nothing and state nothing', async () => {
  const site = await behindBroker();
  const { headers, body } = await site.published();
  const stating = [
    cloudEvent(OPENLINEAGE_RECEIVED, RUN),
    cloudEvent('dev.knative.kafka.event', RUN),
    cloudEvent(GOVERNANCE_DECLARED, { tables: [] }),
    cloudEvent(RECONCILE_REQUESTED, { reassert: true }),
    cloudEvent(DBT_ARTIFACTS_CHANGED, { location: 's3://mine/dbt', service: 'hive' }),
    cloudEvent('io.lakeline.bootstrap.requested'),
    cloudEvent('dev.knative.sources.ping', { function: 'lineage', data: RUN }),
    'no event',
  ];
  const replies = [
    await site.post('/', body.replace('sales.orders', 'sales.forged'), headers),
    await site.post('/', body, { ...headers, 'ce-time': '2062-01-01T00:00:00Z' }),
    ...(await Promise.all(stating.map((event) => site.post('/', event, STRUCTURED)))),
    ...(await Promise.all(['/problems', '/dead-letters', '/metrics', '/openapi.json'].map((path) => site.get(path)))),
    ...(await Promise.all(['/functions/reconcile', '/api/v1/lineage', '/doctor'].map((path) => site.post(path, RUN)))),
  ];
  expect(replies.map(({ status }) => status)).toEqual(replies.map(() => 401));
  expect([site.writes, await site.letters(), site.broker.records.length]).toEqual([[], [], 1]);
  const ping = cloudEvent('dev.knative.sources.ping', { function: 'reconcile' });
  expect((await site.post('/', ping, STRUCTURED)).status).toBe(204);
});

it('keeps an unsigned event that was queued, and applies it only when a person names it', async () => {
  const site = await behindBroker();
  const { headers, body } = await site.published();
  const { 'ce-lakelinesignature': _, ...unsigned } = headers;
  expect((await site.post('/', body, { ...unsigned, 'ce-knativekafkaoffset': '7' })).status).toBe(204);
  for (const path of ['/functions/reconcile', '/dead-letters/replay']) await site.post(path, {}, ROOT);
  expect(site.writes).toEqual([]);

  const ids = (await site.letters()).map(({ id }) => id);
  expect((await site.post('/dead-letters/replay', { ids }, ROOT)).json.replayed).toBe(1);
  expect(await site.person.table(ORDERS)).toBeDefined();
});

it.each([
  [
    '{"error":"The catalog refuses our token (401). Check OPENMETADATA_TOKEN"}',
    'refuses our token (401). Check OPENMETADATA_TOKEN',
  ],
  ['{"error":"It says \\"no\\" and is cut at \\u00', 'It says "no" and is cut at'],
  ['upstream connect error', 'upstream connect error'],
])('names the cause in the answer %s', async (answer, cause) => {
  const site = await behindBroker();
  const { headers, body } = await site.published();
  await site.post('/', body, { ...headers, ...GIVEN_UP, 'ce-knativeerrordata': btoa(answer) });
  expect((await site.letters()).map(({ reason }) => reason.slice(-cause.length))).toEqual([cause]);
});

it.each([400, 413, 431])('applies an event that the Broker refuses with %i', async (status) => {
  const site = await behindBroker();
  site.broker.status = status;
  await site.published();
  await eventually(async () => expect(await site.backlog()).toEqual({}));
  expect(await site.person.table(ORDERS)).toBeDefined();
});

it('applies what a new Trigger missed, and stops keeping copies once it delivers', async () => {
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  const site = await behindBroker();
  await site.published();
  await eventually(async () => expect(await site.backlog()).toEqual({ lineage: 1 }));
  vi.advanceTimersByTime(60_000);
  site.drain();
  await eventually(async () => expect(await site.person.table(ORDERS)).toBeDefined());

  const { headers, body } = await site.published();
  await site.post('/', body, headers);
  await site.published();
  await eventually(async () => expect(await site.backlog()).toEqual({}));
});

it('parks an event for a function that is switched off', async () => {
  const site = await behindBroker({ switchedOff: [lineage] });
  await site.published();
  expect(site.broker.records).toEqual([]);
  expect(await site.problems()).toMatchObject([{ message: expect.stringContaining('lineage is switched off') }]);
});

async function withOrdersOnS3() {
  const s3 = await S3StandIn.start();
  onTestFinished(() => s3.close());
  for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value);
  const site = await behindBroker({ storage: openStorage({ endpoint: s3.env.AWS_ENDPOINT_URL }) });
  return { site, log: new DeltaLog(`${s3.root}/lake/sales.db/orders`) };
}

it('believes what a sweep saw in the catalog only with its signature', async () => {
  const { site } = await withOrdersOnS3();
  await site.post('/', cloudEvent(SWEEP_REQUESTED, { root: 's3://lake' }), STRUCTURED);
  const { headers, body } = site.broker.records.at(-1) as (typeof site.broker.records)[number];
  expect(JSON.parse(body)).toMatchObject({ listed: { unrecorded: true } });

  const { 'ce-lakelinesignature': _, ...unsigned } = headers;
  expect((await site.post('/', body, unsigned)).status).toBe(401);
  expect(await site.person.table(ORDERS)).toBeUndefined();
  expect((await site.post('/', body, headers)).status).toBe(204);
  expect(await site.person.table(ORDERS)).toBeDefined();
});

it('reads a log once for 300 queued hints, and once more in case a clock was wrong', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { site, log } = await withOrdersOnS3();
  const hint = cloudEvent(
    DELTA_LOG_CHANGED,
    { location: 's3://lake/sales.db/orders' },
    { time: new Date(Date.now() - 1).toISOString() },
  );
  const applied = () => site.logged.filter((line) => line.includes('"msg":"applied"')).length;

  for (let count = 0; count < 300; count++) await site.post('/', hint, STRUCTURED);
  expect(applied()).toBe(1);

  log.append(3);
  await site.post('/', hint, STRUCTURED);
  vi.setSystemTime(Date.now() + 60_000);
  site.drain();
  await eventually(async () => expect(await site.backlog()).toEqual({}));
  expect([applied(), (await site.person.table(ORDERS)).extension.deltaRowCount]).toEqual([2, 3]);
});
