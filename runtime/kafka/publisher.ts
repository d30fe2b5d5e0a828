import type { Producer } from 'kafkajs';
import type { Logger } from 'pino';
import type { KafkaRecord } from '../../events/kafka-binding.ts';
import { Unavailable } from '../../shared/util/errors.ts';
import { backOff, waitAtMost } from '../../shared/util/waiting.ts';
import { Client } from './client.ts';
import { describeFailure, hasErrorCode, isRefusal } from './failures.ts';
import { kafkajs } from './patched-kafkajs.ts';
import { type Batch, PublishQueue } from './publish-queue.ts';
import type { KafkaSettings } from './settings.ts';
import { ensureTopics } from './topics.ts';

const MAX_BACKOFF_MS = 1000;
const FLUSH_LIMIT_MS = 2000;
/** For a lone notification, setting up gzip costs more than the rest of its encoding, and saves little. */
const GZIP_FROM_BYTES = 2048;

/**
 * Sends one batch at a time, because concurrent kafkajs sends land out of order.
 *
 * A producer is never used again after a failed send. kafkajs then rewinds the sequence numbers of every partition in
 * the request, even those that were written, and the broker would acknowledge and drop the next records as repeats.
 */
export class Publisher {
  readonly #settings: KafkaSettings;
  readonly #log: Logger;
  readonly #queue = new PublishQueue();
  readonly #knownTopics = new Set<string>();
  readonly #closing = new AbortController();
  readonly #running: Promise<void>;
  #client: Client | undefined;
  #wake: (() => void) | undefined;
  #connected = false;
  #failures = 0;

  constructor(settings: KafkaSettings, log: Logger) {
    this.#settings = settings;
    this.#log = log;
    this.#running = this.#keepConnected();
  }

  get connected(): boolean {
    return this.#connected;
  }

  async publish(topic: string, records: KafkaRecord[]): Promise<void> {
    if (this.#closing.signal.aborted) throw new Unavailable('The connection to Kafka is closed');
    const acknowledged = this.#queue.add(topic, records);
    this.#wake?.();
    await acknowledged;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#wake?.();
    if (this.#connected || this.#queue.nextBatch()) await waitAtMost(FLUSH_LIMIT_MS, this.#running);
    this.#queue.fail(new Unavailable('The connection to Kafka was closed before it took the event'));
    await this.#client?.destroy();
    await this.#running;
  }

  async #keepConnected(): Promise<void> {
    const { signal } = this.#closing;
    while (!signal.aborted) {
      try {
        await this.#sendWithNewProducer();
      } catch (error) {
        if (signal.aborted) return;
        this.#noteFailure(error);
        await backOff(this.#failures, MAX_BACKOFF_MS, signal);
      }
    }
  }

  /** Returns when the producer must be replaced, or when everything is sent after `close`. */
  async #sendWithNewProducer(): Promise<void> {
    // While there is nothing to send, a lost connection is the only sign that a broker is down.
    let connectionLost = false;
    const client = new Client(this.#settings, this.#log, () => {
      connectionLost = true;
      this.#wake?.();
    });
    this.#client = client;
    try {
      const producer = await this.#connect(client);
      connectionLost = false;
      while (!connectionLost) {
        const batch = this.#queue.nextBatch();
        if (batch) {
          if (!(await this.#send(client, producer, batch))) return;
        } else if (this.#closing.signal.aborted) return;
        else await this.#somethingToDo();
      }
    } finally {
      await client.destroy();
    }
  }

  async #connect(client: Client): Promise<Producer> {
    const producer = client.kafka.producer({
      idempotent: true,
      allowAutoTopicCreation: false,
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
    try {
      await producer.connect();
    } catch (error) {
      this.#connected = false;
      throw error;
    }
    if (!this.#connected) {
      this.#log.info({ brokers: this.#settings.brokers }, 'Connected to Kafka');
      this.#noteSuccess();
    }
    this.#connected = true;
    return producer;
  }

  /** Returns false if the broker refused the batch. Throws on a failure that a retry may overcome. */
  async #send(client: Client, producer: Producer, batch: Batch): Promise<boolean> {
    const { topic, records, bytes } = batch;
    const compression = kafkajs.CompressionTypes[bytes < GZIP_FROM_BYTES ? 'None' : 'GZIP'];
    try {
      if (!this.#knownTopics.has(topic)) await ensureTopics(client, this.#settings, [topic]);
      this.#knownTopics.add(topic);
      await producer.send({ topic, messages: records, acks: -1, compression });
      this.#queue.acknowledge(batch);
      this.#noteSuccess();
      return true;
    } catch (error) {
      if (hasErrorCode(error, 'MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE')) {
        this.#queue.split(batch);
        return false;
      }
      this.#knownTopics.delete(topic);
      if (!isRefusal(error)) throw error;
      this.#queue.fail(new Unavailable(`Kafka refuses topic ${topic}: ${describeFailure(error)}`), batch);
      return false;
    }
  }

  #somethingToDo(): Promise<void> {
    return new Promise((resolve) => {
      this.#wake = resolve;
    });
  }

  #noteSuccess(): void {
    this.#failures = 0;
    this.#queue.obstacle = undefined;
  }

  #noteFailure(error: unknown): void {
    const reason = describeFailure(error);
    const level = reason === this.#queue.obstacle ? 'debug' : 'warn';
    this.#log[level]({ brokers: this.#settings.brokers, reason }, 'Cannot publish to Kafka; trying again');
    this.#failures++;
    this.#queue.obstacle = reason;
  }
}
