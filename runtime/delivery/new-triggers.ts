import { checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';
import type { Write } from '../../shared/ledger/store.ts';
import { waitAtMost } from '../../shared/util/waiting.ts';
import { removalOf } from '../invocation/backlog-entries.ts';
import type { Job } from '../invocation/routing.ts';
import { COPY } from '../knative/signature.ts';
import type { Backlog } from './backlog.ts';

/** How long a copy waits before the drain applies it: long enough for a function's cold start. */
const COPY_DUE_MS = 15_000;
const LEDGER_WAIT_MS = 500;

/**
 * A new Trigger starts at the end of its topic, and misses what was sent before. So until a function has had a
 * delivery since this process started, its events are also copied to the backlog. Delivery removes the copy.
 */
export class NewTriggers {
  private readonly startedAt: number = Date.now();
  private readonly delivering: Set<string> = new Set();

  constructor(
    private readonly ledger: Ledger,
    private readonly backlog: Backlog,
  ) {}

  /** Waits only briefly for the copies to be stored: a ledger outage must not keep events from the Broker. */
  async withCopies(functionName: string, jobs: Job[]): Promise<Job[]> {
    if (this.delivering.has(functionName)) return jobs;
    let marked = jobs;
    const copy = async (): Promise<void> => {
      const deliveredAt = (await readCheckpoint<number>(this.ledger, keyOf(functionName))) ?? 0;
      if (deliveredAt > this.startedAt) return void this.delivering.add(functionName);
      marked = (await this.backlog.store(jobs, COPY_DUE_MS)).map(({ fn, event, entry }) => ({
        fn,
        event: { ...event, extensions: { ...event.extensions, [COPY]: entry.key } },
      }));
    };
    await waitAtMost(LEDGER_WAIT_MS, copy());
    return marked;
  }

  dropCopies(jobs: Job[]): Promise<void> {
    return this.ledger.commit(removalsFor(jobs));
  }

  noteDelivery(jobs: Job[]): Promise<void> {
    const copied = jobs.filter(({ event }) => event.extensions?.[COPY]);
    const notes = copied.map(({ fn }) => checkpoints.put({ key: keyOf(fn.name), state: Date.now() }));
    return this.ledger.commit([...removalsFor(copied), ...notes]);
  }
}

function removalsFor(jobs: Job[]): Write[] {
  return jobs.flatMap(({ event }) => (event.extensions?.[COPY] ? removalOf({ key: event.extensions[COPY] }) : []));
}

function keyOf(functionName: string): string {
  return `trigger ${functionName}`;
}
