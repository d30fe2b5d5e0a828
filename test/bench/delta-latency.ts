// Times the way from MinIO's notification to the catalog: delta-rs, MinIO, Kafka, and a ledger in PostgreSQL.
//   npx tsx test/bench/delta-latency.ts [--tables 100] [--target kafka|webhook] [--rate 5]
// The catalog is the one at OPENMETADATA_URL, or else the sandbox. Tables are left behind in it.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { S3 } from '@aws-sdk/client-s3';
import kafkajs from 'kafkajs';
import { factsIn, startDeltaRs } from '../stack/delta-rs.ts';
import { freePort, startKafka, startMinio, startPostgres } from '../stack/servers.ts';
import { openTestCatalog } from '../support/catalog.ts';
import { eventually, type Server, settingsFor, startServer, uniqueName } from '../support/lakeline.ts';

const MAX_P95_MS = 1000;
const MINIO_TOPIC = 'minio-events';

const { values: flags } = parseArgs({
  options: {
    tables: { type: 'string', default: '100' },
    target: { type: 'string', default: 'kafka' },
    rate: { type: 'string', default: '5' },
  },
});
const tables = Array.from({ length: Number(flags.tables) }, (_, index) => `t${index}`);
assert(tables.length > 0 && Number(flags.rate) > 0, '--tables and --rate take a positive number');
assert(['kafka', 'webhook'].includes(flags.target), '--target takes kafka or webhook');

const [bucket, hive, port] = [uniqueName('bench'), uniqueName('hive'), await freePort()];
const locationOf = (table: string) => `s3://${bucket}/sales.db/${table}`;
const fqnOf = (table: string) => `${hive}.default.sales.${table}`;

// Each server ends with this process, should it fail before they are stopped.
const [kafka, postgres, catalog] = await Promise.all([startKafka(), startPostgres(), openTestCatalog()]);
const client = new kafkajs.Kafka({ brokers: [kafka.brokers], logLevel: kafkajs.logLevel.NOTHING });
await createMinioTopic();
const minio = await startMinio({
  env: {
    MINIO_NOTIFY_KAFKA_ENABLE_BENCH: 'on',
    MINIO_NOTIFY_KAFKA_BROKERS_BENCH: kafka.brokers,
    MINIO_NOTIFY_KAFKA_TOPIC_BENCH: MINIO_TOPIC,
    MINIO_NOTIFY_WEBHOOK_ENABLE_BENCH: 'on',
    MINIO_NOTIFY_WEBHOOK_ENDPOINT_BENCH: `http://127.0.0.1:${port}/s3`,
  },
});
const s3Env = {
  AWS_ENDPOINT_URL: minio.endpoint,
  AWS_ACCESS_KEY_ID: minio.accessKey,
  AWS_SECRET_ACCESS_KEY: minio.secretKey,
  AWS_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
};
process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
const s3 = new S3({
  endpoint: minio.endpoint,
  region: s3Env.AWS_REGION,
  forcePathStyle: true,
  credentials: { accessKeyId: minio.accessKey, secretAccessKey: minio.secretKey },
});
const deltaRs = await startDeltaRs(s3Env);
const server = await startServer({
  ...settingsFor(catalog, { services: { hive } }),
  ...s3Env,
  PORT: String(port),
  LAKELINE_LEDGER: postgres.url,
  KAFKA_BROKERS: kafka.brokers,
  KAFKA_SOURCE_TOPICS: MINIO_TOPIC,
});

try {
  await createNotifyingBucket();
  await eventually(async () => assert.equal((await server.get('/health/readiness')).status, 200));
  console.table({ 'first sight': await measure(0), 'later commit': await measure(1) });
  console.log(`All ${tables.length} tables in the catalog agree with delta-rs after each round.`);
} finally {
  deltaRs.close();
  s3.destroy();
  await server.stop();
  await Promise.all([catalog.close(), minio.stop(), kafka.stop(), postgres.stop()]);
}

/** Gives each table one commit, on a schedule that does not wait for Lakeline. */
async function measure(version: number): Promise<object> {
  catalog.proxy.clear();
  const start = Date.now();
  for (const [index, table] of tables.entries()) {
    await sleep(Math.max(0, start + (index * 1000) / Number(flags.rate) - Date.now()));
    await deltaRs.append(locationOf(table), index + 1);
  }
  const commitsPerSecond = tables.length / ((Date.now() - start) / 1000);
  const appliedAt = await eventually(() => timesApplied(server, version), 300_000);
  const [calls, writes] = [catalog.proxy.calls.length, catalog.proxy.writes().length];

  const delays: number[] = [];
  for (const table of tables) {
    const facts = await deltaRs.facts(locationOf(table));
    assert.deepEqual(factsIn(await catalog.person.table(fqnOf(table))), facts);
    assert.equal((await catalog.person.latestProfile(fqnOf(table))).rowCount, facts.deltaRowCount);
    delays.push((appliedAt.get(locationOf(table)) as number) - (await storedAt(table, version)));
  }
  if (percentile(delays, 95) >= MAX_P95_MS) process.exitCode = 1;
  return {
    'commits/s': Number(commitsPerSecond.toFixed(1)),
    'p50 ms': percentile(delays, 50),
    'p95 ms': percentile(delays, 95),
    'most ms': percentile(delays, 100),
    'calls/event': calls / tables.length,
    'writes/event': writes / tables.length,
  };
}

/** Lakeline logs an event as applied after the catalog has answered its last write. */
function timesApplied({ log }: Server, version: number): Map<string, number> {
  const applied = log().filter((line) => line.msg === 'applied' && line.function === 'delta' && line.writes > 0);
  assert.equal(applied.length, tables.length * (version + 1));
  return new Map(applied.map(({ key, time }) => [key, time]));
}

/** MinIO stamps a commit before it notifies. A listing gives the stamp to the millisecond. */
async function storedAt(table: string, version: number): Promise<number> {
  const { Contents = [] } = await s3.listObjectsV2({ Bucket: bucket, Prefix: `sales.db/${table}/_delta_log/0` });
  return Number(Contents[version]?.LastModified);
}

async function createMinioTopic(): Promise<void> {
  const admin = client.admin();
  await admin.connect();
  await admin.createTopics({ topics: [{ topic: MINIO_TOPIC, numPartitions: 3 }], waitForLeaders: false });
  await admin.disconnect();
}

async function createNotifyingBucket(): Promise<void> {
  await s3.createBucket({ Bucket: bucket });
  await s3.putBucketNotificationConfiguration({
    Bucket: bucket,
    NotificationConfiguration: {
      QueueConfigurations: [{ QueueArn: `arn:minio:sqs::BENCH:${flags.target}`, Events: ['s3:ObjectCreated:*'] }],
    },
  });
}

function percentile(values: number[], rank: number): number {
  return values.toSorted((one, other) => one - other)[Math.ceil((values.length * rank) / 100) - 1] as number;
}
