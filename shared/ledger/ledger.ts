import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { LRUCache } from 'lru-cache';
import { unique } from '../util/collections.ts';
import { LockBusy } from '../util/errors.ts';
import { yieldIfDue } from '../util/event-loop.ts';
import { type Collection, storedKey } from './collection.ts';
import type { GroupSize, Lease, Row, Store, Write } from './store.ts';

const PAGE_SIZE = 500;
const DEFAULT_LEASE_MS = 10_000;
const LONGEST_POLL_MS = 200;
/** Longer than a holder waits for one call to the catalog. */
const LONGEST_WAIT_MS = 45_000;
const LARGE_CLAIM = 100_000;

/** Locks held for the length of a callback. */
export interface Lock {
  /**
   * Locks further keys, and returns whether any was new. If one is busy, all locks are released and the callback starts
   * again once it can have them all.
   */
  extend(keys: string[]): Promise<boolean>;
  /** Stores the writes, unless the lease has been lost. */
  commit(writes: Write[]): Promise<void>;
}

class Contended extends Error {
  constructor(readonly keys: string[]) {
    super('A further lock is busy');
  }
}

/** What functions may do with the ledger. */
export type LedgerReader = Pick<Ledger, 'get' | 'getAll' | 'inGroups' | 'scan'>;

/** Lakeline's own database: the state that the catalog cannot store, and the locks that it lacks. */
export class Ledger {
  private readonly releases: EventEmitter = new EventEmitter().setMaxListeners(0);
  private readonly locked: Set<Lease> = new Set();
  private readonly largeClaims: LRUCache<string, WeakRef<{ json: string; value: unknown }>> = new LRUCache({
    max: 100,
  });

  constructor(
    readonly store: Store,
    private readonly leaseMs: number = DEFAULT_LEASE_MS,
  ) {}

  async get<Value>(collection: Collection<Value>, key: string): Promise<Value | undefined> {
    return (await this.getAll(collection, [key]))[0];
  }

  getAll<Value>(collection: Collection<Value>, keys: string[]): Promise<Value[]> {
    return this.read(collection, 'key', keys);
  }

  inGroups<Value>(collection: Collection<Value>, groups: string[]): Promise<Value[]> {
    return this.read(collection, 'group', groups);
  }

  /** Every value whose key starts with `prefix`, a page at a time. `writtenBefore` leaves out newer rows. */
  async *scan<Value>(collection: Collection<Value>, prefix = '', writtenBefore?: number): AsyncGenerator<Value> {
    // A long key is stored truncated (see `storedKey`), so match on the start here and filter fully below.
    const start = prefix.slice(0, 200);
    // Pages are not bounded by the prefix, and most prefixes match no row, so start with a small page.
    let limit = prefix === '' ? PAGE_SIZE : 1;
    for (let after: string | undefined = start; after !== undefined; limit = Math.min(limit * 16, PAGE_SIZE)) {
      const page: Row[] = await this.store.page(collection.name, after, limit, writtenBefore);
      const rows = page.filter(({ key }) => key.startsWith(start));
      const values = rows.map((row) => JSON.parse(row.json) as Value);
      yield* values.filter((value) => collection.keyOf(value).startsWith(prefix));
      after = rows.length === limit ? rows.at(-1)?.key : undefined;
    }
  }

  sizes<Value>(collection: Collection<Value>): Promise<GroupSize[]> {
    return this.store.sizes(collection.name);
  }

  /** Stores all writes or none. Of two writes to one row, the later wins. */
  async commit(writes: Write[], lease?: Lease): Promise<void> {
    const last = new Map(writes.map((write) => [`${write.collection} ${write.key}`, write]));
    if (last.size > 0) await this.store.commit([...last.values()], lease);
  }

  /**
   * Takes all keys at once, so waiting never holds one and cannot deadlock. Throws `LockBusy` once it has waited
   * for `waitMs`. See `Lock.extend` for a second run.
   */
  async withLocks<Result>(
    keys: string[],
    task: (lock: Lock) => Promise<Result>,
    waitMs: number = LONGEST_WAIT_MS,
  ): Promise<Result> {
    const lease: Lease = { holder: randomUUID(), keys: unique(keys.map(storedKey)).sort() };
    const deadline = performance.now() + waitMs;
    for (let pauseMs = 10; !(await this.store.acquire(lease, this.leaseMs)); ) {
      if (performance.now() >= deadline) {
        throw new LockBusy(`Other work has held a lock for over ${waitMs / 1000} s: ${keys.slice(0, 3).join(', ')}`);
      }
      await this.nextRelease(lease, pauseMs);
      pauseMs = Math.min(pauseMs * 2, LONGEST_POLL_MS);
    }
    this.locked.add(lease);
    // A failed renewal or release needs no handling: commits are fenced, and leases expire.
    const renewal = setInterval(() => this.store.renew(lease, this.leaseMs).catch(() => {}), this.leaseMs / 4);
    let wider: string[];
    try {
      return await task({ extend: (more) => this.extend(lease, more), commit: (writes) => this.commit(writes, lease) });
    } catch (error) {
      if (!(error instanceof Contended)) throw error;
      wider = [...lease.keys, ...error.keys];
    } finally {
      clearInterval(renewal);
      await this.store.release(lease).catch(() => {});
      this.locked.delete(lease);
      for (const key of lease.keys) this.releases.emit(`key ${key}`);
    }
    return this.withLocks(wider, task, waitMs);
  }

  /** Runs the task under this lock, or skips it if a live holder has the lock. It waits out a dead holder's lease. */
  async unlessLocked(key: string, task: () => Promise<void>, waitMs: number = this.leaseMs * 1.1): Promise<void> {
    if ([...this.locked].some(({ keys }) => keys.includes(storedKey(key)))) return;
    let isOurs = false;
    const run = (): Promise<void> => {
      isOurs = true;
      return task();
    };
    await this.withLocks([key], run, waitMs).catch((error: unknown) => {
      if (isOurs || !(error instanceof LockBusy)) throw error;
    });
  }

  close(): Promise<void> {
    return this.store.close();
  }

  private async extend(lease: Lease, keys: string[]): Promise<boolean> {
    const locked = new Set(lease.keys);
    const more = unique(keys.map(storedKey).filter((key) => !locked.has(key))).sort();
    if (more.length === 0) return false;
    if (!(await this.store.acquire({ holder: lease.holder, keys: more }, this.leaseMs))) throw new Contended(more);
    lease.keys = [...lease.keys, ...more];
    return true;
  }

  private async read<Value>(collection: Collection<Value>, by: 'key' | 'group', values: string[]): Promise<Value[]> {
    const asked = unique(values.map(storedKey));
    const found: Value[] = [];
    for (let start = 0; start < asked.length; start += PAGE_SIZE) {
      const rows = await this.store.read(collection.name, by, asked.slice(start, start + PAGE_SIZE));
      rows.sort((one, other) => (one.key < other.key ? -1 : 1));
      for (const row of rows) {
        await yieldIfDue();
        found.push((collection.name === 'claims' ? this.claimIn(row) : JSON.parse(row.json)) as Value);
      }
      await yieldIfDue();
    }
    return found;
  }

  /** Large claims are parsed once and shared: one on 10,000 tables is read for each, and no reader mutates it. */
  private claimIn({ key, json }: Row): unknown {
    if (json.length < LARGE_CLAIM) return JSON.parse(json);
    const known = this.largeClaims.get(key)?.deref();
    if (known?.json === json) return known.value;
    const parsed = { json, value: JSON.parse(json) };
    this.largeClaims.set(key, new WeakRef(parsed));
    return parsed.value;
  }

  /** A release in this process wakes us at once; other processes are polled. */
  private async nextRelease(lease: Lease, pauseMs: number): Promise<void> {
    const waiting = new AbortController();
    const timer = setTimeout(() => waiting.abort(), pauseMs * (0.5 + Math.random()));
    const watched = lease.keys.slice(0, 8).map((key) => once(this.releases, `key ${key}`, { signal: waiting.signal }));
    await Promise.any(watched).catch(() => {});
    clearTimeout(timer);
    waiting.abort();
  }
}
