import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import kafkajs from 'kafkajs';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { createBucket, createDatabase, notify, s3Client, stack } from './stack.ts';

async function putInNotifyingBucket(arn: string): Promise<string> {
  const bucket = await createBucket();
  await notify(bucket, arn);
  await s3Client().send(new PutObjectCommand({ Bucket: bucket, Key: 'hello', Body: 'x' }));
  return `${bucket}/hello`;
}

test('MinIO posts to the webhook port with the token', async () => {
  const { arn, port, token } = stack().minioWebhook;
  const requests: unknown[] = [];
  const server = createServer(async (request, response) => {
    requests.push([request.url, request.headers.authorization, JSON.parse(await text(request)).Key]);
    response.setHeader('connection', 'close').end();
  }).listen(port, '127.0.0.1');
  onTestFinished(() => void server.close());

  const key = await putInNotifyingBucket(arn);

  await expect.poll(() => requests, { timeout: 60_000 }).toContainEqual(['/s3', `Bearer ${token}`, key]);
});

test('MinIO writes to its Kafka topic', async () => {
  const { kafkaBrokers, minioKafkaTarget } = stack();
  const key = await putInNotifyingBucket(minioKafkaTarget.arn);

  const kafka = new kafkajs.Kafka({ brokers: kafkaBrokers.split(','), logLevel: kafkajs.logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: key, maxWaitTimeInMs: 100, retry: { retries: 10 } });
  onTestFinished(() => consumer.disconnect());
  const keys: string[] = [];
  await consumer.subscribe({ topic: minioKafkaTarget.topic, fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => void keys.push(String(message.key)) });

  await expect.poll(() => keys, { timeout: 60_000 }).toContain(key);
});

test('a new database is empty', async () => {
  const client = new pg.Client({ connectionString: await createDatabase() });
  await client.connect();
  onTestFinished(() => client.end());

  expect((await client.query("select 1 from pg_tables where schemaname = 'public'")).rows).toEqual([]);
});
