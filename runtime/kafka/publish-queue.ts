import { TooLarge } from '../../events/errors.ts';
import type { KafkaRecord } from '../../events/kafka-binding.ts';
import { Unavailable } from '../../shared/util/errors.ts';

const MIB = 1024 * 1024;

/** 16 MiB of data, and room for its attributes. */
export const MAX_RECORD_BYTES = 17 * MIB;
export const MAX_QUEUED_BYTES = 64 * MIB;
/** Half of the broker's default limit, so that batches also fit a topic that someone else made. */
export const BATCH_BYTES = MIB / 2;
export const DEADLINE_MS = 4000;
const EXTRA_MS_PER_MIB = 500;

/** One call of `add`. */
interface Request {
  topic: string;
  records: { record: KafkaRecord; bytes: number }[];
  acknowledged: number;
  /** The most records in a batch that starts with this request. Halved to find a record that is too large. */
  batchLimit: number;
  settle(error?: Error): void;
}

export interface Batch {
  topic: string;
  records: KafkaRecord[];
  bytes: number;
  /** How many of the records came from each request. */
  shares: Map<Request, number>;
}

/** Records that wait for the broker, in order of arrival. They stay until they are acknowledged or given up. */
export class PublishQueue {
  /** Why sending currently fails, for the error of a request that times out. */
  obstacle: string | undefined;
  readonly #requests = new Set<Request>();
  #bytes = 0;

  /** Resolves once every record is acknowledged. After a rejection, some of them may still have been sent. */
  async add(topic: string, records: KafkaRecord[]): Promise<void> {
    if (records.length === 0) return;
    const sized = records.map((record) => ({ record, bytes: sizeOf(record) }));
    const oversized = sized.find(({ bytes }) => bytes > MAX_RECORD_BYTES);
    if (oversized) throw new TooLarge(`An event of ${oversized.bytes} bytes is past the limit of 16 MiB`);
    const bytes = sized.reduce((sum, one) => sum + one.bytes, 0);
    if (this.#bytes > 0 && this.#bytes + bytes > MAX_QUEUED_BYTES) {
      throw new Unavailable('Too many events are already waiting for Kafka');
    }

    await new Promise<void>((resolve, reject) => {
      const timer = setTimeout(
        () => settle(new Unavailable(`Kafka did not take the event in time: ${this.obstacle ?? 'no answer'}`)),
        DEADLINE_MS + Math.floor(bytes / MIB) * EXTRA_MS_PER_MIB,
      );
      const settle = (error?: Error): void => {
        if (!this.#requests.delete(request)) return;
        this.#bytes -= bytes;
        clearTimeout(timer);
        if (error) reject(error);
        else resolve();
      };
      const request: Request = { topic, records: sized, acknowledged: 0, batchLimit: Infinity, settle };
      this.#requests.add(request);
      this.#bytes += bytes;
    });
  }

  /** The oldest records of the topic that has waited longest. A record larger than a batch goes alone. */
  nextBatch(): Batch | undefined {
    const [first] = this.#requests;
    if (!first) return undefined;
    const batch: Batch = { topic: first.topic, records: [], bytes: 0, shares: new Map() };
    for (const request of this.#requests) {
      if (request.topic !== first.topic) continue;
      for (const next of request.records.slice(request.acknowledged)) {
        const bytes = batch.bytes + next.bytes;
        if (batch.records.length > 0 && (bytes > BATCH_BYTES || batch.records.length >= first.batchLimit)) return batch;
        batch.records.push(next.record);
        batch.bytes = bytes;
        batch.shares.set(request, (batch.shares.get(request) ?? 0) + 1);
      }
    }
    return batch;
  }

  acknowledge({ shares }: Batch): void {
    for (const [request, count] of shares) {
      request.acknowledged += count;
      if (request.acknowledged === request.records.length) request.settle();
    }
  }

  /** The broker found the batch too large: try it in halves, until one record alone is to blame. */
  split({ topic, records, shares }: Batch): void {
    for (const request of shares.keys()) {
      if (records.length > 1) request.batchLimit = Math.ceil(records.length / 2);
      else request.settle(new TooLarge(`The event is larger than max.message.bytes of Kafka topic ${topic} allows`));
    }
  }

  /** Rejects the requests that have a record in `batch`, or all requests if no batch is given. */
  fail(error: Error, batch?: Batch): void {
    for (const request of batch?.shares.keys() ?? this.#requests) request.settle(error);
  }
}

function sizeOf({ key, value, headers }: KafkaRecord): number {
  let bytes = Buffer.byteLength(key ?? '') + Buffer.byteLength(value);
  for (const name in headers) bytes += name.length + Buffer.byteLength(headers[name] ?? '');
  return bytes;
}
