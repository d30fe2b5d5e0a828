import { pino } from 'pino';
import { expect, test, vi } from 'vitest';
import { MAX_WAITING_RECORDS, PartitionLane } from '../../../runtime/kafka/partition-lane.ts';
import type { Received } from '../../../runtime/kafka/received.ts';

const records = (from: number, count = 1) =>
  Array.from({ length: count }, (_, index) => ({ topic: 't', partition: 0, offset: `${from + index}`, value: '{}' }));

function openLane() {
  const calls: { batch: Received[]; signal: AbortSignal; resolve(): void; reject(error: Error): void }[] = [];
  const commit = vi.fn(async (_offset: string) => {});
  const resume = vi.fn();
  const pause = vi.fn(() => resume);
  const lane = new PartitionLane({
    onBatch: (batch, signal) => new Promise((resolve, reject) => calls.push({ batch, signal, resolve, reject })),
    commit,
    log: pino({ level: 'silent' }),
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
  const large = records(0, 5).map((record) => ({ ...record, value: `"${'x'.repeat(600_000)}"` }));
  lane.add(large, pause);
  expect([calls[0]?.batch.length, pause.mock.calls.length, resume.mock.calls.length]).toEqual([2, 1, 0]);

  calls[0]?.resolve();

  await expect.poll(() => calls.map(({ batch }) => batch.length)).toEqual([2, 2]);
  expect([commit.mock.calls, lane.firstUnfinished, resume.mock.calls.length]).toEqual([[['2']], '2', 1]);
});

test('a failed commit is tried again without applying the batch again', async () => {
  const { lane, calls, commit, pause } = openLane();
  commit.mockRejectedValueOnce(new Error('no coordinator'));
  lane.add(records(0), pause);

  calls[0]?.resolve();

  await expect.poll(() => commit.mock.calls, { timeout: 30_000 }).toEqual([['1'], ['1']]);
  expect(calls).toHaveLength(1);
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
