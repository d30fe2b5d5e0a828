import { isAhead } from '../../../events/arrival.ts';
import { checkpoints, readCheckpoint } from '../../../shared/claims/checkpoint.ts';
import { type Dataset, describeDataset } from '../../../shared/claims/dataset.ts';
import { misdatedProblem } from '../../../shared/claims/problems.ts';
import type { Findings } from '../../../shared/engine/apply/findings.ts';
import type { Context } from '../../../shared/function.ts';
import type { LedgerReader } from '../../../shared/ledger/ledger.ts';
import { unique, withTimesMoved } from '../../../shared/util/collections.ts';
import { Unavailable } from '../../../shared/util/errors.ts';
import { listMisdated } from '../../../shared/withdrawal/staging.ts';
import type { Run } from '../event/run.ts';
import { afterRename, allHistories, scopeOf } from '../history/findings.ts';
import { type Pipeline, pipelineOf, pipelineScope } from '../pipeline/pipeline.ts';
import { type Guesses, guessesKey } from './dating.ts';
import { redate, TIME_KEYS } from './redate.ts';

// Repairs future dates that an earlier release stored unchanged. Such a date outranks every correctly dated event.

/** The checkpoint that marks a ledger as searched for future dates. */
export const DATES_CHECKED = 'lineage thawed';

/** Tolerance for clock skew: the clocks of two workers differ by less than this. */
const HOUR_MS = 3_600_000;

interface Misdated {
  pipeline?: Dataset;
  datasets: Dataset[];
  runs: string[];
}

/** Whether a repair is due. Also checks the job, which an older worker may have misdated since the search. */
export async function hasFutureDates(ledger: LedgerReader, pipeline: Dataset | undefined): Promise<boolean> {
  if (!(await readCheckpoint(ledger, DATES_CHECKED))) return true;
  const job = pipeline ? await readCheckpoint<Pipeline>(ledger, pipelineScope(pipeline)) : undefined;
  return (job?.at ?? 0) > Date.now() + HOUR_MS;
}

export async function repairFutureDates(context: Context): Promise<void> {
  const { clients, engine, fail } = context;
  for (const [subject, misdated] of await misdatedIn(clients.ledger)) {
    try {
      const { renamed = [] } = await engine.apply(subject, () => redated(context, subject, misdated));
      for (const dataset of unique(renamed)) await afterRename(context, dataset, misdated.pipeline);
    } catch (error) {
      // Once the new times are stored, `reconcile` finishes what the catalog refused.
      if (error instanceof Unavailable || (await timesOf(clients.ledger, subject, misdated)).some(isFuture))
        throw error;
      fail(subject, error);
    }
  }
  await engine.apply(DATES_CHECKED, async () => ({ checkpoints: [{ key: DATES_CHECKED, state: true }] }));
}

/**
 * Moves future dates to just after the job's newest correct date, since their arrival times are not known. The job's
 * next event then outranks them.
 */
async function redated(
  context: Context,
  subject: string,
  misdated: Misdated,
): Promise<Findings & { renamed?: Dataset[] }> {
  const { pipeline, datasets, runs } = misdated;
  const all = await timesOf(context.clients.ledger, subject, misdated);
  const wrong = all.filter(isFuture);
  const last = wrong.at(-1);
  if (last === undefined) return {};
  const what = `An event of ${describeDataset(pipeline ?? datasets[0] ?? '')}`;
  await listMisdated(context, subject, misdatedProblem(what, last));
  const after = all[all.length - wrong.length - 1];
  const moves = new Map(wrong.map((time, index) => [time, (after ?? Date.now() - HOUR_MS) + 1 + index]));
  const guesses: Guesses = { after: after ?? 0, times: [...moves.values()], arrivals: [], runs, datasets };
  const checkpoints = [{ key: guessesKey(subject), state: guesses }];
  return redate(context.clients, pipeline, { moves, runs, datasets, others: [], checkpoints });
}

/** Finds the jobs and datasets that have future dates, keyed by the subject whose lock guards them. */
async function misdatedIn(ledger: LedgerReader): Promise<Map<string, Misdated>> {
  const misdated = new Map<string, Misdated>();
  for await (const { key, state } of ledger.scan(checkpoints, pipelineScope(''))) {
    const pipeline = key.slice(pipelineScope('').length);
    if (isFuture((state as Pipeline).at)) misdated.set(key, { pipeline, datasets: [], runs: [] });
  }
  const hasJobs = misdated.size > 0;
  for await (const { dataset, pipeline, history } of allHistories(ledger)) {
    if (pipeline) misdated.get(pipelineScope(pipeline))?.datasets.push(dataset);
    else if (timesIn(history).some(isFuture))
      misdated.set(`lineage dataset ${dataset}`, { datasets: [dataset], runs: [] });
  }
  for await (const { key, state } of hasJobs ? ledger.scan(checkpoints, 'lineage run ') : []) {
    const { root, last } = state as Run;
    if (isFuture(last)) misdated.get(pipelineScope(pipelineOf(root)))?.runs.push(key);
  }
  return misdated;
}

/** Every event time stored for the subject, oldest first. */
async function timesOf(
  ledger: LedgerReader,
  subject: string,
  { pipeline, datasets, runs }: Misdated,
): Promise<number[]> {
  const keys = [subject, ...runs, ...datasets.map((dataset) => scopeOf(dataset, pipeline))];
  return timesIn(await ledger.getAll(checkpoints, keys)).sort((one, other) => one - other);
}

function timesIn(state: unknown): number[] {
  const times = new Set<number>();
  withTimesMoved(state, TIME_KEYS, (time) => {
    times.add(time);
    return time;
  });
  return [...times];
}

function isFuture(time: number): boolean {
  return isAhead(time, Date.now());
}
