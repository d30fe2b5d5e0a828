import { randomUUID } from 'node:crypto';
import kafkajs from 'kafkajs';
import type { TestProject } from 'vitest/node';
import type { ServerControl } from './server-process.ts';
import { freePort, startKafka, startMinio, startPostgres } from './servers.ts';
import type { Stack } from './stack.ts';

const env = process.env;

/** Starts each server that the user does not supply. README.md in this folder lists the variables. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const started: ServerControl[] = [];
  const stopAll = async () => void (await Promise.all(started.map((server) => server.stop())));

  async function track<Server extends ServerControl>(starting: Promise<Server>): Promise<Server> {
    const server = await starting;
    started.push(server);
    return server;
  }

  try {
    const postgresUrl = env.TEST_POSTGRES_URL || (await track(startPostgres())).url;
    const kafkaBrokers = env.TEST_KAFKA_BROKERS || (await track(startKafka())).brokers;
    const targets = await notificationTargets();
    await createTopic(kafkaBrokers, targets.minioKafkaTarget.topic);
    const s3 = env.TEST_S3_ENDPOINT
      ? {
          endpoint: env.TEST_S3_ENDPOINT,
          accessKey: env.TEST_S3_ACCESS_KEY || 'minioadmin',
          secretKey: env.TEST_S3_SECRET_KEY || 'minioadmin',
        }
      : await track(startMinio({ env: minioTargetSettings(kafkaBrokers, targets) }));

    project.provide('stack', {
      s3Endpoint: s3.endpoint,
      s3Env: {
        AWS_ENDPOINT_URL: s3.endpoint,
        AWS_ACCESS_KEY_ID: s3.accessKey,
        AWS_SECRET_ACCESS_KEY: s3.secretKey,
        AWS_REGION: 'us-east-1',
        AWS_EC2_METADATA_DISABLED: 'true',
      },
      kafkaBrokers,
      postgresUrl,
      ...targets,
    });
    return stopAll;
  } catch (error) {
    await stopAll();
    throw error;
  }
}

type Targets = Pick<Stack, 'minioKafkaTarget' | 'minioWebhook'>;

async function notificationTargets(): Promise<Targets> {
  return {
    minioKafkaTarget: {
      arn: env.TEST_MINIO_KAFKA_ARN || 'arn:minio:sqs::TEST:kafka',
      topic: env.TEST_MINIO_KAFKA_TOPIC || 'minio-events',
    },
    minioWebhook: {
      arn: env.TEST_MINIO_WEBHOOK_ARN || 'arn:minio:sqs::TEST:webhook',
      port: Number(env.TEST_MINIO_WEBHOOK_PORT) || (await freePort()),
      token: env.TEST_MINIO_WEBHOOK_TOKEN || randomUUID(),
    },
  };
}

/** Neither target has a queue folder, which would hold each notification back for up to 3 s. */
function minioTargetSettings(brokers: string, { minioKafkaTarget, minioWebhook }: Targets): Record<string, string> {
  return {
    MINIO_NOTIFY_KAFKA_ENABLE_TEST: 'on',
    MINIO_NOTIFY_KAFKA_BROKERS_TEST: brokers,
    MINIO_NOTIFY_KAFKA_TOPIC_TEST: minioKafkaTarget.topic,
    MINIO_NOTIFY_WEBHOOK_ENABLE_TEST: 'on',
    MINIO_NOTIFY_WEBHOOK_ENDPOINT_TEST: `http://127.0.0.1:${minioWebhook.port}/s3`,
    MINIO_NOTIFY_WEBHOOK_AUTH_TOKEN_TEST: minioWebhook.token,
  };
}

async function createTopic(brokers: string, topic: string): Promise<void> {
  const admin = new kafkajs.Kafka({ brokers: brokers.split(','), logLevel: kafkajs.logLevel.NOTHING }).admin();
  await admin.connect();
  try {
    await admin.createTopics({ topics: [{ topic, numPartitions: 3 }], waitForLeaders: false });
  } finally {
    await admin.disconnect();
  }
}
