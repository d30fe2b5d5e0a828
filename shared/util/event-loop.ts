import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const LONGEST_PAUSE_MS = 1000;
const SHORTEST_PAUSE_MS = 50;
/** Earned by each millisecond of work, so a backlog keeps four fifths of the time however many urgent events come. */
const PAUSE_EARNED = 1 / 4;
const SLICE_MS = 50;
const ITEMS_PER_STEP = 64;

let turnedAt = 0;
let last: Promise<void> = Promise.resolve();
let urgentTasks = 0;
let spare = { ms: LONGEST_PAUSE_MS, at: 0 };
let pause: { over: Promise<void>; end(): void } | undefined;

/**
 * For a backlog that keeps the processor busy. All its tasks together take one step in each turn of the event loop,
 * so an event of another function, which waits dozens of times for the ledger and the catalog, is not held up.
 */
export function yieldTurn(): Promise<void> {
  last = last.then(async () => {
    await nextTurn();
    turnedAt = performance.now();
  });
  return last;
}

/**
 * Goes between the steps of work that grows with its input, since leases and Kafka's heartbeats depend on timers. It
 * gives way only if nothing has for a while, so small input hardly pays for it. Tasks that run side by side each
 * need their own call before each step.
 */
export async function yieldIfDue(): Promise<void> {
  if (!isDue()) return;
  // After I/O, the first of the two comes before any timer.
  await nextTurn();
  await yieldTurn();
}

/** As `map`, for a list of any length. A task that may be long on its own has to breathe too. */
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

/** For input that is known to be small. */
export function atOnce<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** For items that each take little time. */
export function* each<Item>(items: Iterable<Item>, visit: (item: Item, index: number) => unknown): Steps<void> {
  let index = 0;
  for (const item of items) {
    visit(item, index);
    if (++index % ITEMS_PER_STEP === 0) yield;
  }
}

/** Gives way, and first waits a while for urgent tasks to end. */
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
