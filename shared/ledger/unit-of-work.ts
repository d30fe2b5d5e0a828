import { randomUUID } from 'node:crypto';
import type { LocalLocks } from './local-locks.ts';
import { RowCache } from './row-cache.ts';
import { valueIn } from './row-values.ts';
import {
  type CollectionName,
  type Filtered,
  type GroupSize,
  type Lease,
  type Read,
  type Row,
  type RowFilter,
  type Store,
  stepByStep,
  type Write,
} from './store.ts';

/** Others act on these rows only under the lock of their writer, or do not look back at what the writer has read. */
const UNSHARED: ReadonlySet<CollectionName> = new Set([
  'written',
  'plans',
  'edges',
  'records',
  'receipts',
  'problems',
  'work',
  'changes',
  'freshness',
  'notices',
] as const);

/**
 * One event's use of the ledger, in few round trips. Commits and releases wait for the next trip, and reads are answered
 * from earlier ones. The outcome is that of making each call at once, because:
 * - no read is older than the last lock that was taken, or than the last write to a shared table;
 * - the caller flushes before it does anything that others can see, so a crash only seems to have come earlier;
 * - nothing is waited for while a lock is kept that is not in use.
 */
export class UnitOfWork implements Store {
  private readonly holder: string = randomUUID();
  private readonly leased: Set<string> = new Set();
  private readonly inUse: Set<string> = new Set();
  private reservation: { keys: string[]; isNew: boolean } = { keys: [], isNew: false };
  private readonly deferred: Map<string, Write> = new Map();
  private expected: Read[] = [];
  private cache: RowCache = new RowCache();
  private lastTurn: Promise<unknown> = Promise.resolve();
  /** Deferred writes are lost with a trip that fails, so nothing may build on them. */
  private failure: { error: unknown } | undefined;
  private isClosed: boolean = false;

  constructor(
    private readonly store: Store,
    private readonly locks: LocalLocks,
    private readonly ttlMs: number,
  ) {}

  /** Has the next trip fetch these rows too. */
  expect(reads: Read[]): void {
    this.expected.push(...reads);
  }

  /** Has the next lock take these keys too, if they are free. They are kept until some other key is needed. */
  reserve(keys: string[]): void {
    this.reservation = { keys, isNew: true };
  }

  /** Those of the values that can be had without a trip. */
  known<Value>(read: Read): Value[] {
    return this.cache.rows(read).map((row) => valueIn(read.collection, row) as Value);
  }

  /** Fetches what is not known yet, and returns whether there was any. */
  async load(reads: Read[]): Promise<boolean> {
    const isKnown = (): boolean => reads.every((read) => this.cache.has(read));
    if (isKnown()) return false;
    this.expect(reads);
    await this.inTurn(async () => isKnown() || this.trip());
    return true;
  }

  async read(collection: Read['collection'], by: Read['by'], values: string[]): Promise<Row[]> {
    const read = { collection, by, values };
    if (this.failure) throw this.failure.error;
    while (!this.cache.has(read)) await this.load([read]);
    const rows = this.cache.rows(read);
    if (collection !== 'leases') return rows;
    const others = rows.filter(({ json }) => json !== this.holder);
    // The caller is going to wait for those.
    if (others.length > 0) await this.settle();
    return others;
  }

  async page(collection: CollectionName, after: string, limit: number, writtenBefore?: number): Promise<Row[]> {
    await this.beforeScan(collection);
    return this.store.page(collection, after, limit, writtenBefore);
  }

  async filter(collection: CollectionName, after: string, count: number, filter: RowFilter): Promise<Filtered> {
    await this.beforeScan(collection);
    return this.store.filter(collection, after, count, filter);
  }

  async sizes(collection: CollectionName): Promise<GroupSize[]> {
    await this.beforeScan(collection);
    return this.store.sizes(collection);
  }

  async forget(collection: CollectionName, keys: string[], writtenBefore: number): Promise<void> {
    await this.beforeScan(collection);
    await this.store.forget(collection, keys, writtenBefore);
  }

  forgetLeases(ageMs: number): Promise<void> {
    return this.store.forgetLeases(ageMs);
  }

  async commit(writes: Write[]): Promise<void> {
    if (this.failure) throw this.failure.error;
    for (const write of writes) this.deferred.set(`${write.collection} ${write.key}`, write);
    if (writes.every(({ collection }) => UNSHARED.has(collection))) this.cache.write(writes);
    else this.forgetRows();
    if (this.isClosed) await this.settle();
  }

  acquire({ keys }: Lease): Promise<boolean> {
    return this.inTurn(async () => {
      if (keys.some((key) => this.inUse.has(key))) return false;
      const { keys: reserved, isNew } = this.reservation;
      const needed = keys.filter((key) => !this.leased.has(key));
      this.reservation = { keys: isNew || needed.length === 0 ? reserved : [], isNew: false };
      for (const key of keys) this.inUse.add(key);
      if (needed.length === 0) return true;
      const further = this.reservation.keys.filter((key) => !this.leased.has(key) && !this.inUse.has(key));
      if (further.length > 0 && (await this.take([...needed, ...further]))) return true;
      if (await this.take(needed)) return true;
      for (const key of keys) this.inUse.delete(key);
      await this.letGo();
      return false;
    });
  }

  renew(): Promise<void> {
    return this.store.renew(this.lease, this.ttlMs);
  }

  async release({ keys }: Lease): Promise<void> {
    for (const key of keys) this.inUse.delete(key);
    if (this.isClosed) await this.settle();
  }

  /** Stores the deferred writes. */
  async flush(): Promise<void> {
    await this.inTurn(async () => this.deferred.size > 0 && this.trip());
  }

  /** Flushes, releases the locks that are not in use, and forgets what has been read. */
  async settle(): Promise<void> {
    await this.inTurn(() => this.letGo());
    this.forgetRows();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    try {
      await this.settle();
    } catch (error) {
      await this.store.release(this.lease).catch(() => {});
      this.locks.release([...this.leased]);
      this.leased.clear();
      throw error;
    }
  }

  private forgetRows(): void {
    this.cache = new RowCache();
  }

  private get lease(): Lease {
    return { holder: this.holder, keys: [...this.leased].sort() };
  }

  private take(keys: string[]): Promise<boolean> {
    return this.locks.acquire(keys, () => this.trip(keys.toSorted()));
  }

  /** What is expected stays so, for the trip that takes the next lock. */
  private async letGo(): Promise<void> {
    const expected = this.expected.splice(0);
    this.reservation = { keys: [], isNew: false };
    await this.trip();
    this.expect(expected);
  }

  private async beforeScan(scanned: CollectionName): Promise<void> {
    const matters = ({ collection }: Write): boolean => collection === scanned || !UNSHARED.has(collection);
    await this.inTurn(async () => [...this.deferred.values()].some(matters) && this.trip());
    this.forgetRows();
  }

  private inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.lastTurn.then(() => (this.failure ? Promise.reject(this.failure.error) : task()));
    this.lastTurn = result.catch(() => {});
    return result;
  }

  /** Makes one trip, if there is anything to do. Returns whether it got the keys. */
  private async trip(acquires: string[] = []): Promise<boolean> {
    const [lease, writes, expected] = [this.lease, [...this.deferred.values()], this.expected.splice(0)];
    const releases = lease.keys.filter((key) => !this.inUse.has(key) && !this.reservation.keys.includes(key));
    // Rows that were read before a lock was taken, or was seen to be free, may be from before its last holder's work.
    const leases = this.cache.missing(expected.filter(({ collection }) => collection === 'leases'));
    if (acquires.length + leases.length > 0) this.forgetRows();
    const [{ cache, store, ttlMs }, reads] = [this, this.cache.missing(expected)];
    if (writes.length + releases.length + acquires.length + reads.length === 0) return true;
    this.deferred.clear();
    try {
      const exchange = { lease, writes, releases, acquires, ttlMs, reads };
      const { isAcquired, rows } = await (store.exchange ? store.exchange(exchange) : stepByStep(store, exchange));
      for (const key of releases) this.leased.delete(key);
      this.locks.release(releases);
      if (!isAcquired) this.expect(expected);
      else for (const key of acquires) this.leased.add(key);
      cache.fill({ collection: 'leases', by: 'key', values: this.lease.keys }, []);
      for (const [index, own] of rows.entries()) cache.fill(reads[index] as Read, own);
      cache.write([...this.deferred.values()]);
      return isAcquired;
    } catch (error) {
      this.failure = { error };
      if (acquires.length > 0) await store.release({ ...lease, keys: acquires }).catch(() => {});
      throw error;
    }
  }
}
