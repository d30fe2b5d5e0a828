import type { Admin } from 'kafkajs';
import { kafkajs } from '../../runtime/kafka/patched-kafkajs.ts';

export interface Subscription {
  group: string;
  topic: string;
}

export async function connectAdmin(brokers: string, retries = 0): Promise<Admin> {
  const settings = { brokers: brokers.split(','), logLevel: kafkajs.logLevel.NOTHING, retry: { retries } };
  const admin = new kafkajs.Kafka(settings).admin();
  await admin.connect();
  return admin;
}

/** Commits the end of its topic for a new group, as Knative's controller does before a dispatcher hears of it. */
export async function startAtEnd(brokers: string, { group, topic }: Subscription): Promise<void> {
  const admin = await connectAdmin(brokers, 8);
  try {
    await admin.setOffsets({ groupId: group, topic, partitions: await admin.fetchTopicOffsets(topic) });
  } finally {
    await admin.disconnect();
  }
}
