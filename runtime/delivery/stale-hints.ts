import { LRUCache } from 'lru-cache';
import { type Job, manualJob } from '../invocation/routing.ts';
import { noteEvent } from '../monitoring/event-log.ts';
import type { Backlog } from './backlog.ts';
import type { Host } from './host.ts';

const MOST_HINTS = 10_000;
const LOOK_AGAIN_MS = 10_000;

interface LastRead {
  startedAt: number;
  /** When the follow-up read, which covers the hints dropped since `startedAt`, is due. */
  lookAgainAt?: number;
}

/** Drops queued hints that are older than the last read of their source. */
export class StaleHints {
  private readonly reads: LRUCache<string, LastRead> = new LRUCache({ max: MOST_HINTS });

  constructor(
    private readonly host: Host,
    private readonly backlog: Backlog,
  ) {}

  /** Records that these jobs were applied or parked, by runs that began after `startedAt`. */
  noteRead(jobs: Job[], startedAt: number): void {
    for (const job of jobs) if (job.fn.coalesces) this.reads.set(nameOf(job), { startedAt });
  }

  /**
   * The jobs without the stale hints. A hint's time comes from another machine's clock, so one follow-up read is
   * scheduled to cover the dropped ones.
   */
  async without(jobs: Job[]): Promise<Job[]> {
    const due: Job[] = [];
    for (const job of jobs) {
      const { fn, event } = job;
      const last = fn.coalesces && this.reads.get(nameOf(job));
      if (!last || !(Date.parse(event.time ?? '') < last.startedAt)) {
        due.push(job);
        continue;
      }
      if (Date.now() > (last.lookAgainAt ?? 0) - LOOK_AGAIN_MS / 2) {
        await this.backlog.store([manualJob(fn, event.data)], LOOK_AGAIN_MS);
        last.lookAgainAt = Date.now() + LOOK_AGAIN_MS;
      }
      noteEvent(this.host, 'coalesced', fn.name, event);
    }
    return due;
  }
}

function nameOf({ fn, event }: Job): string {
  return `${fn.name} ${JSON.stringify(event.data)}`;
}
