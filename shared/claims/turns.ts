import type { Ledger } from '../ledger/ledger.ts';
import { checkpoints, readCheckpoint } from './checkpoint.ts';

/** Tells one of all the processes on a ledger that it is its turn, at most once in `apartMs`. A no costs one read. */
export async function takeTurn(ledger: Ledger, key: string, apartMs: number): Promise<boolean> {
  const isDue = async (): Promise<boolean> =>
    Math.abs(Date.now() - ((await readCheckpoint<number>(ledger, key)) ?? 0)) >= apartMs;
  if (!(await isDue())) return false;
  return ledger.withLocks([key], async (lock) => {
    const due = await isDue();
    if (due) await lock.commit([checkpoints.put({ key, state: Date.now() })]);
    return due;
  });
}
