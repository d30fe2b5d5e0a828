import { PutObjectCommand } from '@aws-sdk/client-s3';
import kafkajs from 'kafkajs';
import { expect, it, onTestFinished } from 'vitest';
import { commitName } from '../support/delta-log.ts';
import { eventually } from '../support/lakeline.ts';
import { commitNotification } from '../support/minio-notification.ts';
import { deltaEvents, kafkaClient, problemsAbout, realLake } from './real-lake.ts';
import { s3Client } from './stack.ts';

it.each([
  ['MinIO’s webhook, directly', 'webhook', { KAFKA_BROKERS: undefined }],
  ['MinIO’s webhook and Kafka', 'webhook', {}],
  ['MinIO’s own Kafka target', 'kafka', {}],
] as const)('the life of a delta-rs table reaches the catalog through %s', async (_, target, settings) => {
  const lake = await realLake(target);
  const server = await lake.serve(settings);
  const location = lake.locationOf('orders');

  await lake.deltaRs.append(location, 3);
  await lake.untilCatalogued('orders');
  await lake.deltaRs.append(location, 4, 'price');
  await lake.untilCatalogued('orders');
  await lake.deltaRs.cleanLog(location);
  await lake.deltaRs.append(location, 5, 'price');
  await lake.untilCatalogued('orders');
  expect(await lake.entityOf('orders')).toMatchObject({ deleted: false, extension: { deltaRowCount: 12 } });
  expect(lake.catalog.proxy.writes().filter(({ method }) => method === 'DELETE')).toEqual([]);

  await lake.drop('orders');
  await eventually(async () => expect((await lake.entityOf('orders')).deleted).toBe(true));
  await eventually(async () => expect(await problemsAbout(server, lake.bucket)).toEqual([]));
  expect((await server.stop()).code).toBe(0);
});

it('looks at a table once for a batch of its commits', async () => {
  const lake = await realLake('webhook');
  const gateway = await lake.serve({ LAKELINE_FUNCTIONS: 'none' });
  for (let commit = 0; commit < 20; commit++) await lake.deltaRs.append(lake.locationOf('orders'), 1);
  await eventually(async () => expect(await recordsIn(`${lake.prefix}.delta`)).toBe(20));
  await gateway.stop();
  expect(lake.catalog.proxy.calls).toEqual([]);

  const worker = await lake.serve();
  await lake.untilCatalogued('orders');
  await eventually(async () =>
    expect([await deltaEvents(worker, 'applied'), await deltaEvents(worker, 'coalesced')]).toEqual([1, 19]),
  );
});

it('parks poison, copies it to the dead-letter topic, and goes on behind it', async () => {
  const lake = await realLake('webhook');
  const server = await lake.serve({ KAFKA_TOPIC_PARTITIONS: '1' });
  const producer = kafkaClient().producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  const Key = `sales.db/broken/_delta_log/${commitName(0)}`;

  await producer.send({ topic: `${lake.prefix}.delta`, messages: [{ value: 'not json' }] });
  await s3Client().send(new PutObjectCommand({ Bucket: lake.bucket, Key, Body: 'not a commit\n' }));
  await lake.deltaRs.append(lake.locationOf('orders'), 3);
  await lake.untilCatalogued('orders');

  const copies: string[] = [];
  const consumer = kafkaClient().consumer({ groupId: `${lake.prefix}-reader`, maxWaitTimeInMs: 100 });
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic: `${lake.prefix}.dead-letters`, fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ message }) => void copies.push(String(message.headers?.ce_deadletterreason)),
  });
  const reasons = [expect.stringContaining('JSON'), expect.stringContaining(commitName(0))];
  await eventually(() => expect(copies).toEqual(reasons));
  expect((await server.get('/dead-letters')).json().map(({ reason }) => reason)).toEqual(reasons);
});

it('takes a raw notification from its inbox topic', async () => {
  const lake = await realLake('kafka');
  await lake.deltaRs.append(lake.locationOf('orders'), 3);
  await lake.serve({ KAFKA_SOURCE_TOPICS: undefined });
  const producer = kafkaClient().producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  await producer.connect();
  onTestFinished(() => producer.disconnect());
  const value = JSON.stringify(commitNotification(lake.locationOf('orders')));
  await producer.send({ topic: `${lake.prefix}.inbox`, messages: [{ value }] });
  await lake.untilCatalogued('orders');
});

async function recordsIn(topic: string): Promise<number> {
  const admin = kafkaClient().admin();
  await admin.connect();
  const offsets = await admin.fetchTopicOffsets(topic).finally(() => admin.disconnect());
  return offsets.reduce((sum, { high }) => sum + Number(high), 0);
}
