import type { Readable } from 'node:stream';

export const CONNECT_TIMEOUT_MS = 5_000;
export const SILENCE_TIMEOUT_MS = 30_000;

/** A request's timeouts end with the headers. This one counts only the time spent waiting for the body. */
export async function* untilSilent(body: Readable): AsyncIterable<Buffer> {
  let waiting = true;
  const timer = setTimeout(() => {
    if (waiting) body.destroy(new Error(`no data came for ${SILENCE_TIMEOUT_MS / 1000} s`));
  }, SILENCE_TIMEOUT_MS).unref();
  try {
    for await (const piece of body) {
      waiting = false;
      yield piece;
      waiting = true;
      timer.refresh();
    }
  } finally {
    clearTimeout(timer);
  }
}
