import { waitAtMost } from '../../shared/util/waiting.ts';

const SCRAPE_WAITS_MS = 1000;
/** A reading that has not ended by then counts as failed. */
const OVERDUE_MS = 10_000;
/** A reading is cached for this many times as long as it took, up to `longestKeepMs`. */
const KEEP_FACTOR = 100;
const SHORTEST_KEEP_MS = 1000;

export interface Sample<Value> {
  /** From the last reading that succeeded. */
  value: Value | undefined;
  /** Whether the newest reading succeeded. Undefined until the first has ended or is overdue. */
  up: boolean | undefined;
}

/** Reads only when asked, one reading at a time. It never rejects, and never keeps a scrape waiting for long. */
export function sampler<Value>(
  read: () => Promise<Value>,
  longestKeepMs = SHORTEST_KEEP_MS,
): () => Promise<Sample<Value>> {
  const last: Sample<Value> = { value: undefined, up: undefined };
  let reading: Promise<void> | undefined;
  let startedAt = 0;
  let keepUntil = 0;

  async function refresh(): Promise<void> {
    let keepMs = SHORTEST_KEEP_MS;
    try {
      last.value = await read();
      last.up = true;
      keepMs = Math.min(Math.max(keepMs, (performance.now() - startedAt) * KEEP_FACTOR), longestKeepMs);
    } catch {
      last.up = false;
    }
    keepUntil = performance.now() + keepMs;
  }

  return async (): Promise<Sample<Value>> => {
    if (!reading && performance.now() >= keepUntil) {
      startedAt = performance.now();
      reading = refresh().finally(() => {
        reading = undefined;
      });
    }
    const leftMs = startedAt + SCRAPE_WAITS_MS - performance.now();
    if (reading && leftMs > 0) await waitAtMost(leftMs, reading);
    return reading && performance.now() - startedAt > OVERDUE_MS ? { ...last, up: false } : { ...last };
  };
}
