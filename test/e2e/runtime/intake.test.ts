import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { CloudEvent, HTTP } from 'cloudevents';
import { describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { sharedLake } from '../../support/lake.ts';
import { commitNotification } from '../../support/minio-notification.ts';

const lake = await sharedLake();
const server = await lake.server();

const captured = (file: string) => readFileSync(new URL(`../../fixtures/minio/${file}`, import.meta.url), 'utf8');
const CAPTURED = Object.entries<Json>(JSON.parse(captured('expected.json')));

const cloudEvent = (data: object, type = 'io.lakeline.delta.log.changed') =>
  new CloudEvent({ type, source: '/test', data });

type Request = { headers?: object; body: unknown };

describe('a commit reaches the catalog', () => {
  it.each<[string, string, (location: string) => Request]>([
    ['a binary CloudEvent', '/', (location) => HTTP.binary(cloudEvent({ location }))],
    ['a structured CloudEvent', '/', (location) => HTTP.structured(cloudEvent({ location }))],
    [
      'a notification in a KafkaSource’s CloudEvent',
      '/',
      (location) => HTTP.binary(cloudEvent(commitNotification(location), 'dev.knative.kafka.event')),
    ],
    [
      'a notification in a CloudEvent, at /s3',
      '/s3',
      (location) => HTTP.structured(cloudEvent(commitNotification(location), 'any.type')),
    ],
    [
      'a notification from AWS',
      '/s3',
      (location) => ({ body: { Records: commitNotification(location, 0, 'ObjectCreated:Put').Records } }),
    ],
    [
      'a gzipped notification',
      '/s3',
      (location) => ({
        headers: { 'content-encoding': 'gzip' },
        body: gzipSync(JSON.stringify(commitNotification(location))),
      }),
    ],
  ])('as %s', async (_, path, requestFor) => {
    const { table } = lake.create();
    const { body, headers } = requestFor(table.location);
    expect(await server.post(path, body, { ...headers })).toMatchObject({ status: 202, text: '' });
    expect((await table.entity()).locationPath).toBe(table.location);
  });

  it('as a batch of CloudEvents', async () => {
    const tables = [lake.create().table, lake.create().table];
    const batch = [...tables, ...tables].map(({ location }) =>
      cloudEvent({ location }).cloneWith({ id: randomUUID() }),
    );
    const reply = await server.post('/', batch, { 'content-type': 'application/cloudevents-batch+json' });
    expect(reply).toMatchObject({ status: 202, text: '' });
    for (const table of tables) expect(await table.history()).toHaveLength(1);
  });

  it('by a manual call, which answers with the changes', async () => {
    const { table } = lake.create();
    const reply = await server.post('/functions/delta', { location: `${table.location.replace('s3:', 's3a:')}/` });
    expect(reply.json()).toMatchObject({ location: table.location, version: 0, failures: [] });
    expect(reply.json().changes).toContainEqual(expect.objectContaining({ action: 'create', name: table.fqn }));
  });
});

describe('bodies that MinIO sent', () => {
  const inOurBucket = (file: string, bucket: string) =>
    captured(file).replace(`"name":"${bucket}"`, `"name":"${lake.bucket}"`);
  const isCommit = ({ event, commitVersion }: Json) => commitVersion !== null && /Created:(Put|Copy)$/.test(event);

  it.each(CAPTURED.filter(([file]) => file.startsWith('key-')))('%s names its table', async (file, expected) => {
    const { table } = lake.create({}, lake.at(expected.tableRoot));
    expect((await server.post('/s3', inOurBucket(file, expected.bucket))).status).toBe(202);
    expect((await table.entity()).locationPath).toBe(`${lake.root}/${expected.tableRoot}`);
  });

  it.each(CAPTURED.filter(([, body]) => !isCommit(body) && !(body.tableRoot && body.event.includes('Removed'))))(
    '%s is no commit, and costs no call',
    async (file, { bucket }) => {
      lake.catalog.proxy.clear();
      expect(await server.post('/s3', inOurBucket(file, bucket))).toMatchObject({ status: 204, text: '' });
      expect(lake.catalog.proxy.calls).toEqual([]);
    },
  );
});

it('counts applied events in its metrics', async () => {
  await lake.published();
  expect((await server.get('/metrics')).text).toMatch(/^lakeline_events_total\{.*"delta".*"applied"\} [1-9]/m);
});
