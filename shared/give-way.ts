import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const LONGEST_PAUSE_MS = 1000;
const SHORTEST_PAUSE_MS = 50;
/** Earned by each millisecond of work, so a backlog keeps four fifths of the time however many urgent events come. */
const PAUSE_EARNED = 1 / 4;

let last: Promise<void> = Promise.resolve();
let urgentTasks = 0;
let spare = { ms: LONGEST_PAUSE_MS, at: 0 };
let pause: { over: Promise<void>; end(): void } | undefined;

/**
 * For a backlog that keeps the processor busy. All its tasks together take one step in each turn of the event loop,
 * so an event of another function, which waits dozens of times for the ledger and the catalog, is not held up.
 */
export function giveWay(): Promise<void> {
  last = last.then(() => nextTurn());
  return last;
}

/** Gives way, and first waits a while for urgent tasks to end. */
export async function standBack(): Promise<void> {
  if (urgentTasks > 0) pause ??= startPause();
  await pause?.over;
  await giveWay();
}

export async function urgently<Result>(task: () => Promise<Result>): Promise<Result> {
  urgentTasks++;
  try {
    return await task();
  } finally {
    if (--urgentTasks === 0) pause?.end();
  }
}

function startPause(): typeof pause {
  const began = performance.now();
  const allowedMs = Math.min(LONGEST_PAUSE_MS, spare.ms + (began - spare.at) * PAUSE_EARNED);
  if (allowedMs < SHORTEST_PAUSE_MS) return undefined;
  const ending = new AbortController();
  const settle = (): void => {
    const at = performance.now();
    spare = { ms: allowedMs - (at - began), at };
    pause = undefined;
  };
  const over = sleep(allowedMs, undefined, { signal: ending.signal }).then(settle, settle);
  return { over, end: (): void => ending.abort() };
}
