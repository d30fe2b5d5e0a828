import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

const LONGEST_STANDSTILL_MS = 180_000;
const REPORTS_APART_MS = 10_000;

/** Reports progress, and ends a campaign that has stopped making any. */
export class Watch {
  /** Rejects on a standstill. */
  readonly stalled: Promise<never>;
  private readonly notes = new Map<string, string>();
  private readonly ending = new AbortController();
  private movedAt = Date.now();

  constructor(report: (line: string) => void) {
    setMaxListeners(0, this.ending.signal);
    this.stalled = (async () => {
      for (;;) {
        await this.pause(REPORTS_APART_MS);
        const line = [...this.notes].map((note) => note.join(': ')).join(', ');
        report(line);
        if (Date.now() - this.movedAt > LONGEST_STANDSTILL_MS) throw new Error(`The campaign stands still at ${line}`);
      }
    })();
    this.stalled.catch(() => {});
  }

  note(topic: string, state: string): void {
    if (this.notes.get(topic) !== state) this.movedAt = Date.now();
    this.notes.set(topic, state);
  }

  /** Every loop of the campaign waits through this, so `end` ends them all. */
  pause(ms = 100): Promise<void> {
    return sleep(ms, undefined, { signal: this.ending.signal });
  }

  end(): void {
    this.ending.abort();
  }
}
