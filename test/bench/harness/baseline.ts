import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CHECKOUT } from '../../support/build.ts';
import type { Entrant, Side } from './bench.ts';
import { type Figure, figureOf, ratios, type Sample, type Target } from './figures.ts';
import { cached } from './inputs.ts';
import type { Options } from './options.ts';

export const BASELINE = 'baseline';

const execute = promisify(execFile);

/** The command line as another commit builds it. */
export async function baselineCli(revision: string): Promise<string> {
  const commit = (await execute('git', ['rev-parse', '--short', revision], { cwd: CHECKOUT })).stdout.trim();
  const folder = await cached(`lakeline-${commit}`, async (cwd) => {
    await execute('git', ['archive', '--output', join(cwd, 'source.tar'), commit], { cwd: CHECKOUT });
    await execute('tar', ['-xf', 'source.tar'], { cwd });
    await execute('npm', ['ci', '--no-audit', '--no-fund'], { cwd });
  });
  return join(folder, 'dist', 'lakeline.js');
}

/** Our side once more, as the commit that `--baseline` names. */
export function baselineSide({ baseline }: Options, run: Side): Record<string, Entrant> {
  return baseline ? { [BASELINE]: { run: async (turn) => run({ ...turn, cli: await baselineCli(baseline) }) } } : {};
}

export function cpuFigure(pass: string, ours: Sample[], baseline: Sample[], target?: Target): Figure {
  const shares = ratios(ours, baseline, ({ cpuSeconds, units }) => Number(cpuSeconds) / units);
  return figureOf(`${pass}: CPU, of the baseline's`, shares, target);
}
