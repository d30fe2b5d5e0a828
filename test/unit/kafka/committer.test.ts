import type { TopicPartitionOffset } from 'kafkajs';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Committer } from '../../../runtime/kafka/committer.ts';

const at = (partition: number, offset: number) => ({ topic: 't', partition, offset: `${offset}` });

function open() {
  const commit = vi.fn(async (_offsets: TopicPartitionOffset[]) => {});
  const committer = new Committer(commit, pino({ level: 'silent' }));
  onTestFinished(() => committer.close());
  return { committer, commit };
}

test('commits the first offset at once, and then the newest of each partition together', async () => {
  const { committer, commit } = open();

  for (const position of [at(0, 1), at(0, 2), at(1, 7), at(0, 3)]) committer.note(position);
  expect(commit.mock.calls).toEqual([[[at(0, 1)]]]);
  await committer.close();

  expect(commit.mock.calls).toEqual([[[at(0, 1)]], [[at(0, 3), at(1, 7)]]]);
});

test('a failed commit is tried again', async () => {
  const { committer, commit } = open();
  commit.mockRejectedValueOnce(new Error('no coordinator'));

  committer.note(at(0, 1));

  await expect.poll(() => commit.mock.calls, { timeout: 30_000 }).toEqual([[[at(0, 1)]], [[at(0, 1)]]]);
});

test('commits nothing that was due before a rebalance', async () => {
  const { committer, commit } = open();
  for (const position of [at(0, 1), at(0, 2)]) committer.note(position);

  committer.forget();
  await committer.close();

  expect(commit.mock.calls).toEqual([[[at(0, 1)]]]);
});

test('closing does not wait for a broker that keeps failing', async () => {
  const { committer, commit } = open();
  commit.mockRejectedValue(new Error('no coordinator'));
  committer.note(at(0, 1));

  await committer.close();

  expect(commit).toHaveBeenCalledOnce();
});
