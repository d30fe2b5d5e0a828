import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { sampler } from '../../../runtime/monitoring/sample.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const after = (ms: number, value: number) => new Promise<number>((resolve) => setTimeout(resolve, ms, value));

it('shares one reading, and keeps a costly one longer', async () => {
  const read = vi.fn(() => after(200, 7));
  const sample = sampler(read, 60_000);
  const both = Promise.all([sample(), sample()]);
  await vi.advanceTimersByTimeAsync(15_000);
  expect([...(await both), await sample()]).toEqual(Array(3).fill({ value: 7, up: true }));
  expect(read).toHaveBeenCalledTimes(1);
  await vi.advanceTimersByTimeAsync(6000);
  void sample();
  expect(read).toHaveBeenCalledTimes(2);
});

it('keeps the last value through a failure, and recovers', async () => {
  const sample = sampler(
    vi.fn().mockResolvedValueOnce(1).mockRejectedValueOnce(new Error('down')).mockResolvedValue(2),
  );
  const seen = [];
  for (let scrapes = 0; scrapes < 3; scrapes++) {
    seen.push(await sample());
    await vi.advanceTimersByTimeAsync(1000);
  }
  expect(seen).toEqual([
    { value: 1, up: true },
    { value: 1, up: false },
    { value: 2, up: true },
  ]);
});

it('answers while a reading hangs, and starts no second one', async () => {
  const read = vi.fn(() => new Promise(() => {}));
  const sample = sampler(read);
  const first = sample();
  await vi.advanceTimersByTimeAsync(1000);
  expect(await first).toEqual({ value: undefined, up: undefined });
  await vi.advanceTimersByTimeAsync(15_000);
  expect(await sample()).toEqual({ value: undefined, up: false });
  expect(read).toHaveBeenCalledTimes(1);
});
