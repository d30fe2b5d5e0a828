import { EventEmitter } from 'node:events';
import type { GroupSize, Write } from '../../shared/ledger/store.ts';
import { groupBy, uniqueBy } from '../../shared/util/collections.ts';
import { messageOf, Unavailable } from '../../shared/util/errors.ts';
import { mapInTurns } from '../../shared/util/event-loop.ts';
import { waitAtMost } from '../../shared/util/waiting.ts';
import { type Entry, entries, newEntry, removalOf, twinsPrefix } from '../invocation/backlog-entries.ts';
import { withRetries } from '../invocation/retries.ts';
import type { Job } from '../invocation/routing.ts';
import { noteEvent } from '../monitoring/event-log.ts';
import type { Applier, Postponed } from './applier.ts';
import type { Host } from './host.ts';

/** The backlog's limits, per function. */
export const MOST_EVENTS = 100_000;
export const MOST_BYTES = 1024 * 1024 * 1024;

/** For this long, only the process that stored an event tries to apply it. */
const FIRST_TRY_MS = 5000;
/** How long a sender is kept waiting for its events to be applied. Spark gives up on a request after 5 s. */
const SENDER_WAITS_MS = 3000;
/** Tries per function that may outlive their request. Beyond this, new events are only stored, to bound memory. */
const MOST_OVERDUE = 8;

export type Stored = Job & { entry: Entry };

/** Keeps events in the ledger until they are applied. */
export class Backlog {
  /** Emits `left` when an event has been left for the drain. */
  readonly news: EventEmitter = new EventEmitter();
  /** The functions that this process has left events for. */
  readonly leftFor: Set<string> = new Set();
  private sizes: Map<string, Omit<GroupSize, 'group'>> = new Map();
  private readonly inFlight: Set<string> = new Set();
  private readonly tries: Set<Promise<unknown>> = new Set();
  private readonly overdue: Map<string, number> = new Map();

  constructor(
    private readonly host: Host,
    private readonly applier: Applier,
  ) {}

  /** Stores the jobs, and applies them for as long as their sender can wait. Throws only if they cannot be stored. */
  async submit(jobs: [Job, ...Job[]]): Promise<void> {
    const { name } = jobs[0].fn;
    const deadline = performance.now() + SENDER_WAITS_MS;
    if ((this.overdue.get(name) ?? 0) >= MOST_OVERDUE)
      return this.setAside(jobs, 'Earlier events are still being applied');
    const stored = await this.store(jobs, FIRST_TRY_MS);
    let isOverdue: boolean | undefined;
    const trying: Promise<unknown> = this.apply(stored)
      .then((postponed) =>
        Promise.all(postponed.map(({ jobs: left, error }) => this.leave(left as Stored[], error.message))),
      )
      .catch((error: unknown) => this.host.log.warn({ reason: messageOf(error) }, 'stored events are left for later'))
      .finally(() => {
        this.tries.delete(trying);
        if (isOverdue) this.countOverdue(name, -1);
        isOverdue = false;
      });
    this.tries.add(trying);
    await waitAtMost(deadline - performance.now(), trying);
    isOverdue ??= true;
    if (isOverdue) this.countOverdue(name, 1);
  }

  /** Stores jobs of one function that cannot be applied now. */
  async setAside(jobs: Job[], reason: string): Promise<void> {
    await this.leave(await this.store(jobs, 0), reason);
  }

  /** Stores jobs of one function. The drain applies them after `dueInMs`, unless they are removed first. */
  async store(jobs: Job[], dueInMs: number): Promise<Stored[]> {
    const made = await mapInTurns(jobs, (job) => ({ ...job, ...newEntry(job, dueInMs) }));
    const name = jobs[0]?.fn.name ?? '';
    const { rows = 0, bytes = 0 } = this.sizes.get(name) ?? {};
    if (rows + made.length > MOST_EVENTS || made.reduce((sum, { entry }) => sum + entry.bytes, bytes) > MOST_BYTES) {
      throw new Unavailable(
        `The backlog of ${name} is full: it holds at most ${MOST_EVENTS} events and ${MOST_BYTES} bytes`,
      );
    }
    await this.commit(made.flatMap(({ writes }) => writes));
    const stored = made.map(({ fn, event, entry }) => ({ fn, event, entry }));
    this.resize(stored, 1);
    return stored;
  }

  /** Tries the jobs once. Those that are applied or parked leave the backlog. */
  async apply(stored: Stored[]): Promise<Postponed[]> {
    for (const { entry } of stored) this.inFlight.add(entry.key);
    try {
      const postponed = await this.applier.applyAll(stored);
      const left = new Set(postponed.flatMap(({ jobs }) => jobs));
      const settled = stored.filter((job) => !left.has(job));
      await this.commit(settled.flatMap(({ entry }) => removalOf(entry)));
      this.resize(settled, -1);
      return postponed;
    } finally {
      for (const { entry } of stored) this.inFlight.delete(entry.key);
    }
  }

  isInFlight({ key }: Entry): boolean {
    return this.inFlight.has(key);
  }

  /** Refreshes the backlog's sizes from the ledger, across all processes. Gives the functions that have events. */
  async measure(): Promise<string[]> {
    const sizes = await this.host.services.ledger.sizes(entries);
    this.sizes = new Map(sizes.map(({ group, ...size }) => [group, size]));
    return [...this.sizes.keys()];
  }

  /** Resolves once the tries under way have ended. */
  async idle(): Promise<void> {
    await Promise.all(this.tries);
  }

  /** Hands stored jobs to the drain. Only the newest of equal hints is kept, so an outage costs one row per table. */
  private async leave(stored: Stored[], reason: string): Promise<void> {
    const { ledger } = this.host.services;
    const writes = stored.flatMap(({ entry }) =>
      entry.dueAt > Date.now() ? [entries.put({ ...entry, dueAt: 0 })] : [],
    );
    const hints = stored.filter(({ fn }) => fn.coalesces);
    for (const hint of uniqueBy(hints, twinsPrefix)) {
      let older: Entry | undefined;
      for await (const twin of ledger.scan(entries, twinsPrefix(hint))) {
        if (older) writes.push(...removalOf(older));
        older = twin;
      }
    }
    await this.commit(writes);
    for (const { fn, event } of stored) {
      this.leftFor.add(fn.name);
      noteEvent(this.host, 'waiting', fn.name, event, { reason });
    }
    this.news.emit('left');
  }

  private commit(writes: Write[]): Promise<void> {
    return withRetries(() => this.host.services.ledger.commit(writes));
  }

  private resize(stored: Stored[], sign: 1 | -1): void {
    for (const [name, own] of groupBy(stored, ({ fn }) => fn.name)) {
      const { rows = 0, bytes = 0 } = this.sizes.get(name) ?? {};
      const added = own.reduce((sum, { entry }) => sum + entry.bytes, 0);
      this.sizes.set(name, { rows: rows + sign * own.length, bytes: bytes + sign * added });
    }
  }

  private countOverdue(name: string, change: 1 | -1): void {
    this.overdue.set(name, (this.overdue.get(name) ?? 0) + change);
    this.host.metrics.overdue.inc(change);
  }
}
