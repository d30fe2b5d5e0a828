import type { Logger } from 'pino';
import type { FetchedRecord } from '../../events/kafka-binding.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { backOff } from '../../shared/util/waiting.ts';
import { type BatchHandler, receive } from './received.ts';

/** Past either limit, fetching of the partition pauses until the handler takes the waiting records. */
export const MAX_WAITING_RECORDS = 2000;
export const MAX_WAITING_BYTES = 1024 * 1024;
/** Limits one call of the handler: a fetch may unpack to many times its size, and parsing grows records again. */
const BATCH_BYTES = 1024 * 1024;
const MAX_BACKOFF_MS = 10_000;

export interface LaneOptions {
  onBatch: BatchHandler;
  /** Stores the offset to read next. */
  commit(offset: string): Promise<void>;
  log: Logger;
}

/**
 * Hands one partition's records to the handler, outside kafkajs's fetch loop. That loop waits for every handler
 * before it fetches again, so inside it one slow partition would block all the others.
 */
export class PartitionLane {
  readonly #options: LaneOptions;
  readonly #stopping = new AbortController();
  #inFlight: FetchedRecord[] = [];
  #waiting: FetchedRecord[] = [];
  #waitingBytes = 0;
  #resumeFetching: (() => void) | undefined;
  #working: Promise<void> | undefined;
  #mayCommit = true;

  constructor(options: LaneOptions) {
    this.#options = options;
  }

  /** The first offset that was fetched but not applied. */
  get firstUnfinished(): string | undefined {
    return (this.#inFlight[0] ?? this.#waiting[0])?.offset.toString();
  }

  /** `pause` stops the fetching of this partition, and gives the function that starts it again. */
  add(records: FetchedRecord[], pause: () => () => void): void {
    for (const record of records) {
      this.#waiting.push(record);
      this.#waitingBytes += record.value?.length ?? 0;
    }
    if (!this.#stopping.signal.aborted && records.length > 0) this.#working ??= this.#work();
    if (this.#isFull) this.#resumeFetching ??= pause();
  }

  /** For a shutdown: aborts the handler, and commits its batch if it resolves all the same. */
  async finish(): Promise<void> {
    this.#stopping.abort();
    await this.#working;
  }

  /** For a rebalance, when the partition may go to another member: aborts the handler and commits nothing more. */
  revoke(): void {
    this.#mayCommit = false;
    this.#stopping.abort();
    this.#resume();
  }

  async #work(): Promise<void> {
    const { signal } = this.#stopping;
    do {
      this.#inFlight = this.#takeBatch();
      if (!this.#isFull) this.#resume();

      const records = this.#inFlight.map(receive);
      const next = String(BigInt(this.#inFlight.at(-1)?.offset ?? 0) + 1n);
      if (!(await this.#applyWithRetries('apply a batch', () => this.#options.onBatch(records, signal)))) break;
      this.#inFlight = [];
      if (this.#mayCommit) await this.#applyWithRetries('commit an offset', () => this.#options.commit(next));
    } while (this.#waiting.length > 0 && !signal.aborted);
    this.#working = undefined;
  }

  get #isFull(): boolean {
    return this.#waiting.length >= MAX_WAITING_RECORDS || this.#waitingBytes >= MAX_WAITING_BYTES;
  }

  #takeBatch(): FetchedRecord[] {
    let [count, bytes] = [0, 0];
    while (count < this.#waiting.length && bytes < BATCH_BYTES) bytes += this.#waiting[count++]?.value?.length ?? 0;
    this.#waitingBytes -= bytes;
    return this.#waiting.splice(0, count);
  }

  /** Tries until it succeeds (true) or the lane stops (false). */
  async #applyWithRetries(task: string, attempt: () => Promise<void>): Promise<boolean> {
    const { signal } = this.#stopping;
    for (let failures = 1; ; failures++) {
      try {
        await attempt();
        return true;
      } catch (error) {
        if (signal.aborted) return false;
        this.#options.log.warn({ reason: messageOf(error), failures }, `Could not ${task}; trying again`);
      }
      await backOff(failures, MAX_BACKOFF_MS, signal);
      if (signal.aborted) return false;
    }
  }

  #resume(): void {
    this.#resumeFetching?.();
    this.#resumeFetching = undefined;
  }
}
