import { OURS, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { CONNECTOR, connectorPython } from '../harness/connector.ts';
import type { Sample } from '../harness/figures.ts';

export const PASSES = ['first pass', 'second pass'];

export async function twice(pass: () => Promise<Sample>, check: () => Promise<void>): Promise<Record<string, Sample>> {
  const samples: Record<string, Sample> = {};
  for (const name of PASSES) {
    samples[name] = await pass();
    await check();
  }
  return samples;
}

/** A command beside an official connector, on an empty catalog and then again with nothing changed. */
export function twoPasses(
  summary: string,
  ours: Side,
  theirs: Side,
  input: (turn: Turn) => Promise<unknown>,
): Omit<Workload, 'figures'> {
  return {
    summary,
    sides: () => ({ [OURS]: { run: ours }, [CONNECTOR]: { run: theirs, isPeer: true } }),
    prepare: (turn, isPeer) => Promise.all([input(turn), isPeer && connectorPython()]),
  };
}
