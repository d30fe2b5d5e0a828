// The floor of `lone`: an event's calls through the same packages, with no logic and nothing stored. It takes the
// settings of `lakeline serve`.
import { S3 } from '@aws-sdk/client-s3';
import kafkajs from 'kafkajs';
import pg from 'pg';
import { Pool } from 'undici';

const ROUND_TRIPS = 4;
const CATALOG_CALLS = { delta: 3, lineage: 2 };

const { env } = process;
const kafka = new kafkajs.Kafka({ brokers: env.KAFKA_BROKERS.split(','), logLevel: kafkajs.logLevel.NOTHING });
const producer = kafka.producer({ idempotent: true, createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
const ledger = new pg.Pool({ connectionString: env.LAKELINE_LEDGER });
const s3 = new S3({ forcePathStyle: true, cacheMiddleware: true });
const catalog = new Pool(env.OPENMETADATA_URL);

async function ask(path) {
  const headers = { authorization: `Bearer ${env.OPENMETADATA_TOKEN}` };
  const { statusCode, body } = await catalog.request({ method: 'GET', path: `/api/v1${path}`, headers });
  if (statusCode !== 200) throw new Error(`${path} answered ${statusCode}`);
  return body.json();
}

async function apply(name, { Records: [record] = [], eventType }) {
  if (eventType === 'START') return;
  if (record) {
    const [Bucket, Key] = [record.s3.bucket.name, decodeURIComponent(record.s3.object.key)];
    await s3.listObjectsV2({ Bucket, Prefix: Key });
    await (await s3.getObject({ Bucket, Key })).Body.transformToString();
  }
  for (let trip = 0; trip < ROUND_TRIPS; trip++) await ledger.query('select $1::int', [trip]);
  for (let call = 0; call < CATALOG_CALLS[name]; call++) await ask(`/tables/${table.id}`);
}

async function consume(channel, onValues) {
  const topic = `${env.KAFKA_TOPIC_PREFIX}.${channel}`;
  const consumer = kafka.consumer({ groupId: topic, maxWaitTimeInMs: 1000 });
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  // Like Lakeline, it commits offsets once a second.
  const offsets = new Map();
  await consumer.run({
    autoCommit: false,
    async eachBatch({ batch }) {
      await onValues(batch.messages.map(({ value }) => value));
      offsets.set(batch.partition, { topic, partition: batch.partition, offset: `${Number(batch.lastOffset()) + 1}` });
    },
  });
  setInterval(() => {
    void consumer.commitOffsets([...offsets.values()]);
    offsets.clear();
  }, 1000);
}

function forward(values) {
  const topic = `${env.KAFKA_TOPIC_PREFIX}.${JSON.parse(values[0]).Records ? 'delta' : 'lineage'}`;
  return producer.send({ topic, acks: -1, messages: values.map((value) => ({ key: 'one', value })) });
}

const [table] = (await ask('/tables?limit=1')).data;
await producer.connect();
await consume('inbox', forward);
for (const name of Object.keys(CATALOG_CALLS))
  await consume(name, (values) => Promise.all(values.map((value) => apply(name, JSON.parse(value)))));
console.error(JSON.stringify({ msg: 'listening' }));
