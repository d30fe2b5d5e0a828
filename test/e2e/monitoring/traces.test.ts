import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pino } from 'pino';
import { expect, it, onTestFinished } from 'vitest';
import { Delivery } from '../../../runtime/delivery/delivery.ts';
import { openSink } from '../../../runtime/knative/sink.ts';
import { openTracing } from '../../../runtime/monitoring/tracing.ts';
import { startCollector } from '../../support/collector.ts';
import { sharedLake } from '../../support/lake.ts';
import { startServer } from '../../support/lakeline.ts';
import { commitNotification } from '../../support/minio-notification.ts';
import { openHost } from '../../unit/monitoring/host.ts';

const lake = await sharedLake();
const [TRACE, OTHER, PARENT] = ['a'.repeat(32), 'b'.repeat(32), 'c'.repeat(16)];
const traceparent = (trace: string, flags = '01') => `00-${trace}-${PARENT}-${flags}`;
const silent = pino({ level: 'silent' });

it("follows an event's own trace before its request's, and the standard settings", async () => {
  const collector = await startCollector();
  const server = await startServer({
    ...lake.env,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/own/path`,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-key=collectors-secret',
    OTEL_TRACES_SAMPLER: 'parentbased_always_off',
  });
  onTestFinished(async () => void (await server.stop()));
  const send = (id: string, own: string, headers = {}) => {
    const data = commitNotification(lake.create().table.location);
    const event = { specversion: '1.0', source: '/test', type: 's3', id, traceparent: own, data };
    return server.post('/?key=querys-secret', event, { 'content-type': 'application/cloudevents+json', ...headers });
  };
  await send('traced', traceparent(TRACE), { traceparent: traceparent(OTHER) });
  await send('unsampled', traceparent('d'.repeat(32), '00'));
  expect((await send('malformed', 'no trace at all')).status).toBe(202);
  await server.stop();

  const processed = collector.spans.filter(({ name }) => name.startsWith('process '));
  expect(processed).toMatchObject([
    { traceId: TRACE, parentId: PARENT, linkedTraces: [OTHER], attributes: { 'lakeline.outcome': 'applied' } },
  ]);
  expect(collector.spans.map(collector.pathTo)).toEqual(
    expect.arrayContaining([
      [PARENT, 'lakeline: POST /'],
      [PARENT, 'lakeline: process delta', 'lakeline: GET /tables'],
    ]),
  );
  const lines = server.log().filter(({ originId }) => originId);
  expect(lines.map(({ originId }) => originId)).toEqual(['traced', 'unsampled', 'malformed']);
  expect(lines[0]).toMatchObject({
    msg: 'applied',
    id: processed[0]?.attributes['cloudevents.event_id'],
    traceId: TRACE,
  });
  expect(collector.requests[0]).toMatchObject({ path: '/own/path', headers: { 'x-key': 'collectors-secret' } });
  expect(server.stderr() + collector.requests.map(({ body }) => body).join()).not.toContain('-secret');
});

it("hands the trace to Knative's Broker", async () => {
  const collector = await startCollector();
  const received: IncomingHttpHeaders[] = [];
  const broker = createServer(({ headers }, response) => response.writeHead(202).end(void received.push(headers)));
  await once(broker.listen(0, '127.0.0.1'), 'listening');
  const queue = openSink({}, `http://127.0.0.1:${(broker.address() as AddressInfo).port}`);
  onTestFinished(() => queue.close().then(() => void broker.close()));
  const tracing = await openTracing({ OTEL_EXPORTER_OTLP_ENDPOINT: collector.url }, silent);
  const delivery = new Delivery({ ...(await openHost()).host, tracing, mode: { name: 'knative', queue } });

  const extensions = { traceparent: traceparent(TRACE), tracestate: 'vendor=1' };
  const data = commitNotification('s3://lake/t');
  await delivery.submit(delivery.jobsFor({ id: '1', source: '/test', type: 's3', extensions, data }));
  await tracing?.close();

  expect(collector.spans).toMatchObject([{ name: 'publish delta', traceId: TRACE, parentId: PARENT }]);
  const next = `00-${TRACE}-${collector.spans[0]?.id}-01`;
  expect(received).toMatchObject([{ 'ce-traceparent': next, traceparent: next, 'ce-tracestate': 'vendor=1' }]);
});

it('is off without an endpoint or when a setting says so, and names a malformed endpoint', async () => {
  const endpoint = { OTEL_EXPORTER_OTLP_ENDPOINT: (await startCollector()).url };
  for (const env of [
    { OTEL_SERVICE_NAME: 'lakeline' },
    { ...endpoint, OTEL_SDK_DISABLED: 'TRUE' },
    { ...endpoint, OTEL_TRACES_EXPORTER: 'none' },
    { ...endpoint, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' },
  ]) {
    expect(await openTracing(env, silent)).toBeUndefined();
  }
  await expect(openTracing({ OTEL_EXPORTER_OTLP_ENDPOINT: 'no url' }, silent)).rejects.toThrow('ENDPOINT must be');
});
