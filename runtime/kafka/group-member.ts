import type { Consumer, EachBatchPayload } from 'kafkajs';
import pLimit from 'p-limit';
import type { Logger } from 'pino';
import { waitAtMost } from '../../shared/util/waiting.ts';
import { Client } from './client.ts';
import { Committer } from './committer.ts';
import { type LaneOptions, PartitionLane } from './partition-lane.ts';
import type { BatchHandler } from './received.ts';
import type { KafkaSettings } from './settings.ts';
import { ensureTopics } from './topics.ts';

/** Members learn of a rebalance from a heartbeat's answer. */
const HEARTBEAT_MS = 1000;
/** Per partition and compressed, so a few MiB of events. A larger batch is still fetched whole. */
const FETCH_BYTES = 128 * 1024;
/** With read-ahead, over all partitions: a few more than a function runs at once. */
const CALLS_READING_AHEAD = 12;
const FINISH_LIMIT_MS = 3000;
const LEAVE_LIMIT_MS = 2000;

export interface Subscription {
  groupId: string;
  topics: string[];
  onBatch: BatchHandler;
  /** Whether each call has the records of one key, so that a slow key holds back no other. */
  byKey?: boolean;
  /** How much of a backlog is read ahead, over all partitions, so that a call has more records of its key. */
  readAheadBytes?: number;
}

/**
 * One membership of a consumer group, from connecting until a crash or `leave`.
 *
 * The fetch loop only passes records on to lanes and never waits for a handler. So it keeps sending heartbeats,
 * however long a batch takes.
 */
export class GroupMember {
  /** Stays true through a rebalance. */
  joined = false;
  hasFetched = false;
  readonly #settings: KafkaSettings;
  readonly #subscription: Subscription;
  readonly #log: Logger;
  readonly #client: Client;
  readonly #consumer: Consumer;
  readonly #committer: Committer;
  #lanes = new Map<string, PartitionLane>();
  #joining: Promise<void> | undefined;
  #leaving = false;
  #end: (() => void) | undefined;

  constructor(settings: KafkaSettings, subscription: Subscription, log: Logger) {
    this.#settings = settings;
    this.#subscription = subscription;
    this.#log = log;
    this.#client = new Client(settings, log);
    const heartbeatMs = Math.ceil(Math.min(HEARTBEAT_MS, settings.sessionTimeoutMs / 4));
    this.#consumer = this.#client.kafka.consumer({
      groupId: subscription.groupId,
      sessionTimeout: settings.sessionTimeoutMs,
      heartbeatInterval: heartbeatMs,
      // A fetch returns as soon as there is a record. Heartbeats are sent only between fetches.
      maxWaitTimeInMs: heartbeatMs,
      maxBytesPerPartition: FETCH_BYTES,
      allowAutoTopicCreation: false,
      // kafkajs restarts after some crashes and silently stops after others, so `Subscriber` does all restarting.
      retry: { retries: 5, restartOnFailure: async (): Promise<boolean> => false },
    });
    this.#committer = new Committer((offsets) => this.#consumer.commitOffsets(offsets), log);
  }

  /** Consumes. Resolves after `leave`, and rejects on a crash. */
  async run(): Promise<void> {
    const consumer = this.#consumer;
    try {
      await new Promise<void>((resolve, reject) => {
        this.#end = resolve;
        consumer.on(consumer.events.CRASH, ({ payload }) => reject(payload.error));
        consumer.on(consumer.events.REBALANCING, () => this.#revokeLanes());
        consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => this.#takeUp(payload.memberAssignment));
        consumer.on(consumer.events.FETCH, () => {
          this.hasFetched = true;
        });
        this.#start().catch(reject);
      });
    } finally {
      this.joined = false;
      this.#revokeLanes();
      void this.#committer.close();
      await this.#client.destroy();
    }
  }

  async leave(): Promise<void> {
    this.#leaving = true;
    // From here on each offset is committed at once, so that a handler that does not end holds back no commit.
    void this.#committer.close();
    const finished = Promise.all([...this.#lanes.values()].map((lane) => lane.finish()));
    await waitAtMost(
      FINISH_LIMIT_MS,
      finished.then(() => this.#committer.close()),
    );
    // Finish joining first, or kafkajs does not leave the group. A dead member stalls the others until it expires.
    const left = this.#joining?.then(() => this.#consumer.disconnect());
    if (left) await waitAtMost(LEAVE_LIMIT_MS, left);
    this.#end?.();
  }

  async #start(): Promise<void> {
    const { topics } = this.#subscription;
    await ensureTopics(this.#client, this.#settings, topics);
    await this.#consumer.connect();
    await this.#consumer.subscribe({ topics, fromBeginning: true });
    if (this.#leaving) return;
    this.#joining = this.#consumer.run({
      autoCommit: false,
      eachBatchAutoResolve: false,
      eachBatch: async (payload: EachBatchPayload): Promise<void> => this.#passOn(payload),
    });
    await this.#joining;
  }

  #passOn({ batch, isStale, resolveOffset, pause }: EachBatchPayload): void {
    const { topic, partition, messages } = batch;
    const lane = this.#lanes.get(`${topic}/${partition}`);
    if (!lane || isStale()) return;
    lane.add(
      messages.map(({ offset, timestamp, key, value, headers }) => ({
        topic,
        partition,
        offset,
        timestamp,
        key,
        value,
        headers,
      })),
      pause,
    );
    // This moves only the position of the next fetch.
    resolveOffset(batch.lastOffset());
  }

  #takeUp(assignment: Record<string, number[]>): void {
    // kafkajs also rejoins without a REBALANCING event, as when a partition's leader moves.
    this.#revokeLanes();
    const former = this.#lanes;
    this.#lanes = new Map();
    if (this.#leaving) return;
    const { readAheadBytes } = this.#subscription;
    const readAhead = readAheadBytes
      ? { bytes: readAheadBytes / Object.values(assignment).flat().length, limit: pLimit(CALLS_READING_AHEAD) }
      : undefined;
    for (const [topic, partitions] of Object.entries(assignment)) {
      for (const partition of partitions) {
        // A fetch from before the rejoin may still be under way, and would skip the aborted records. A seek voids it.
        const offset = former.get(`${topic}/${partition}`)?.firstUnfinished;
        if (offset !== undefined) this.#consumer.seek({ topic, partition, offset });
        this.#lanes.set(`${topic}/${partition}`, this.#openLane(topic, partition, readAhead));
      }
    }
    this.joined = true;
    this.#log.info({ assignment }, 'Joined the Kafka consumer group');
  }

  #openLane(topic: string, partition: number, readAhead: LaneOptions['readAhead']): PartitionLane {
    const { onBatch, byKey } = this.#subscription;
    return new PartitionLane({
      onBatch,
      byKey,
      readAhead,
      onProgress: (offset: string): void => this.#committer.note({ topic, partition, offset }),
      log: this.#log.child({ topic, partition }),
    });
  }

  #revokeLanes(): void {
    for (const lane of this.#lanes.values()) lane.revoke();
    this.#committer.forget();
  }
}
