import { type Figure, rateOf, type Sample, spreadOf, type Target } from './figures.ts';

export interface Report {
  workload: string;
  /** By side and pass, one for each round. */
  samples: Record<string, Sample[]>;
  figures: Figure[];
  failures: string[];
}

const perUnit = (value: number | undefined, { units }: Sample) => (value === undefined ? undefined : value / units);

const ROWS: Record<string, (sample: Sample) => number | undefined> = {
  units: (sample) => sample.units,
  seconds: (sample) => sample.seconds,
  'units a second': rateOf,
  'CPU s': (sample) => sample.cpuSeconds,
  'CPU ms a unit': (sample) => perUnit(sample.cpuSeconds && 1000 * sample.cpuSeconds, sample),
  'peak MiB': (sample) => sample.peakMib,
  'start-up s': (sample) => sample.startSeconds,
  'start-up CPU s': (sample) => sample.startCpuSeconds,
  'calls a unit': (sample) => perUnit(sample.calls, sample),
  'writes a unit': (sample) => perUnit(sample.writes, sample),
  'statements a unit': (sample) => perUnit(sample.statements, sample),
  'round trips a unit': (sample) => perUnit(sample.roundTrips, sample),
  'bytes read a unit': (sample) => perUnit(sample.ledgerBytes, sample),
  'bytes stored a unit': (sample) => perUnit(sample.storedBytes, sample),
  'catalog busy, of a core': (sample) => sample.catalogBusy,
  'machine busy': (sample) => sample.machineBusy,
  'mean delay ms': (sample) => sample.meanMs,
  'within a second': (sample) => sample.withinSecond,
  'p50 ms': (sample) => sample.p50Ms,
  'p95 ms': (sample) => sample.p95Ms,
  'p99 ms': (sample) => sample.p99Ms,
  'worst ms': (sample) => sample.worstMs,
};

export function reportLines({ workload, samples, figures, failures }: Report, withRoutes: boolean): string[] {
  const sides = Object.entries(samples);
  const rows = Object.entries(ROWS)
    .map(([name, of]) => [name, ...sides.map(([, rounds]) => spreadText(rounds.flatMap((one) => of(one) ?? [])))])
    .filter(([, ...cells]) => cells.some(Boolean));
  const routes = sides.flatMap(([side, rounds]) =>
    Object.entries(rounds.at(-1)?.routes ?? {})
      .sort(([, one], [, other]) => other - one)
      .map(([route, count]) => [side, String(count), route]),
  );
  return [
    `\n## ${workload}`,
    ...aligned([['', ...sides.map(([side]) => side)], ...rows]),
    ...(withRoutes ? ['', ...aligned(routes)] : []),
    '',
    ...aligned(figures.map(figureCells)),
    ...failures.map((failure) => `FAILED: ${failure}`),
  ];
}

export function summaryLines(reports: Report[]): string[] {
  const rows = reports.flatMap(({ workload, figures, failures }) => [
    ...figures.filter(({ target }) => target).map((figure) => [workload, ...figureCells(figure)]),
    ...failures.map(() => [workload, '', '', '', 'FAILED']),
  ]);
  return ['\n## Targets', ...aligned(rows)];
}

function figureCells({ name, values, target, met }: Figure): string[] {
  const verdict = met === undefined ? '' : met ? 'met' : 'MISSED';
  return [name, spreadText(values) || 'not measured', target ? targetText(target) : '', verdict];
}

function targetText(target: Target): string {
  if ('atLeast' in target) return `at least ${short(target.atLeast)}`;
  return 'atMost' in target ? `at most ${short(target.atMost)}` : `under ${short(target.under)}`;
}

function spreadText(values: number[]): string {
  if (values.length === 0) return '';
  const { median, least, most } = spreadOf(values);
  return short(least) === short(most) ? short(median) : `${short(median)} (${short(least)} to ${short(most)})`;
}

function short(value: number): string {
  return String(value >= 100 ? Math.round(value) : Number(value.toPrecision(3)));
}

function aligned(rows: string[][]): string[] {
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(width(column)))
      .join('  ')
      .trimEnd(),
  );
}
