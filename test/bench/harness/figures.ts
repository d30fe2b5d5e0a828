/** One pass of one side. Time and CPU leave the start-up out, where that is given apart. */
export interface Sample {
  /** How much work it was: runs, tables, models, files or events. */
  units: number;
  seconds: number;
  cpuSeconds?: number;
  peakMib?: number;
  startSeconds?: number;
  startCpuSeconds?: number;
  calls?: number;
  writes?: number;
  replyBytes?: number;
  routes?: Record<string, number>;
  statements?: number;
  roundTrips?: number;
  /** What the ledger sent. */
  ledgerBytes?: number;
  /** What the ledger grew by. */
  storedBytes?: number;
  /** Of one core. Near 1, a catalog with one thread is what bounds the rate. */
  catalogBusy?: number;
  /** Of all cores, by every process on the machine. */
  machineBusy?: number;
  meanMs?: number;
  /** The share of events that were applied within a second. */
  withinSecond?: number;
  p50Ms?: number;
  p95Ms?: number;
  p99Ms?: number;
  worstMs?: number;
}

export type Target = { atLeast: number } | { atMost: number } | { under: number };

export interface Spread {
  median: number;
  least: number;
  most: number;
}

export interface Figure extends Spread {
  name: string;
  /** One for each round. */
  values: number[];
  target?: Target;
  met?: boolean;
}

export function percentile(values: number[], rank: number): number {
  return values.toSorted((one, other) => one - other)[Math.max(0, Math.ceil((values.length * rank) / 100) - 1)] ?? NaN;
}

export function spreadOf(values: number[]): Spread {
  const sorted = values.toSorted((one, other) => one - other);
  const at = (index: number) => sorted[index] ?? NaN;
  const middle = (sorted.length - 1) / 2;
  return { median: (at(Math.floor(middle)) + at(Math.ceil(middle))) / 2, least: at(0), most: at(sorted.length - 1) };
}

export function delaysOf(delaysMs: number[]): Pick<Sample, 'p50Ms' | 'p95Ms' | 'p99Ms' | 'worstMs'> {
  const [p50Ms, p95Ms, p99Ms, worstMs] = [50, 95, 99, 100].map((rank) => percentile(delaysMs, rank));
  return { p50Ms, p95Ms, p99Ms, worstMs };
}

export const rateOf = ({ units, seconds }: Sample) => units / seconds;

/** Round by round. A side that ran fewer rounds lends them in turn. */
export function ratios(ours: Sample[], theirs: Sample[], of: (sample: Sample) => number | undefined): number[] {
  if (theirs.length === 0) return [];
  return ours.map((sample, round) => Number(of(sample)) / Number(of(theirs[round % theirs.length] as Sample)));
}

/** A ratio or a time is judged by its median. A count, which noise cannot excuse, must hold in every round. */
export function figureOf(
  name: string,
  values: number[],
  target?: Target,
  judge: 'median' | 'every' = 'median',
): Figure {
  const spread = spreadOf(values);
  const judged = judge === 'every' ? values : [spread.median];
  const met = target && values.length > 0 ? judged.every((value) => meets(value, target)) : undefined;
  return { name, values, ...spread, target, met };
}

function meets(value: number, target: Target): boolean {
  if ('atLeast' in target) return value >= target.atLeast;
  return 'atMost' in target ? value <= target.atMost : value < target.under;
}
