import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const LONGEST_PAUSE_MS = 1000;
const SHORTEST_PAUSE_MS = 50;
/** Pause time earned per millisecond of work, so a backlog keeps 80% of the time however many urgent events come. */
const PAUSE_EARNED = 1 / 4;
const SLICE_MS = 50;
const ITEMS_PER_STEP = 64;

let turnedAt = 0;
let last: Promise<void> = Promise.resolve();
let urgentTasks = 0;
let spare = { ms: LONGEST_PAUSE_MS, at: 0 };
let pause: { over: Promise<void>; end(): void } | undefined;

/**
 * For a CPU-bound backlog. Its tasks together take one step per turn of the event loop, so that they do not delay
 * another function's event, which waits dozens of times for the ledger and the catalog.
 */
export function yieldTurn(): Promise<void> {
  last = last.then(async () => {
    await nextTurn();
    turnedAt = performance.now();
  });
  return last;
}

/**
 * Call between the steps of work that grows with its input, since leases and Kafka's heartbeats depend on timers. It
 * yields only if nothing has for `SLICE_MS`, so small input hardly pays. Concurrent tasks must each call it.
 */
export async function yieldIfDue(): Promise<void> {
  if (!isDue()) return;
  // Two turns, since after I/O the first one comes before any timer has run.
  await nextTurn();
  await yieldTurn();
}

/** As `map`, but yields to the event loop between items. A `task` that can take long must yield too. */
export async function mapInTurns<Item, Result>(
  items: Iterable<Item>,
  task: (item: Item, index: number) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  await inTurns(each(items, (item, index) => results.push(task(item, index))));
  return results;
}

/** Pure work that may be long. It yields wherever it can be interrupted. */
export type Steps<Result> = Generator<void, Result, void>;

export async function inTurns<Result>(steps: Steps<Result>): Promise<Result> {
  for (;;) {
    if (isDue()) await yieldIfDue();
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Runs the steps without yielding, for input that is known to be small. */
export function atOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Visits items as `Steps`, yielding every `ITEMS_PER_STEP`. For items that each take little time. */
export function* each<Item>(items: Iterable<Item>, visit: (item: Item, index: number) => unknown): Steps<void> {
  let index = 0;
  for (const item of items) {
    visit(item, index);
    if (++index % ITEMS_PER_STEP === 0) yield;
  }
}

/** Waits a limited time for urgent tasks to end, and then yields a turn. */
export async function yieldToUrgent(): Promise<void> {
  if (urgentTasks > 0) pause ??= startPause();
  await pause?.over;
  await yieldTurn();
}

export async function urgently<Result>(task: () => Promise<Result>): Promise<Result> {
  urgentTasks++;
  try {
    return await task();
  } finally {
    if (--urgentTasks === 0) pause?.end();
  }
}

function isDue(): boolean {
  return performance.now() - turnedAt >= SLICE_MS;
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
