import kafkajs from 'kafkajs';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { startCollector } from '../../support/collector.ts';
import { sharedLake } from '../../support/lake.ts';
import { type Env, eventually, startServer, uniqueName } from '../../support/lakeline.ts';
import { scrape, seriesIn } from '../../support/metrics.ts';
import { commitNotification } from '../../support/minio-notification.ts';
import { kafkaClient } from '../real-lake.ts';
import { createDatabase, stack } from '../stack.ts';
import { promtool, queries, rules } from './promtool.ts';

const TOKEN = 'the-senders-secret';
const lake = await sharedLake();
const producer = kafkaClient().producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
await producer.connect();
afterAll(() => producer.disconnect());

/** Starts processes that share a ledger and topics. */
async function installation(shared: Env = {}) {
  const prefix = uniqueName('lakeline');
  const kafka = { KAFKA_BROKERS: stack().kafkaBrokers, KAFKA_TOPIC_PREFIX: prefix };
  const env = { ...lake.env, ...kafka, LAKELINE_LEDGER: await createDatabase(), LAKELINE_TOKEN: TOKEN, ...shared };
  async function start(name: 'gateway' | 'worker') {
    const LAKELINE_FUNCTIONS = name === 'gateway' ? 'none' : 'delta';
    const server = await startServer({ ...env, LAKELINE_FUNCTIONS, OTEL_SERVICE_NAME: name });
    onTestFinished(async () => void (await server.stop()));
    await eventually(async () => expect((await server.get('/health/readiness')).status).toBe(200));
    return server;
  }
  return { prefix, start };
}

it("continues a sender's trace through the gateway, Kafka, the worker and its calls to the catalog", async () => {
  const collector = await startCollector();
  // Within the test, only the flush at shutdown sends spans.
  const otel = { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, OTEL_BSP_SCHEDULE_DELAY: '3600000' };
  const { prefix, start } = await installation(otel);
  const [gateway, worker] = await Promise.all([start('gateway'), start('worker')]);
  const [posted, produced] = [lake.create().table, lake.create().table];
  const [httpTrace, kafkaTrace, parent] = ['a'.repeat(32), 'b'.repeat(32), 'c'.repeat(16)];

  await gateway.post('/s3', commitNotification(posted.location), { traceparent: `00-${httpTrace}-${parent}-01` });
  const value = JSON.stringify(commitNotification(produced.location));
  const headers = { traceparent: `00-${kafkaTrace}-${parent}-01` };
  await producer.send({ topic: `${prefix}.inbox`, messages: [{ key: 'minio', value, headers }] });
  await eventually(() => {
    const applied = worker.log().filter(({ msg }) => msg === 'applied');
    expect(applied.map(({ traceId }) => traceId).sort()).toEqual([httpTrace, kafkaTrace]);
  });
  expect(collector.spans).toEqual([]);
  await Promise.all([gateway.stop(), worker.stop()]);

  const callsIn = (trace: string) =>
    collector.spans.filter(({ traceId, name }) => traceId === trace && name.endsWith(' /tables')).map(collector.pathTo);
  const applying = ['worker: process delta', 'worker: GET /tables'];
  expect(callsIn(httpTrace)).toContainEqual([parent, 'gateway: POST /s3', 'gateway: publish delta', ...applying]);
  // Either process may read the inbox.
  expect(callsIn(kafkaTrace)).toContainEqual([parent, expect.stringMatching(/publish delta$/), ...applying]);
  const sent = Buffer.concat(collector.requests.map(({ body }) => body)).toString('latin1');
  for (const secret of [TOKEN, lake.catalog.botToken]) expect(sent).not.toContain(secret);
});

it('reports the lag with no worker, and with one that is stuck in an outage, and all that the dashboard names', async () => {
  const { start } = await installation();
  const LAG = 'lakeline_consumer_lag{function="delta"}';
  const WAITING = 'lakeline_events_waiting{function="delta"}';
  const gateway = await start('gateway');
  const { table } = lake.create();
  const notify = async (times: number) => {
    for (let sent = 0; sent < times; sent++) await gateway.post('/s3', commitNotification(table.location));
  };

  lake.catalog.proxy.down();
  onTestFinished(() => lake.catalog.proxy.up());
  await notify(3);
  await eventually(async () => expect(await scrape(gateway)).toMatchObject({ [LAG]: 3, lakeline_kafka_up: 1 }));
  const worker = await start('worker');
  await eventually(async () => expect((await scrape(worker))[WAITING]).toBe(1));
  await notify(4);
  await eventually(async () => expect(await scrape(worker)).toMatchObject({ [LAG]: 7, [WAITING]: 1 }));

  lake.catalog.proxy.up();
  await eventually(async () => expect(await scrape(worker)).toMatchObject({ [LAG]: 0, [WAITING]: 0 }));
  const lines = worker.log().filter((line) => line.function === 'delta');
  const settled = lines.filter(({ msg }) => msg === 'applied' || msg === 'coalesced').map(({ id }) => id);
  expect([settled.length, new Set(settled).size]).toEqual([7, 7]);
  expect(lines[0]).toMatchObject({ msg: 'waiting', id: settled[0], reason: expect.stringContaining('catalog') });

  const { text } = await worker.get('/metrics');
  promtool(['check', 'metrics'], text);
  const series = Object.keys(seriesIn(text));
  const named = [...queries, ...rules].flatMap(({ expr }) => [
    ...expr.matchAll(/\b((?:lakeline|process|nodejs)_\w+)(?:\{(.*?)\})?/g),
  ]);
  expect(named.length).toBeGreaterThan(25);
  for (const [, name, matchers = ''] of named) {
    const own = series.filter((one) => one.split('{')[0] === name);
    expect(own, name).not.toEqual([]);
    for (const [, label, pattern] of matchers.matchAll(/(\w+)=~?"(.*?)"/g)) {
      // Prometheus adds the namespace.
      if (label !== 'namespace') expect(own.join()).toMatch(new RegExp(`\\b${label}="(${pattern})"`));
    }
  }
});
