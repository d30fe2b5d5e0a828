import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { TooLarge } from '../../../events/errors.ts';
import {
  BATCH_BYTES,
  type Batch,
  DEADLINE_MS,
  MAX_QUEUED_BYTES,
  MAX_RECORD_BYTES,
  PublishQueue,
} from '../../../runtime/kafka/publish-queue.ts';
import { Unavailable } from '../../../shared/util/errors.ts';

let queue: PublishQueue;

beforeEach(() => {
  vi.useFakeTimers();
  queue = new PublishQueue();
});
afterEach(() => void vi.useRealTimers());

const record = (key: string, bytes = 1) => ({ key, value: 'x'.repeat(bytes), headers: {} });
const keysOf = (batch: Batch) => batch.records.map(({ key }) => key).join('');

/** Plays the broker until the queue is empty, and gives the batches that it took. */
function drain(isTooLarge = (_: Batch) => false): string[] {
  const taken: string[] = [];
  for (let batch = queue.nextBatch(); batch; batch = queue.nextBatch()) {
    if (isTooLarge(batch)) queue.split(batch);
    else {
      taken.push(`${batch.topic}:${keysOf(batch)}`);
      queue.acknowledge(batch);
    }
  }
  return taken;
}

test("joins callers' records by topic, in order, and leaves no timer", async () => {
  const calls = [
    queue.add('t', [record('a'), record('b')]),
    queue.add('u', [record('c')]),
    queue.add('t', [record('d')]),
  ];

  expect(drain()).toEqual(['t:abd', 'u:c']);
  await Promise.all(calls);
  expect(vi.getTimerCount()).toBe(0);
});

test('caps a batch by bytes, and sends a larger record alone', () => {
  const third = BATCH_BYTES / 3;
  void queue.add('t', [
    record('a', third),
    record('b', third),
    record('c', third),
    record('d', BATCH_BYTES),
    record('e'),
  ]);

  expect(drain()).toEqual(['t:ab', 't:c', 't:d', 't:e']);
});

test('a call resolves only with its last record', async () => {
  const resolved = vi.fn();
  void queue.add('t', [record('a', BATCH_BYTES), record('b')]).then(resolved);

  queue.acknowledge(queue.nextBatch() as Batch);
  await vi.advanceTimersByTimeAsync(1);
  expect(resolved).not.toHaveBeenCalled();

  drain();
  await vi.advanceTimersByTimeAsync(1);
  expect(resolved).toHaveBeenCalled();
});

test('a record that the broker finds too large fails only its own caller', async () => {
  const calls = Promise.allSettled([...'abcXdef'].map((key) => queue.add('t', [record(key)])));

  const taken = drain((batch) => keysOf(batch).includes('X'));

  expect(taken.join('').replaceAll('t:', '')).toBe('abcdef');
  expect((await calls).flatMap((call, index) => (call.status === 'rejected' ? [index, call.reason] : []))).toEqual([
    3,
    expect.any(TooLarge),
  ]);
});

test('a record past the limit is refused before any of its call is queued', async () => {
  await expect(queue.add('t', [record('a'), record('b', MAX_RECORD_BYTES)])).rejects.toThrow(TooLarge);
  expect(queue.nextBatch()).toBeUndefined();
});

test('gives up at the deadline, and says why', async () => {
  queue.obstacle = 'connection refused';
  const call = queue.add('t', [record('a')]).catch((error) => error);

  await vi.advanceTimersByTimeAsync(DEADLINE_MS);

  expect(await call).toEqual(new Unavailable('Kafka did not take the event in time: connection refused'));
  expect(queue.nextBatch()).toBeUndefined();
});

test('a full queue refuses at once, and takes records again when it has drained', async () => {
  const large = record('a', MAX_QUEUED_BYTES / 4 - 1);
  void queue.add('t', Array(4).fill(large));

  await expect(queue.add('t', [record('b')])).rejects.toThrow(Unavailable);
  drain();
  void queue.add('t', [record('b')]);
  expect(drain()).toEqual(['t:b']);
});
