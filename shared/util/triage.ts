import { LRUCache } from 'lru-cache';
import { Stuck, Suspect, type Unavailable } from './errors.ts';

/** A call that has failed for this long, with its system up at each failure, is stuck. */
const STUCK_AFTER_MS = 10_000;
/** For this long after a call is judged stuck, its retries get the short timeout. Then the usual one applies again. */
const VERDICT_MS = 5 * 60_000;
const MOST_CALLS = 10_000;

/** How long a probe, or a call that is known to be stuck, waits for its answer. */
export const SHORT_TIMEOUT_MS = 3000;

interface Failing {
  since: number;
  stuckAt?: number;
}

/** Tells an outage of a system from a fault of one call to it. */
export class Triage {
  private readonly failing: LRUCache<string, Failing> = new LRUCache({ max: MOST_CALLS, ttl: 3 * VERDICT_MS });

  constructor(private readonly Outage: new (message: string) => Unavailable) {}

  isStuck(call: string): boolean {
    return Date.now() - (this.failing.get(call)?.stuckAt ?? 0) < VERDICT_MS;
  }

  succeeded(call: string): void {
    this.failing.delete(call);
  }

  /** The error to throw for a call with no usable answer. `probe` tests the system with a known-good call. */
  async failed(call: string, message: string, probe: () => Promise<boolean>): Promise<Error> {
    if (!(await probe().catch(() => false))) {
      this.failing.delete(call);
      return new this.Outage(message);
    }
    const now = Date.now();
    const { since = now, stuckAt } = this.failing.get(call) ?? {};
    const isStuck = now - since >= STUCK_AFTER_MS;
    this.failing.set(call, { since, stuckAt: this.isStuck(call) ? stuckAt : isStuck ? now : undefined });
    return isStuck ? new Stuck(`${message}. This call keeps failing, while others are answered`) : new Suspect(message);
  }
}
