import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { chunksOf } from '../../../shared/util/collections.ts';
import { BASELINE, baselineSide, cpuFigure } from '../harness/baseline.ts';
import { countFigure, OURS, type Side, type Turn, type Workload } from '../harness/bench.ts';
import { CALLS_AT_ONCE, createTables, openCatalog } from '../harness/catalog.ts';
import { figureOf, ratios, type Sample } from '../harness/figures.ts';
import { newLake } from '../harness/lake.ts';
import { meteredLedger } from '../harness/ledger-meter.ts';
import { ledgerSize } from '../harness/ledger-rows.ts';
import { benchFile } from '../harness/processes.ts';
import { openWorkers } from '../harness/workers.ts';
import { checkRuns, lineageRuns } from './lineage.ts';

const [SUBJECTS, WARM_ROUNDS, LONE_ROUNDS, APART_MS] = [50, 20, 2, 80];
const PASSES = ['commit', 'run'];
const FLOOR = 'bare calls';

const runsOf = (turn: Turn) => lineageRuns(turn, SUBJECTS * (turn.sized(WARM_ROUNDS) + LONE_ROUNDS), SUBJECTS);

/** Each table and job has had 20 events, in rounds of one each. Then events come one by one. */
async function oneByOne(turn: Turn, isChecked = true): ReturnType<Side> {
  const [input, catalog, lake] = [await runsOf(turn), await openCatalog(turn), await newLake(turn)];
  await createTables(catalog, input.expected);
  const ledger = await meteredLedger(turn);
  const workers = await openWorkers(turn, catalog, ['delta', 'lineage'], { ...lake.env, LAKELINE_LEDGER: ledger.url });
  await workers.start();
  await workers.untilBalanced();
  const lines = readFileSync(input.file, 'utf8').trimEnd().split('\n');
  const runs = chunksOf(lines, 2).map((events) => events.map((value) => ({ value })));
  const send = (messages: { value: string }[]) => workers.kafka.send(workers.inbox, messages);
  const subjects = Array.from({ length: SUBJECTS }, (_, index) => index);

  async function pass(next: (subject: number) => Promise<{ value: string }[]>): Promise<Sample> {
    const rounds = turn.sized(WARM_ROUNDS);
    let sizeBefore = 0;
    for (let round = 0; round < rounds; round++) {
      // By then a job's history has its ten runs.
      if (round === Math.floor(rounds / 2)) sizeBefore = await ledgerSize(ledger.url);
      const events = await pMap(subjects, next, { concurrency: CALLS_AT_ONCE });
      await workers.drain(SUBJECTS, () => send(events.flat()));
    }
    const growth = ((await ledgerSize(ledger.url)) - sizeBefore) / (SUBJECTS * Math.ceil(rounds / 2));
    ledger.take();
    const sample = await workers.drain(SUBJECTS * LONE_ROUNDS, async () => {
      for (let index = 0; index < SUBJECTS * LONE_ROUNDS; index++)
        await Promise.all([next(index % SUBJECTS).then(send), sleep(APART_MS)]);
    });
    return { ...sample, ...ledger.take(), storedBytes: growth * sample.units };
  }
  const commit = await pass(async (table) => [await lake.commit(table)]);
  if (isChecked) await lake.check(catalog);
  const run = await pass(async () => runs.shift() ?? []);
  if (isChecked) await checkRuns(catalog, input, input.runs);
  return { commit, run };
}

const floor: Side = (turn) => oneByOne({ ...turn, cli: benchFile('peers/bare-worker.js') }, false);

export const lone: Workload = {
  summary: 'Commits and runs that come one by one, in a warm worker on PostgreSQL',
  sides: (options) => ({
    [OURS]: { run: oneByOne },
    ...baselineSide(options, oneByOne),
    [FLOOR]: { run: floor, isPeer: true },
  }),
  prepare: runsOf,
  figures: (of) =>
    PASSES.flatMap((pass) => [
      cpuFigure(pass, of(OURS, pass), of(BASELINE, pass), { atMost: 0.2 }),
      cpuFigure(`${pass}, ${FLOOR}`, of(FLOOR, pass), of(BASELINE, pass)),
      countFigure(`${pass}: statements`, of(OURS, pass), ({ statements, units }) => Number(statements) / units, 12),
      countFigure(`${pass}: round trips`, of(OURS, pass), ({ roundTrips, units }) => Number(roundTrips) / units, 4),
      figureOf(
        `${pass}: the ledger's growth, of the baseline's`,
        ratios(of(OURS, pass), of(BASELINE, pass), ({ storedBytes }) => storedBytes),
        { atMost: 1 / 3 },
      ),
    ]),
};
