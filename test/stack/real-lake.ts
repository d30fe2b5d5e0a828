import { DeleteObjectsCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import kafkajs from 'kafkajs';
import { expect, onTestFinished } from 'vitest';
import { type Json, openTestCatalog } from '../support/catalog.ts';
import { type Env, eventually, type Server, settingsFor, startServer, uniqueName } from '../support/lakeline.ts';
import { factsIn, startDeltaRs } from './delta-rs.ts';
import { createBucket, createDatabase, notify, s3Client, stack } from './stack.ts';

/** For the running test: a bucket on MinIO, delta-rs, a PostgreSQL ledger, Kafka topics and a catalog. */
export async function realLake(target: 'webhook' | 'kafka') {
  const { s3Env, kafkaBrokers, minioWebhook, minioKafkaTarget } = stack();
  const [catalog, bucket, deltaRs] = await Promise.all([openTestCatalog(), createBucket(), startDeltaRs(s3Env)]);
  onTestFinished(() => catalog.close().then(deltaRs.close));
  await notify(bucket, target === 'webhook' ? minioWebhook.arn : minioKafkaTarget.arn);
  const prefix = uniqueName('lakeline');
  const env: Env = {
    // MinIO's topic also holds what other tests wrote.
    ...settingsFor(catalog, { services: { hive: prefix }, buckets: [bucket] }),
    ...s3Env,
    LAKELINE_LEDGER: await createDatabase(),
    LAKELINE_TOKEN: minioWebhook.token,
    KAFKA_BROKERS: kafkaBrokers,
    KAFKA_TOPIC_PREFIX: prefix,
    KAFKA_SESSION_TIMEOUT_MS: '6000',
    ...(target === 'webhook' ? { PORT: String(minioWebhook.port) } : { KAFKA_SOURCE_TOPICS: minioKafkaTarget.topic }),
  };
  const locationOf = (table: string) => `s3://${bucket}/sales.db/${table}`;
  const fqnOf = (table: string) => `${prefix}.default.sales.${table}`;
  const entityOf = (table: string) => catalog.person.table(fqnOf(table));

  return {
    catalog,
    deltaRs,
    bucket,
    prefix,
    locationOf,
    fqnOf,
    entityOf,
    env,
    /** Starts a Lakeline, and waits until it is ready. */
    async serve(overrides: Env = {}): Promise<Server> {
      const server = await startServer({ ...env, ...overrides });
      onTestFinished(async () => void (await server.stop()));
      await eventually(async () => expect((await server.get('/health/readiness')).status).toBe(200));
      return server;
    },
    /** Waits until the catalog says of each table what delta-rs does. */
    async untilCatalogued(...tables: string[]): Promise<void> {
      for (const table of tables) {
        const facts = await deltaRs.facts(locationOf(table));
        await eventually(async () => {
          expect(factsIn(await entityOf(table))).toEqual(facts);
          expect((await catalog.person.latestProfile(fqnOf(table)))?.rowCount).toBe(facts.deltaRowCount);
        });
      }
    },
    async drop(table: string): Promise<void> {
      const listing = new ListObjectsV2Command({ Bucket: bucket, Prefix: `sales.db/${table}/` });
      const Objects = (await s3Client().send(listing)).Contents?.map(({ Key }) => ({ Key }));
      await s3Client().send(new DeleteObjectsCommand({ Bucket: bucket, Delete: { Objects } }));
    },
  };
}

export function kafkaClient(): kafkajs.Kafka {
  return new kafkajs.Kafka({ brokers: stack().kafkaBrokers.split(','), logLevel: kafkajs.logLevel.NOTHING });
}

/** The sum of the events that a server has counted with this outcome, for the delta function. */
export async function deltaEvents(server: Server, outcome: string): Promise<number> {
  const line = new RegExp(`^lakeline_events_total\\{function="delta",outcome="${outcome}"\\} (\\d+)$`, 'm');
  return Number(line.exec((await server.get('/metrics')).text)?.[1] ?? 0);
}

export async function problemsAbout(server: Server, text: string): Promise<Json[]> {
  return (await server.get('/problems')).json().filter(({ message }: Json) => message.includes(text));
}
