import pLimit from 'p-limit';
import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import {
  type LaneOptions,
  MAX_UNCOMMITTED_RECORDS,
  MAX_WAITING_BYTES,
  MAX_WAITING_RECORDS,
  PartitionLane,
} from '../../../runtime/kafka/partition-lane.ts';
import type { Received } from '../../../runtime/kafka/received.ts';

const records = (from: number, count = 1) =>
  Array.from({ length: count }, (_, index) => ({ topic: 't', partition: 0, offset: `${from + index}`, value: '{}' }));

/** One record for each letter, which is its key. Its data is its offset. */
const keyed = (keys: string, from = 0) =>
  [...keys].map((key, index) => ({
    topic: 't',
    partition: 0,
    offset: from + index,
    key: Buffer.from(key),
    value: `${from + index}`,
  }));
const offsetsIn = ({ batch }: { batch: Received[] }) => batch.map((one) => 'event' in one && one.event.data);

function openLane(options: Partial<LaneOptions> = {}) {
  const calls: { batch: Received[]; signal: AbortSignal; resolve(): void; reject(error: Error): void }[] = [];
  const commit = vi.fn((_offset: string) => {});
  const resume = vi.fn();
  const pause = vi.fn(() => resume);
  const lane = new PartitionLane({
    onBatch: (batch, signal) => new Promise((resolve, reject) => calls.push({ batch, signal, resolve, reject })),
    onProgress: commit,
    log: pino({ level: 'silent' }),
    ...options,
  });
  return { lane, calls, commit, pause, resume };
}

test('what arrives while a batch is held is handed over next, as one batch', async () => {
  const { lane, calls, commit, pause } = openLane();
  for (const offset of [5, 6, 7]) lane.add(records(offset), pause);
  expect(lane.firstUnfinished).toBe('5');
  expect(commit).not.toHaveBeenCalled();

  calls[0]?.resolve();

  await expect.poll(() => calls.map(({ batch }) => batch.length)).toEqual([1, 2]);
  expect(commit.mock.calls).toEqual([['6']]);
  expect(lane.firstUnfinished).toBe('6');
  expect(pause).not.toHaveBeenCalled();
});

test('pauses fetching while too much waits', async () => {
  const { lane, calls, pause, resume } = openLane();
  lane.add(records(0), pause);
  lane.add(records(1, MAX_WAITING_RECORDS), pause);
  expect([pause.mock.calls.length, resume.mock.calls.length]).toEqual([1, 0]);

  calls[0]?.resolve();

  await expect.poll(() => resume).toHaveBeenCalledOnce();
});

test('hands a large fetch over a part at a time, and fetches again when little is left', async () => {
  const { lane, calls, commit, pause, resume } = openLane();
  const large = records(0, 7).map((record) => ({ ...record, value: `"${'x'.repeat(300_000)}"` }));
  lane.add(large, pause);
  expect([calls[0]?.batch.length, pause.mock.calls.length, resume.mock.calls.length]).toEqual([2, 1, 0]);

  calls[0]?.resolve();

  await expect.poll(() => calls.map(({ batch }) => batch.length)).toEqual([2, 2]);
  expect([commit.mock.calls, lane.firstUnfinished, resume.mock.calls.length]).toEqual([[['2']], '2', 1]);
});

test('a slow key holds back only its own records, and the commit', async () => {
  const { lane, calls, commit, pause } = openLane({ byKey: true });
  lane.add(keyed('abab'), pause);
  lane.add(keyed('bab', 4), pause);
  expect(calls.map(offsetsIn)).toEqual([
    [0, 2],
    [1, 3],
  ]);

  calls[1]?.resolve();
  await expect.poll(() => calls.slice(2).map(offsetsIn)).toEqual([[4, 6]]);
  expect([commit.mock.calls, lane.firstUnfinished]).toEqual([[], '0']);
  calls[0]?.resolve();
  await expect.poll(() => calls.slice(3).map(offsetsIn)).toEqual([[5]]);
  calls[3]?.resolve();
  calls[2]?.resolve();

  await expect.poll(() => commit.mock.calls).toEqual([['4'], ['7']]);
  expect(lane.firstUnfinished).toBeUndefined();
});

test('reading ahead, the records of a key gather until any lane has a call free', async () => {
  const readAhead = { bytes: 2 * MAX_WAITING_BYTES, limit: pLimit(2) };
  const [busy, { lane, calls, pause }] = [openLane({ byKey: true, readAhead }), openLane({ byKey: true, readAhead })];
  const large = { topic: 't', partition: 0, key: 'z', value: `"${'x'.repeat(MAX_WAITING_BYTES)}"` };
  busy.lane.add(keyed('xy'), busy.pause);
  await expect.poll(() => busy.calls.length).toBe(2);
  lane.add(keyed('ab'), pause);
  lane.add([...keyed('baba', 2), { ...large, offset: 6 }], pause);
  expect(pause).not.toHaveBeenCalled();
  lane.add([{ ...large, offset: 7 }], pause);
  expect([calls.length, pause.mock.calls.length]).toEqual([0, 1]);

  busy.calls[1]?.resolve();

  await expect.poll(() => calls.map(offsetsIn)).toEqual([[0, 3, 5]]);
});

test('a call that waits for its turn is not made after a shutdown', async () => {
  const { lane, calls, commit, pause } = openLane({ byKey: true, readAhead: { bytes: 1, limit: pLimit(1) } });
  lane.add(keyed('a'), pause);

  await lane.finish();

  expect([calls, commit.mock.calls, lane.firstUnfinished]).toEqual([[], [], '0']);
});

test('other keys get only so far ahead of a slow one', async () => {
  const { lane, calls, commit, pause, resume } = openLane({ byKey: true });
  lane.add(keyed(`a${'b'.repeat(MAX_UNCOMMITTED_RECORDS)}`), pause);
  calls[1]?.resolve();
  await new Promise(setImmediate);
  expect([pause.mock.calls.length, resume.mock.calls.length]).toEqual([1, 0]);

  calls[0]?.resolve();

  await expect.poll(() => resume).toHaveBeenCalledOnce();
  expect(commit.mock.calls).toEqual([[`${MAX_UNCOMMITTED_RECORDS + 1}`]]);
});

test('at shutdown, no offset passes a record whose call was aborted', async () => {
  const { lane, calls, commit, pause } = openLane({ byKey: true });
  lane.add(keyed('abac'), pause);

  const finished = lane.finish();
  calls[0]?.resolve();
  calls[1]?.reject(new Error('aborted'));
  calls[2]?.resolve();
  await finished;

  expect([commit.mock.calls, lane.firstUnfinished]).toEqual([[['1']], '1']);
});

test.each([
  ['resolves', [['1']]],
  ['rejects', []],
])('at shutdown, a handler that %s leads to commits %j and no further batch', async (outcome, commits) => {
  const { lane, calls, commit, pause } = openLane();
  lane.add(records(0), pause);
  lane.add(records(1), pause);

  const finished = lane.finish();
  if (outcome === 'resolves') calls[0]?.resolve();
  else calls[0]?.reject(new Error('aborted'));
  await finished;

  expect(calls.map(({ signal }) => signal.aborted)).toEqual([true]);
  expect(commit.mock.calls).toEqual(commits);
});

test('a revoked lane commits nothing and leaves its partition unpaused', async () => {
  const { lane, calls, commit, pause, resume } = openLane();
  lane.add(records(0), pause);
  lane.add(records(1, MAX_WAITING_RECORDS), pause);

  lane.revoke();
  calls[0]?.resolve();
  await lane.finish();

  expect(commit).not.toHaveBeenCalled();
  expect(resume).toHaveBeenCalledOnce();
});
