import { type Problem, MISDATED } from '../claims/problems.ts';
import type { Context } from '../function.ts';

/** A sender has one entry, for its last wrong date. */
export async function listMisdated(
  { engine }: Pick<Context, 'engine'>,
  sender: string,
  problem: Problem,
): Promise<void> {
  await engine.apply(MISDATED + sender, async () => ({ problems: [problem] }));
}

