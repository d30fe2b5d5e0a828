import { randomUUID } from 'node:crypto';
import { unique } from '../util/collections.ts';
import { LockBusy } from '../util/errors.ts';
import { yieldIfDue } from '../util/event-loop.ts';
import { type Collection, storedKey } from './collection.ts';
import { LocalLocks } from './local-locks.ts';
import { valueIn } from './row-values.ts';
import type { GroupSize, Lease, Row, Store, Write } from './store.ts';
import { UnitOfWork } from './unit-of-work.ts';

const PAGE_SIZE = 500;
const DEFAULT_LEASE_MS = 10_000;
const LONGEST_POLL_MS = 200;
/** Longer than a holder waits for one call to the catalog. */
const LONGEST_WAIT_MS = 45_000;
/** In characters. A read of more yields to the event loop as it goes. */
const PARSED_AT_ONCE = 50_000;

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
  constructor(
    readonly store: Store,
    private readonly leaseMs: number = DEFAULT_LEASE_MS,
    private readonly locks: LocalLocks = new LocalLocks(),
  ) {}

  /** The unit of work that this ledger's calls go through, if any. */
  get unit(): UnitOfWork | undefined {
    return this.store instanceof UnitOfWork ? this.store : undefined;
  }

  /** Runs the task on a ledger of its own, whose writes are stored by the time that it ends, even if it fails. */
  async inUnit<Result>(task: (ledger: Ledger, unit: UnitOfWork) => Promise<Result>): Promise<Result> {
    const unit = new UnitOfWork(this.store, this.locks, this.leaseMs);
    const result = await task(new Ledger(unit, this.leaseMs, this.locks), unit).catch(async (error: unknown) => {
      await unit.close().catch(() => {});
      throw error;
    });
    await unit.close();
    return result;
  }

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
    await this.poll(keys, () => this.acquire(lease), waitMs);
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
      if (!this.unit) this.locks.release(lease.keys);
    }
    return this.withLocks(wider, task, waitMs);
  }

  /**
   * Resolves once those who hold these locks now have let go, without taking them. Whoever holds one later sees all that
   * the caller has written.
   */
  async afterHolders(keys: string[]): Promise<void> {
    let awaited: Row[] | undefined;
    const haveLeft = async (): Promise<boolean> => {
      const leases = await this.store.read('leases', 'key', awaited?.map(({ key }) => key) ?? keys.map(storedKey));
      awaited = leases.filter((one) => awaited?.some(({ key, json }) => key === one.key && json === one.json) ?? true);
      return awaited.length === 0;
    };
    if (keys.length > 0) await this.poll(keys, haveLeft, LONGEST_WAIT_MS);
  }

  /** Runs the task under this lock, or skips it if a live holder has the lock. It waits out a dead holder's lease. */
  async unlessLocked(key: string, task: () => Promise<void>, waitMs: number = this.leaseMs * 1.1): Promise<void> {
    if (this.locks.has(storedKey(key))) return;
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

  private acquire(lease: Lease): Promise<boolean> {
    return this.unit?.acquire(lease) ?? this.locks.acquire(lease.keys, () => this.store.acquire(lease, this.leaseMs));
  }

  /** A release in this process wakes us at once; other processes are polled. */
  private async poll(keys: string[], isOver: () => Promise<boolean>, waitMs: number): Promise<void> {
    const deadline = performance.now() + waitMs;
    for (let pauseMs = 10; !(await isOver()); pauseMs = Math.min(pauseMs * 2, LONGEST_POLL_MS)) {
      if (performance.now() >= deadline) {
        throw new LockBusy(`Other work has held a lock for over ${waitMs / 1000} s: ${keys.slice(0, 3).join(', ')}`);
      }
      await this.locks.nextRelease(keys.map(storedKey), pauseMs * (0.5 + Math.random()));
    }
  }

  private async extend(lease: Lease, keys: string[]): Promise<boolean> {
    const locked = new Set(lease.keys);
    const more = unique(keys.map(storedKey).filter((key) => !locked.has(key))).sort();
    if (more.length === 0) return false;
    if (!(await this.acquire({ holder: lease.holder, keys: more }))) throw new Contended(more);
    lease.keys = [...lease.keys, ...more];
    return true;
  }

  private async read<Value>(collection: Collection<Value>, by: 'key' | 'group', values: string[]): Promise<Value[]> {
    const asked = unique(values.map(storedKey));
    const found: Value[] = [];
    for (let start = 0, parsed = 0; start < asked.length; start += PAGE_SIZE) {
      const rows = await this.store.read(collection.name, by, asked.slice(start, start + PAGE_SIZE));
      rows.sort((one, other) => (one.key < other.key ? -1 : 1));
      for (const row of rows) {
        found.push(valueIn(collection.name, row) as Value);
        parsed += row.json.length;
        if (parsed > PARSED_AT_ONCE) await yieldIfDue();
      }
      if (asked.length > PAGE_SIZE) await yieldIfDue();
    }
    return found;
  }
}
