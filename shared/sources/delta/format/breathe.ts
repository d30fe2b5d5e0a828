import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;
let lastBreath = 0;

/** Lets timers run during long decoding, since leases and Kafka heartbeats depend on them. */
export async function breathe(): Promise<void> {
  if (performance.now() - lastBreath < SLICE_MS) return;
  await setImmediate();
  lastBreath = performance.now();
}
