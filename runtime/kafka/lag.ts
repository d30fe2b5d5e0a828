import type { Admin } from 'kafkajs';
import type { Logger } from 'pino';
import { Client } from './client.ts';
import type { KafkaSettings } from './settings.ts';

export interface Channel {
  channel: string;
  /** Further topics that its group reads, by their full names. */
  topics?: string[];
  /** Reports the channel's lag only while its group has no member. */
  ifUnread?: true;
}

/**
 * How many records each channel's group has yet to commit. It asks the broker and no consumer, so it is right
 * while a handler is stuck, a partition is paused or no worker runs.
 */
export async function readLag(
  settings: KafkaSettings,
  channels: Channel[],
  log: Logger,
  signal: AbortSignal,
): Promise<Map<string, number>> {
  signal.throwIfAborted();
  const client = new Client(settings, log);
  const destroy = (): Promise<void> => client.destroy();
  signal.addEventListener('abort', destroy);
  try {
    const admin = client.kafka.admin();
    await admin.connect();
    const existing = new Set(await admin.listTopics());
    const lags = new Map<string, number>();
    for (const { channel, topics = [], ifUnread } of channels) {
      const groupId = `${settings.topicPrefix}.${channel}`;
      const read = [...new Set([groupId, ...topics])].filter((topic) => existing.has(topic));
      if (ifUnread && (await admin.describeGroups([groupId])).groups[0]?.members.length) continue;
      if (read.length > 0) lags.set(channel, await lagOf(admin, groupId, read));
    }
    await admin.disconnect();
    return lags;
  } finally {
    signal.removeEventListener('abort', destroy);
    await destroy();
  }
}

async function lagOf(admin: Admin, groupId: string, topics: string[]): Promise<number> {
  let lag = 0;
  for (const { topic, partitions } of await admin.fetchOffsets({ groupId, topics })) {
    const committed = new Map(partitions.map(({ partition, offset }) => [partition, Number(offset)]));
    for (const { partition, low, high } of await admin.fetchTopicOffsets(topic)) {
      // A group that has committed nothing, or whose offset is past retention, starts at the oldest record.
      lag += Math.max(0, Number(high) - Math.max(Number(low), committed.get(partition) ?? 0));
    }
  }
  return lag;
}
