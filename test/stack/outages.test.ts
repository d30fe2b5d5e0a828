import { expect, it, onTestFinished } from 'vitest';
import type { Json } from '../support/catalog.ts';
import { ownLake } from '../support/lake.ts';
import { eventually } from '../support/lakeline.ts';
import { startMarquez } from '../support/marquez.ts';
import { hiveTable, Run } from '../support/openlineage.ts';
import { loadMetastoreDump, runSql } from './metastore-dump.ts';
import { kafkaClient, problemsAbout, realLake } from './real-lake.ts';
import { startPostgres } from './servers.ts';

it('is not ready without its ledger, and goes on with one that comes back empty', async () => {
  const [lake, postgres] = [await ownLake(), await startPostgres()];
  onTestFinished(() => postgres.stop());
  lake.env.LAKELINE_LEDGER = postgres.url;
  const { table, log } = await lake.published();
  const server = await lake.server();
  const readiness = (status: number) =>
    eventually(async () => expect((await server.get('/health/readiness')).status).toBe(status));

  await postgres.kill();
  await readiness(503);
  expect((await table.notify()).status).toBe(503);
  await postgres.restart();
  await runSql(postgres.url, 'drop schema public cascade; create schema public');
  await readiness(200);

  log.append(3);
  expect((await table.publish()).extension.deltaRowCount).toBe(3);
  expect(await lake.problemsAbout("ledger's tables were gone")).toHaveLength(1);
  await server.post('/functions/reconcile', { all: true });
  expect(await lake.problemsAbout("ledger's tables were gone")).toEqual([]);
});

it('frees the partition of an event that waits for the metastore, and applies it afterwards', async () => {
  const [lake, postgres] = [await realLake('kafka'), await startPostgres()];
  onTestFinished(() => postgres.stop());
  await loadMetastoreDump(postgres.url);
  await postgres.kill();
  const server = await lake.serve({ HIVE_METASTORE_DATABASE_URL: postgres.url, KAFKA_TOPIC_PARTITIONS: '1' });
  await lake.deltaRs.append(lake.locationOf('orders'), 1);
  await eventually(async () => expect(await problemsAbout(server, "wait: The metastore's")).toHaveLength(1));
  const admin = kafkaClient().admin();
  onTestFinished(() => admin.disconnect());
  const topic = `${lake.prefix}.delta`;
  await eventually(async () =>
    expect((await admin.fetchOffsets({ groupId: topic, topics: [topic] }))[0]?.partitions[0]?.offset).toBe('1'),
  );

  await postgres.restart();
  await lake.untilCatalogued('orders');
  await eventually(async () => expect(await problemsAbout(server, 'Events for')).toEqual([]));
  expect((await server.get('/dead-letters')).json()).toEqual([]);
});

it('lists events that no worker reads, until one does', async () => {
  const lake = await realLake('webhook');
  const gateway = await lake.serve({ LAKELINE_FUNCTIONS: 'none' });
  await lake.deltaRs.append(lake.locationOf('orders'), 1);
  await eventually(async () => expect(await problemsAbout(gateway, 'delta lie in Kafka')).toHaveLength(1));

  await lake.serve({ LAKELINE_FUNCTIONS: 'delta', PORT: '0' });
  await lake.untilCatalogued('orders');
  await eventually(async () => expect(await problemsAbout(gateway, 'lie in Kafka')).toEqual([]));
});

it('writes no credentials to any topic', async () => {
  const [lake, marquez] = [await realLake('webhook'), await startMarquez()];
  onTestFinished(() => marquez.close());
  marquez.intercept = () => ({ status: 422, body: '' });
  const server = await lake.serve({ MARQUEZ_URL: marquez.url });
  const runFacets = { spark_properties: { properties: { 'spark.hadoop.fs.s3a.secret.key': 'hunter2' } } };
  const event = new Run('load').event('COMPLETE', 1, { outputs: [hiveTable('sales.orders')], runFacets });
  const source = 'postgres://etl:hunter2@db/shop';
  const wrapped = { specversion: '1.0', id: '1', type: 'lineage', source, data: event };
  await server.post('/', wrapped, { 'content-type': 'application/cloudevents+json' });
  await server.post('/api/v1/lineage', { ...event, eventTime: 'never' });
  await server.post('/api/v1/lineage', JSON.stringify(event).slice(0, -1));

  const records: Json[] = [];
  const consumer = kafkaClient().consumer({ groupId: `${lake.prefix}.test`, maxWaitTimeInMs: 300 });
  onTestFinished(() => consumer.disconnect());
  const topics = ['lineage', 'marquez', 'dead-letters'].map((channel) => `${lake.prefix}.${channel}`);
  await consumer.subscribe({ topics, fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ message }) =>
      void records.push([message.value, ...Object.values(message.headers ?? {})].join()),
  });
  // Two queued, and a dead letter for each of the three requests.
  await eventually(() => expect(records).toHaveLength(5));
  expect(records.filter((record) => record.includes('hunter2'))).toEqual([]);
});
