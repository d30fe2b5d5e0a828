import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import pg from 'pg';
import { serverScript } from '../../stack/server-process.ts';
import { freePort, startKafka, startPostgres } from '../../stack/servers.ts';
import { type Env, uniqueName } from '../../support/lakeline.ts';
import { BENCH_CACHE } from './inputs.ts';
import { start } from './processes.ts';
import { Topics } from './topics.ts';

export interface ObjectStore {
  s3: S3;
  env: Env;
}

const MINIO_KEY = 'minioadmin';

/** The servers of a whole run. Each starts when it is first needed. */
export class Stack {
  private readonly stops: (() => unknown)[] = [];

  readonly kafka = lazily(async () => {
    const brokers = process.env.TEST_KAFKA_BROKERS || this.owned(await startKafka()).brokers;
    return this.owned(await Topics.connect(brokers));
  });

  /** Its data is kept between runs, since uploading the inputs takes minutes. */
  readonly minio = lazily(async () => {
    const { TEST_S3_ENDPOINT, TEST_S3_ACCESS_KEY, TEST_S3_SECRET_KEY } = process.env;
    if (TEST_S3_ENDPOINT) return objectStore(TEST_S3_ENDPOINT, TEST_S3_ACCESS_KEY, TEST_S3_SECRET_KEY);
    const port = await freePort();
    const env = { ...process.env, MINIO_ROOT_USER: MINIO_KEY, MINIO_ROOT_PASSWORD: MINIO_KEY };
    const server = this.owned(start(['bash', serverScript('minio'), join(BENCH_CACHE, 'minio'), String(port)], env));
    const endpoint = `http://127.0.0.1:${port}`;
    await server.until(
      () =>
        fetch(`${endpoint}/minio/health/cluster`).then(
          ({ ok }) => ok,
          () => false,
        ),
      200,
    );
    return objectStore(endpoint);
  });

  private readonly postgres = lazily(
    async () => process.env.TEST_POSTGRES_URL || this.owned(await startPostgres()).url,
  );

  async newDatabase(): Promise<string> {
    const [url, name] = [new URL(await this.postgres()), uniqueName('bench')];
    const client = new pg.Client(url.href);
    await client.connect();
    await client.query(`create database ${name}`).finally(() => client.end());
    url.pathname = name;
    return url.href;
  }

  async stop(): Promise<void> {
    for (const stop of this.stops.splice(0)) await stop();
  }

  private owned<Server extends { stop(): unknown }>(server: Server): Server {
    this.stops.unshift(() => server.stop());
    return server;
  }
}

export function objectStore(endpoint: string, accessKeyId = MINIO_KEY, secretAccessKey = MINIO_KEY): ObjectStore {
  const [region, credentials] = ['us-east-1', { accessKeyId, secretAccessKey }];
  return {
    s3: new S3({ endpoint, region, credentials, forcePathStyle: true, requestChecksumCalculation: 'WHEN_REQUIRED' }),
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_REGION: region,
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: secretAccessKey,
      AWS_ALLOW_HTTP: 'true',
    },
  };
}

/** Creates and fills a bucket, unless an earlier run has. */
export async function keptBucket({ s3 }: ObjectStore, Bucket: string, fill: () => Promise<unknown>): Promise<void> {
  if (await s3.getBucketTagging({ Bucket }).catch(() => undefined)) return;
  console.error(`Filling the bucket ${Bucket}`);
  await s3.headBucket({ Bucket }).catch(() => s3.createBucket({ Bucket }));
  await fill();
  await s3.putBucketTagging({ Bucket, Tagging: { TagSet: [{ Key: 'filled', Value: 'true' }] } });
}

function lazily<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let made: Promise<Value> | undefined;
  return () => (made ??= make());
}
