import { connect } from 'node:net';
import { PutBucketNotificationConfigurationCommand, PutObjectCommand } from '@aws-sdk/client-s3';
import kafkajs from 'kafkajs';
import { expect, it, onTestFinished } from 'vitest';
import { examine } from '../../runtime/doctor/examine.ts';
import { deadLetters } from '../../shared/ledger/dead-letters.ts';
import { openLedger } from '../../shared/ledger/open.ts';
import { eventually, lakeline, tempConfig, tempLedger, uniqueName } from '../support/lakeline.ts';
import { loadMetastoreDump, runSql } from './metastore-dump.ts';
import { createBucket, createDatabase, notify, s3Client, stack } from './stack.ts';

async function finding(name: string, env: Record<string, string>) {
  const { checks } = await examine({ LAKELINE_LEDGER: tempLedger(), ...env }, { deadlineMs: 120_000 });
  return checks.find(({ check }) => check === name);
}

const failure = (message: string) => ({ status: 'failed', message: expect.stringContaining(message) });

it("reads MinIO's rules, and tells a wrong filter, bucket and key apart", async () => {
  const { s3Env, minioKafkaTarget } = stack();
  const Bucket = await createBucket();
  await s3Client().send(new PutObjectCommand({ Bucket, Key: 't/_delta_log/00000000000000000000.json', Body: '{}' }));
  const Filter = { Key: { FilterRules: [{ Name: 'suffix' as const, Value: '.parquet' }] } };
  const QueueConfigurations = [{ QueueArn: minioKafkaTarget.arn, Events: ['s3:ObjectCreated:*' as const], Filter }];
  await s3Client().send(
    new PutBucketNotificationConfigurationCommand({ Bucket, NotificationConfiguration: { QueueConfigurations } }),
  );
  const env = { ...s3Env, LAKELINE_CONFIG: tempConfig({ buckets: [Bucket, 'no-such-bucket'] }) };

  expect(await finding(`notifications ${Bucket}`, env)).toMatchObject({
    ...failure('suffix ".parquet"'),
    command: `mc event add ALIAS/${Bucket} ${minioKafkaTarget.arn} --event put,delete --prefix '*_delta_log/'`,
  });
  await notify(Bucket, minioKafkaTarget.arn);
  expect((await finding(`notifications ${Bucket}`, env))?.status).toBe('ok');
  expect((await finding('bucket no-such-bucket', env))?.command).toBe('mc mb ALIAS/no-such-bucket');
  expect((await finding('storage', s3Env))?.message).toContain('The store lists');
  expect((await finding('storage', { ...s3Env, AWS_SECRET_ACCESS_KEY: 'wrong-key' }))?.fix).toContain(
    'AWS_SECRET_ACCESS_KEY',
  );
});

it('names missing and compacted topics, and creates none', async () => {
  const env = { KAFKA_BROKERS: stack().kafkaBrokers, KAFKA_TOPIC_PREFIX: uniqueName(), KAFKA_TOPIC_PARTITIONS: '1' };
  const admin = new kafkajs.Kafka({ brokers: env.KAFKA_BROKERS.split(','), logLevel: 0 }).admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());

  const missing = await finding('topics', env);
  expect(missing?.status).toBe('warning');
  expect(await finding('topics', { ...env, KAFKA_TOPIC_REPLICATION_FACTOR: '99' })).toMatchObject(
    failure('99 replicas'),
  );
  expect((await admin.listTopics()).filter((topic) => topic.startsWith(env.KAFKA_TOPIC_PREFIX))).toEqual([]);
  expect((await lakeline(missing?.command?.split(' ').slice(1) ?? [], env)).code).toBe(0);
  expect((await finding('topics', env))?.status).toBe('ok');

  const configEntries = [{ name: 'cleanup.policy', value: 'compact' }];
  const resources = [
    { type: kafkajs.ConfigResourceTypes.TOPIC, name: `${env.KAFKA_TOPIC_PREFIX}.lineage`, configEntries },
  ];
  await admin.alterConfigs({ validateOnly: false, resources });
  await eventually(async () => expect(await finding('topics', env)).toMatchObject(failure('.lineage is compacted')));
});

it('sees workers on two hosts, which cannot share an SQLite file', async () => {
  const env = { KAFKA_BROKERS: stack().kafkaBrokers, KAFKA_TOPIC_PREFIX: uniqueName() };
  const join = async (localAddress: string) => {
    const consumer = new kafkajs.Kafka({
      brokers: env.KAFKA_BROKERS.split(','),
      logLevel: 0,
      socketFactory: ({ host, port, onConnect }) => connect({ host, port, localAddress }, onConnect),
    }).consumer({ groupId: `${env.KAFKA_TOPIC_PREFIX}.inbox`, heartbeatInterval: 100, maxWaitTimeInMs: 100 });
    onTestFinished(() => consumer.disconnect());
    await consumer.subscribe({ topic: stack().minioKafkaTarget.topic });
    await consumer.run({ eachBatch: async () => {} });
  };
  await Promise.all(['127.0.0.1', '127.0.0.2'].map(join));
  await eventually(async () => expect(await finding('workers', env)).toMatchObject(failure('127.0.0.2')));
  expect(await finding('workers', { ...env, LAKELINE_LEDGER: stack().postgresUrl })).toBeUndefined();
});

it("prints the grant that a PostgreSQL ledger's user lacks, and migrates nothing", async () => {
  const owner = await createDatabase();
  const url = new URL(owner);
  [url.username, url.password] = [uniqueName(), 'ledger-password'];
  await runSql(
    owner,
    `create role ${url.username} login password '${url.password}'; revoke create on schema public from public`,
  );
  const check = () => finding('ledger', { LAKELINE_LEDGER: url.href });
  async function failsUntilFixed(message: string) {
    const found = await check();
    expect(found).toMatchObject(failure(message));
    await runSql(owner, /'(grant .*)'$/.exec(found?.command ?? '')?.[1] ?? '');
    expect((await check())?.status).toBe('ok');
  }

  await failsUntilFixed('may not create tables');
  expect((await runSql(owner, "select from pg_tables where tablename like 'lakeline%'")).rowCount).toBe(0);
  const ledger = await openLedger(owner);
  await ledger.get(deadLetters, 'none').finally(() => ledger.close());
  await failsUntilFixed('may not write lakeline_');
  expect((await check())?.message).toContain('writable and migrated');
  await runSql(owner, `alter role ${url.username} set default_transaction_read_only = on`);
  expect(await check()).toMatchObject(failure('read-only'));
  url.pathname = '/absent';
  expect((await check())?.command).toBe('createdb --owner USER absent');
});

it("tells the metastore's database from another", async () => {
  expect((await finding('metastore', { HIVE_METASTORE_DATABASE_URL: await loadMetastoreDump() }))?.status).toBe('ok');
  const other = await finding('metastore', { HIVE_METASTORE_DATABASE_URL: stack().postgresUrl });
  expect(other).toMatchObject({ status: 'failed', fix: expect.stringContaining('currentSchema') });
});
