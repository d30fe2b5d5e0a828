import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_BACKOFF_MS = 100;

/** Waits longer with each failure in a row, up to `maxMs`. Returns at once when the signal aborts. */
export async function backOff(failures: number, maxMs: number, signal: AbortSignal): Promise<void> {
  const delay = Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), maxMs);
  await sleep(delay * (0.75 + Math.random() / 4), undefined, { signal }).catch(() => {});
}

/** Waits until the work ends, well or badly, or the time is up. */
export async function waitAtMost(limitMs: number, work: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const timeUp = new Promise((resolve) => {
    timer = setTimeout(resolve, limitMs);
  });
  await Promise.race([work.catch(() => {}), timeUp]);
  clearTimeout(timer);
}
