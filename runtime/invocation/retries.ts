import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidInput } from '../../events/errors.ts';
import {
  LockBusy,
  messageOf,
  Stuck,
  Suspect,
  stopsEverything,
  Throttled,
  type Unavailable,
} from '../../shared/util/errors.ts';

const PAUSES_MS = [100, 500];

const LONGEST_WAIT_MS = 2000;

export interface RetryOptions {
  /** Waits out an outage of the catalog or ledger until this is aborted. Any other outage gets three tries. */
  waitUntil?: AbortSignal;
  /** Called before each pause of such a wait. */
  onWait?: (error: Unavailable, isFirst: boolean) => void;
  /** For manual calls, which no sender retries: the total time to wait for a system that is up but busy. */
  throttledMs?: number;
}

/** Invalid input and a stuck call get one try, and other failures three. No lock is held during a pause. */
export async function withRetries<Result>(
  task: () => Promise<Result>,
  { waitUntil, onWait, throttledMs = 0 }: RetryOptions = {},
): Promise<Result> {
  let [spareMs, lastReason] = [throttledMs, ''];
  for (let failures = 0, waits = 0; ; ) {
    waitUntil?.throwIfAborted();
    try {
      return await task();
    } catch (error) {
      const askedMs = error instanceof Throttled ? error.retryAfterMs : 0;
      const isFinal =
        error instanceof InvalidInput || error instanceof Stuck || (error instanceof LockBusy && !throttledMs);
      // A call that fails the same way twice is retried until it is declared `Stuck`. Other failures count as usual.
      const isRepeat = error instanceof Suspect && error.message === lastReason;
      lastReason = messageOf(error);
      const isPassing = (error instanceof Throttled || isRepeat) && askedMs < spareMs;
      const waiting = stopsEverything(error) && (waitUntil !== undefined || isPassing);
      if (waiting) onWait?.(error, waits === 0);
      const pauseMs = waiting ? Math.min(100 * 2 ** waits++, LONGEST_WAIT_MS) : PAUSES_MS[failures++];
      if (pauseMs === undefined || isFinal) throw error;
      const napMs = (waiting ? askedMs : 0) + pauseMs * (0.75 + Math.random() / 2);
      spareMs -= napMs;
      await sleep(napMs, undefined, { signal: waitUntil });
    }
  }
}
