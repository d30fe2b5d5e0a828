import type { Logger } from 'pino';
import type { LakeEvent } from '../../events/envelope.ts';
import { type KafkaRecord, toKafkaRecord } from '../../events/kafka-binding.ts';
import type { Subscription } from './group-member.ts';
import { Publisher } from './publisher.ts';
import { DEAD_LETTER_CHANNEL, type KafkaSettings } from './settings.ts';
import { Subscriber } from './subscriber.ts';

export type { BatchHandler, Received } from './received.ts';

const MAX_REASON_LENGTH = 1000;

export interface ConsumeOptions extends Omit<Subscription, 'groupId' | 'topics'> {
  channel: string;
  /** Further topics, by their full names. They are created if missing. */
  topics?: string[];
  /** Reads only `topics`: the channel just names the consumer group. */
  withoutOwnTopic?: true;
}

export interface DeadLetter {
  event: LakeEvent;
  reason: string;
  functionName: string;
}

/** Events over Kafka. A channel is the topic `<prefix>.<channel>`, read by the consumer group of the same name. */
export interface Bus {
  /** Resolves once the broker has every event. Rejects with `Unavailable` or `TooLarge`. */
  publish(channel: string, events: LakeEvent[]): Promise<void>;
  publishDeadLetter(letter: DeadLetter): Promise<void>;
  /** Consumes in the background until `close`. */
  consume(options: ConsumeOptions): void;
  /** Whether the broker is in reach and every consumer is in its group. */
  ready(): boolean;
  /** False while a consumer keeps crashing on a fault of this process. A Kafka outage does not count. */
  alive(): boolean;
  /** Aborts batches in progress, commits what is done, leaves the groups and sends what is queued. */
  close(): Promise<void>;
}

/** Returns at once. It connects in the background, and again whenever the connection is lost. */
export function openBus(settings: KafkaSettings, log: Logger): Bus {
  const publisher = new Publisher(settings, log);
  const subscribers: Subscriber[] = [];
  let closed: Promise<void> | undefined;

  async function publish(channel: string, events: LakeEvent[]): Promise<void> {
    await publisher.publish(`${settings.topicPrefix}.${channel}`, events.map(toKeyedRecord));
  }

  async function closeAll(): Promise<void> {
    // Consumers go first, since a handler's last act may be to publish.
    await Promise.all(subscribers.map((subscriber) => subscriber.close()));
    await publisher.close();
  }

  return {
    publish,
    publishDeadLetter({ event, reason, functionName }: DeadLetter): Promise<void> {
      const cause = { deadletterreason: reason.slice(0, MAX_REASON_LENGTH), deadletterfunction: functionName };
      return publish(DEAD_LETTER_CHANNEL, [{ ...event, extensions: { ...event.extensions, ...cause } }]);
    },
    consume({ channel, topics = [], withoutOwnTopic, ...handling }: ConsumeOptions): void {
      if (closed) throw new Error('The connection to Kafka is closed');
      const groupId = `${settings.topicPrefix}.${channel}`;
      const all = withoutOwnTopic ? topics : [...new Set([groupId, ...topics])];
      subscribers.push(new Subscriber(settings, { groupId, topics: all, ...handling }, log));
    },
    ready(): boolean {
      return !closed && publisher.connected && subscribers.every((subscriber) => subscriber.joined);
    },
    alive(): boolean {
      return subscribers.every((subscriber) => subscriber.alive);
    },
    close(): Promise<void> {
      closed ??= closeAll();
      return closed;
    },
  };
}

/**
 * Every record gets a key: on a retry, kafkajs would move a keyless record to another partition, under a sequence
 * number already used.
 */
function toKeyedRecord(event: LakeEvent): KafkaRecord {
  const record = toKafkaRecord(event);
  record.key ??= event.id;
  return record;
}
