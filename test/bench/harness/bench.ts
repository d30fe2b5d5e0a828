import { messageOf } from '../../../shared/util/errors.ts';
import { type Figure, figureOf, rateOf, ratios, type Sample } from './figures.ts';
import type { Options } from './options.ts';
import type { Report } from './report.ts';
import type { Stack } from './stack.ts';

/** What one side has for one round. */
export interface Turn {
  options: Options;
  stack: Stack;
  /** Another build of Lakeline's command line than this checkout's. */
  cli?: string;
  /** The full size of something, scaled for this turn. */
  sized(full: number): number;
  /** The factor by which a growth workload has raised the scale. */
  grown: number;
  /** Runs when the turn ends, last in first out. */
  defer(release: () => unknown): void;
}

/** Runs one side from fresh state, checks its answer, and gives a sample for each pass. */
export type Side = (turn: Turn) => Promise<Record<string, Sample>>;

export interface Entrant {
  run: Side;
  isPeer?: boolean;
  grown?: number;
}

export interface Workload {
  summary: string;
  sides(options: Options): Record<string, Entrant>;
  /** Makes the inputs and installs the peer, which a side otherwise does when it first needs them. */
  prepare?(turn: Turn, isPeer: boolean): Promise<unknown>;
  figures(samplesOf: (side: string, pass?: string) => Sample[], options: Options): Figure[];
}

export const OURS = 'Lakeline';
export const WORKER_MIB = 256;

/** The sides take turns. One that fails is reported, and left out of later rounds. */
export async function runWorkload(name: string, workload: Workload, options: Options, stack: Stack): Promise<Report> {
  const report: Report = { workload: name, samples: {}, figures: [], failures: [] };
  const labelOf = (side: string, pass?: string) => (pass ? `${side}, ${pass}` : side);
  const sides = new Map(Object.entries(workload.sides(options)));
  for (let round = 1; round <= (options.prepare ? 1 : options.rounds); round++) {
    for (const [side, { run, isPeer = false, grown = 1 }] of sides) {
      if (isPeer && round > options.peerRounds) continue;
      console.error(`${name}: ${options.prepare ? 'preparing' : `round ${round},`} ${side}`);
      const scale = (isPeer ? options.peerScale : options.scale) * grown;
      const releases: (() => unknown)[] = [];
      const sized = (full: number) => Math.max(1, Math.round(full * scale));
      const turn: Turn = { options, stack, sized, grown, defer: (release) => releases.unshift(release) };
      try {
        if (options.prepare) await workload.prepare?.(turn, isPeer);
        else for (const [pass, sample] of Object.entries(await run(turn))) note(labelOf(side, pass), sample);
      } catch (error) {
        report.failures.push(`${side}, round ${round}: ${messageOf(error)}`);
        sides.delete(side);
      }
      for (const release of releases) await Promise.resolve().then(release).catch(console.error);
    }
  }
  function note(label: string, sample: Sample): void {
    report.samples[label] = [...(report.samples[label] ?? []), sample];
  }
  if (!options.prepare) {
    report.figures = workload.figures((side, pass) => report.samples[labelOf(side, pass)] ?? [], options);
  }
  return report;
}

export function rateFigure(pass: string, ours: Sample[], theirs: Sample[], atLeast: number): Figure {
  return figureOf(`${pass}: rate, times the peer's`, ratios(ours, theirs, rateOf), { atLeast });
}

export function countFigure(
  name: string,
  samples: Sample[],
  of: (sample: Sample) => number | undefined,
  atMost: number,
): Figure {
  return figureOf(
    name,
    samples.map((sample) => Number(of(sample))),
    { atMost },
    'every',
  );
}

interface Growth {
  run: Side;
  passes: string[];
  prepare: Workload['prepare'];
  /** The limit on memory, if not a worker's. */
  underMib?: number;
}

/** Our side of a workload, at its size and at `--growth` times that. */
export function growthOf(name: string, { run, passes, prepare, underMib = WORKER_MIB }: Growth): Workload {
  return {
    summary: `${name}, at its size and at ten times that`,
    sides: ({ growth }) => ({ small: { run }, large: { run, grown: growth } }),
    prepare,
    figures: (samplesOf, { growth }) =>
      passes.flatMap((pass) => {
        const [large, prefix] = [samplesOf('large', pass), pass && `${pass}: `];
        const times = ratios(large, samplesOf('small', pass), ({ seconds }) => seconds);
        const peaks = large.map(({ peakMib }) => Number(peakMib));
        return [
          figureOf(`${prefix}time, large over small`, times, { atMost: (growth * 11) / 10 }),
          figureOf(`${prefix}peak MiB, large`, peaks, { under: underMib }, 'every'),
        ];
      }),
  };
}
