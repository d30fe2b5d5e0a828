import { readFileSync } from 'node:fs';
import type { Side, Turn, Workload } from '../harness/bench.ts';
import { createTables, openCatalog } from '../harness/catalog.ts';
import { figureOf, rateOf, ratios } from '../harness/figures.ts';
import { openWorkers } from '../harness/workers.ts';
import { checkRuns, lineageRuns } from './lineage.ts';

const RUNS = 2000;
/** Times `--latency`, so 100 ms by default. */
const SLOW_CATALOG = 20;

/** Many jobs, so that their keys spread evenly over the partitions. */
const spreadRuns = (turn: Turn) => lineageRuns(turn, turn.sized(RUNS), Infinity);

/**
 * The worker with the most jobs ends last, and a hash of their names decides which that is. So each round after the
 * first names the jobs anew, alike on both sides.
 */
function inGroupOf(count: number): Side {
  let round = 0;
  return async (turn) => {
    const prefix = ++round === 1 ? 'load_' : `load${round}_`;
    const renamed = (text: string) => text.replaceAll('load_', prefix);
    const [input, catalog] = [await spreadRuns(turn), await openCatalog(turn, SLOW_CATALOG * turn.options.latencyMs)];
    await createTables(catalog, input.expected);
    const workers = await openWorkers(turn, catalog, ['lineage']);
    for (let started = 0; started < count; started++) await workers.start();
    await workers.untilBalanced();
    const lines = renamed(readFileSync(input.file, 'utf8')).trimEnd().split('\n');
    const records = lines.map((value) => ({ value }));
    const sample = await workers.drain(input.runs, () => workers.kafka.send(workers.inbox, records));
    const expected = { ...input.expected, jobs: input.expected.jobs.map(renamed) };
    await checkRuns(catalog, { ...input, expected }, input.runs);
    return { '': sample };
  };
}

export const workers: Workload = {
  summary: '2,000 OpenLineage runs with a catalog that takes 100 ms: three workers beside one',
  sides: () => ({ three: { run: inGroupOf(3) }, one: { run: inGroupOf(1) } }),
  prepare: spreadRuns,
  figures: (of) => [figureOf('rate, three workers over one', ratios(of('three'), of('one'), rateOf), { atLeast: 2.7 })],
};
