import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin } from 'kafkajs';
import type { Client } from './client.ts';
import { hasErrorCode } from './failures.ts';
import { MAX_RECORD_BYTES } from './publish-queue.ts';
import type { KafkaSettings } from './settings.ts';

/** The broker's limit is on a whole batch, and gzip makes random bytes a little larger. */
const MAX_BATCH_BYTES = MAX_RECORD_BYTES + 1024 * 1024;
const LOOKS_AFTER_CREATING = 40;

/** Creates the topics that are missing. One that exists is left as it is, and needs no right to create. */
export async function ensureTopics(client: Client, settings: KafkaSettings, topics: string[]): Promise<void> {
  const admin = client.kafka.admin();
  await admin.connect();
  for (const topic of topics) {
    if (!(await exists(admin, topic))) await create(admin, settings, topic);
  }
  await admin.disconnect();
}

async function exists(admin: Admin, topic: string): Promise<boolean> {
  try {
    await admin.fetchTopicMetadata({ topics: [topic] });
    return true;
  } catch (error) {
    if (hasErrorCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) return false;
    throw error;
  }
}

async function create(admin: Admin, settings: KafkaSettings, topic: string): Promise<void> {
  const configEntries = [
    { name: 'max.message.bytes', value: String(MAX_BATCH_BYTES) },
    { name: 'retention.ms', value: String(settings.retentionMs) },
    // Records share keys, so a broker that compacts by default would lose some.
    { name: 'cleanup.policy', value: 'delete' },
  ];
  await admin.createTopics({
    topics: [
      { topic, numPartitions: settings.partitions, replicationFactor: settings.replicationFactor, configEntries },
    ],
    // kafkajs's own wait fails when a broker has not yet heard of the topic from the controller.
    waitForLeaders: false,
  });
  for (let look = 0; look < LOOKS_AFTER_CREATING && !(await exists(admin, topic)); look++) await sleep(50);
}
