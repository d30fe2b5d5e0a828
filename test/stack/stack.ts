import { randomBytes } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join, posix, relative, sep } from 'node:path';
import {
  CreateBucketCommand,
  PutBucketNotificationConfigurationCommand,
  PutObjectCommand,
  S3Client,
} from '@aws-sdk/client-s3';
import pMap from 'p-map';
import pg from 'pg';
import { inject } from 'vitest';

export interface Stack {
  s3Endpoint: string;
  /** What a child process needs to reach the object store. */
  s3Env: {
    AWS_ENDPOINT_URL: string;
    AWS_ACCESS_KEY_ID: string;
    AWS_SECRET_ACCESS_KEY: string;
    AWS_REGION: string;
    AWS_EC2_METADATA_DISABLED: 'true';
  };
  /** Comma-separated, as `KAFKA_BROKERS` takes it. */
  kafkaBrokers: string;
  postgresUrl: string;
  /** MinIO's own Kafka target. Every test shares its topic. */
  minioKafkaTarget: { arn: string; topic: string };
  /** MinIO posts to `http://127.0.0.1:<port>/s3` with the bearer token. A test listens there. */
  minioWebhook: { arn: string; port: number; token: string };
}

declare module 'vitest' {
  interface ProvidedContext {
    stack: Stack;
  }
}

export function stack(): Stack {
  return inject('stack');
}

let client: S3Client | undefined;

export function s3Client(): S3Client {
  const { s3Endpoint, s3Env } = stack();
  client ??= new S3Client({
    endpoint: s3Endpoint,
    region: s3Env.AWS_REGION,
    forcePathStyle: true,
    credentials: { accessKeyId: s3Env.AWS_ACCESS_KEY_ID, secretAccessKey: s3Env.AWS_SECRET_ACCESS_KEY },
  });
  return client;
}

/** Makes an empty bucket and gives its name. */
export async function createBucket(): Promise<string> {
  const bucket = `test-${randomBytes(6).toString('hex')}`;
  await s3Client().send(new CreateBucketCommand({ Bucket: bucket }));
  return bucket;
}

/** Copies every file under `dir` to `s3://bucket/prefix/`, several at a time and in no order. */
export async function uploadFolder(dir: string, bucket: string, prefix: string): Promise<void> {
  const entries = await readdir(dir, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  await pMap(
    files,
    async (file) => {
      const key = posix.join(prefix, ...relative(dir, file).split(sep));
      await s3Client().send(new PutObjectCommand({ Bucket: bucket, Key: key, Body: await readFile(file) }));
    },
    { concurrency: 8 },
  );
}

/** Has MinIO report each object created or removed in the bucket to a target. Replaces the bucket's rules. */
export async function notify(bucket: string, arn: string): Promise<void> {
  await s3Client().send(
    new PutBucketNotificationConfigurationCommand({
      Bucket: bucket,
      NotificationConfiguration: {
        QueueConfigurations: [{ QueueArn: arn, Events: ['s3:ObjectCreated:*', 's3:ObjectRemoved:*'] }],
      },
    }),
  );
}

/** Makes an empty PostgreSQL database and gives its URL. */
export async function createDatabase(): Promise<string> {
  const name = `test_${randomBytes(6).toString('hex')}`;
  const admin = new pg.Client({ connectionString: stack().postgresUrl });
  await admin.connect();
  try {
    await admin.query(`create database ${name}`);
  } finally {
    await admin.end();
  }
  const url = new URL(stack().postgresUrl);
  url.pathname = `/${name}`;
  return url.href;
}
