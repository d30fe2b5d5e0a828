import type { Side, Turn, Workload } from '../harness/bench.ts';
import { createTables, openCatalog } from '../harness/catalog.ts';
import { figureOf, ratios, type Sample } from '../harness/figures.ts';
import { meteredLedger } from '../harness/ledger-meter.ts';
import { openWorkers } from '../harness/workers.ts';
import { checkRuns, lineageRuns } from './lineage.ts';

const JOBS = 300;
/** Allows for noise in time, and for longer keys in bytes. */
const AS_GOOD = { atMost: 1.1 };

type Inputs = 'shared' | 'own';

const runsOf = (turn: Turn, inputs: Inputs) => lineageRuns(turn, 4 * turn.sized(JOBS), Infinity, inputs);

/** Every job has run four times. Then each runs once more. */
function reading(inputs: Inputs): Side {
  return async (turn) => {
    const [input, catalog, ledger] = [await runsOf(turn, inputs), await openCatalog(turn), await meteredLedger(turn)];
    await createTables(catalog, input.expected);
    const workers = await openWorkers(turn, catalog, ['lineage'], { LAKELINE_LEDGER: ledger.url });
    await workers.start();
    await workers.untilBalanced();
    const pass = async (file: string, units: number): Promise<Sample> => ({
      ...(await workers.drain(units, () => workers.kafka.sendFile(workers.inbox, file))),
      ...ledger.take(),
    });
    const passes = {
      'first runs': await pass(input.file, input.runs),
      'next run': await pass(input.nextFile, input.jobs),
    };
    await checkRuns(catalog, input, input.runs + input.jobs);
    return passes;
  };
}

export const sharedInput: Workload = {
  summary: '300 jobs that all read one table, beside 300 that each read their own',
  sides: () => ({ shared: { run: reading('shared') }, own: { run: reading('own') } }),
  prepare: (turn) => Promise.all([runsOf(turn, 'shared'), runsOf(turn, 'own')]),
  figures: (of) =>
    ['first runs', 'next run'].flatMap((pass) => {
      const over = (measure: (sample: Sample) => number | undefined) =>
        ratios(of('shared', pass), of('own', pass), measure);
      return [
        figureOf(
          `${pass}: time, shared over own`,
          over(({ seconds }) => seconds),
          AS_GOOD,
        ),
        figureOf(
          `${pass}: bytes read, shared over own`,
          over(({ ledgerBytes }) => ledgerBytes),
          AS_GOOD,
        ),
      ];
    }),
};
