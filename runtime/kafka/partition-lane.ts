import { setMaxListeners } from 'node:events';
import type { LimitFunction } from 'p-limit';
import type { Logger } from 'pino';
import { detached, type FetchedRecord } from '../../events/kafka-binding.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { backOff } from '../../shared/util/waiting.ts';
import { type BatchHandler, type Received, receive } from './received.ts';

/** Past either limit, fetching of the partition pauses until the handler takes the waiting records. */
export const MAX_WAITING_RECORDS = 2000;
export const MAX_WAITING_BYTES = 1024 * 1024;
/** How far other keys may get ahead of a slow one. After a crash, that many records are applied again. */
export const MAX_UNCOMMITTED_RECORDS = 10_000;
const MAX_CALLS = 500;
/** Limit one call of the handler, and all calls together: parsing makes records many times as large. */
const BATCH_BYTES = 512 * 1024;
const HANDED_OVER_BYTES = 1024 * 1024;
const MAX_BACKOFF_MS = 10_000;

export interface LaneOptions {
  onBatch: BatchHandler;
  /** Whether each call has the records of one key, so that calls can run side by side. */
  byKey?: boolean;
  /** Up to `bytes` may wait, and a key's records gather until `limit`, which lanes share, lets its call start. */
  readAhead?: { bytes: number; limit: LimitFunction };
  /** Every record before this offset is applied. */
  onProgress(offset: string): void;
  log: Logger;
}

interface Slot {
  offset: string;
  isApplied: boolean;
}

interface Waiting {
  record: FetchedRecord;
  slot: Slot;
}

/**
 * Hands one partition's records to the handler, outside kafkajs's fetch loop. That loop waits for every handler
 * before it fetches again, so inside it one slow partition would block all the others.
 */
export class PartitionLane {
  readonly #options: LaneOptions;
  readonly #stopping = new AbortController();
  /** In order of arrival, from the first record that is not applied. */
  readonly #slots: Slot[] = [];
  /** By key. The first key has waited longest for a call. */
  readonly #waiting = new Map<string, Waiting[]>();
  readonly #calls = new Map<string, Promise<void>>();
  #waitingRecords = 0;
  #waitingBytes = 0;
  #handedOverBytes = 0;
  #resumeFetching: (() => void) | undefined;
  #isRevoked = false;

  constructor(options: LaneOptions) {
    this.#options = options;
    // Every call may listen more than once.
    setMaxListeners(0, this.#stopping.signal);
  }

  /** The first offset that was fetched but not applied. */
  get firstUnfinished(): string | undefined {
    return this.#slots[0]?.offset;
  }

  /** `pause` stops the fetching of this partition, and gives the function that starts it again. */
  add(records: FetchedRecord[], pause: () => () => void): void {
    for (const record of records) {
      const key = this.#options.byKey ? String(record.key) : '';
      const slot = { offset: String(record.offset), isApplied: false };
      this.#slots.push(slot);
      const ofKey = this.#waiting.get(key) ?? [];
      const kept = this.#options.readAhead && this.#calls.size > 0 ? detached(record) : record;
      if (ofKey.push({ record: kept, slot }) === 1) this.#waiting.set(key, ofKey);
      this.#waitingRecords++;
      this.#waitingBytes += record.value?.length ?? 0;
    }
    this.#startCalls();
    if (this.#isFull && !this.#isRevoked) this.#resumeFetching ??= pause();
  }

  /** For a shutdown: aborts the handler, and reports the batches that resolve all the same. */
  async finish(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#calls.values());
  }

  /** For a rebalance, when the partition may go to another member: aborts the handler and reports nothing more. */
  revoke(): void {
    this.#isRevoked = true;
    this.#stopping.abort();
    this.#resume();
  }

  get #isFull(): boolean {
    return (
      this.#waitingRecords >= MAX_WAITING_RECORDS ||
      this.#waitingBytes >= Math.max(MAX_WAITING_BYTES, this.#options.readAhead?.bytes ?? 0) ||
      this.#slots.length >= MAX_UNCOMMITTED_RECORDS
    );
  }

  #startCalls(): void {
    if (this.#stopping.signal.aborted) return;
    const maxCalls = this.#options.readAhead?.limit.concurrency ?? MAX_CALLS;
    for (const [key, ofKey] of this.#waiting) {
      if (this.#calls.size >= maxCalls || this.#handedOverBytes >= HANDED_OVER_BYTES) break;
      if (!this.#calls.has(key)) this.#calls.set(key, this.#call(key, ofKey));
    }
    if (!this.#isFull) this.#resume();
  }

  async #call(key: string, ofKey: Waiting[]): Promise<void> {
    const handOver = (): Promise<void> => this.#handOver(key, ofKey);
    await (this.#options.readAhead?.limit(handOver) ?? handOver());
    this.#calls.delete(key);
    this.#startCalls();
  }

  async #handOver(key: string, ofKey: Waiting[]): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    let [count, bytes] = [0, 0];
    while (count < ofKey.length && bytes < BATCH_BYTES) bytes += ofKey[count++]?.record.value?.length ?? 0;
    const slots = ofKey.slice(0, count).map(({ slot }) => slot);
    const records = ofKey.splice(0, count).map(({ record }) => receive(record));
    this.#waiting.delete(key);
    if (ofKey.length > 0) this.#waiting.set(key, ofKey);
    this.#waitingRecords -= count;
    this.#waitingBytes -= bytes;
    this.#handedOverBytes += bytes;
    if (!this.#isFull) this.#resume();
    if (await this.#applyWithRetries(records)) this.#noteApplied(slots);
    this.#handedOverBytes -= bytes;
  }

  /** Tries until it succeeds (true) or the lane stops (false). */
  async #applyWithRetries(records: Received[]): Promise<boolean> {
    const { signal } = this.#stopping;
    for (let failures = 1; ; failures++) {
      try {
        await this.#options.onBatch(records, signal);
        return true;
      } catch (error) {
        if (signal.aborted) return false;
        this.#options.log.warn({ reason: messageOf(error), failures }, 'Could not apply a batch; trying again');
      }
      await backOff(failures, MAX_BACKOFF_MS, signal);
      if (signal.aborted) return false;
    }
  }

  #noteApplied(slots: Slot[]): void {
    for (const slot of slots) slot.isApplied = true;
    const unfinished = this.#slots.findIndex(({ isApplied }) => !isApplied);
    const last = this.#slots.splice(0, unfinished < 0 ? this.#slots.length : unfinished).at(-1);
    if (last && !this.#isRevoked) this.#options.onProgress(String(BigInt(last.offset) + 1n));
  }

  #resume(): void {
    this.#resumeFetching?.();
    this.#resumeFetching = undefined;
  }
}
