import type { LineageEvent } from '../../../events/openlineage.ts';
import type { Identifier } from '../../../events/openlineage-facets.ts';
import { type Checkpoint, checkpoints } from '../../claims/checkpoint.ts';
import { jobDataset } from '../../claims/dataset.ts';
import type { Problem } from '../../claims/problems.ts';
import { DAY_MS } from '../../config/retention.ts';
import type { Context } from '../../function.ts';
import { deadLetters } from '../../ledger/dead-letters.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';

/** Starts the subject of the problem that lists a job's skipped events. */
export const TOO_OLD = 'lineage too old ';

/**
 * A job's horizon is the time of the newest event of its forgotten runs. One without a namespace is from runs that an
 * earlier release stored.
 */
export function horizonKey({ namespace, name }: { namespace?: string; name: string }): string {
  return `lineage horizon ${namespace === undefined ? name : jobDataset(namespace, name)}`;
}

export async function readHorizons(ledger: LedgerReader, keys: string[]): Promise<Map<string, number>> {
  const found = (await ledger.getAll(checkpoints, keys)) as Checkpoint<number>[];
  return new Map(found.map(({ key, state }) => [key, state]));
}

/** The OpenLineage events that are parked and may yet succeed. */
export async function* parkedLineage(ledger: LedgerReader): AsyncGenerator<LineageEvent> {
  for await (const { functionName, invalid, event } of ledger.scan(deadLetters)) {
    if (functionName === 'lineage' && !invalid) yield event.data as LineageEvent;
  }
}

/**
 * Lists an event as skipped, and says so, if its run may have been forgotten. Applied as news, it would double
 * the run's status, or reopen a finished rewrite and so bring back the edges that it replaced.
 */
export async function skipsAsTooOld(
  { clients: { ledger }, engine }: Pick<Context, 'clients' | 'engine'>,
  { run, eventTime }: LineageEvent,
  jobs: [own: Identifier, root: Identifier],
): Promise<boolean> {
  const at = Date.parse(eventTime);
  // No retention is shorter than a day, so a fresh event costs no read.
  if (!run || at > Date.now() - DAY_MS) return false;
  const horizons = await readHorizons(ledger, jobs.flatMap((job) => [job, { name: job.name }]).map(horizonKey));
  if (![...horizons.values()].some((horizon) => at <= horizon)) return false;
  for await (const parked of parkedLineage(ledger)) {
    if (parked.run?.runId === run.runId && parked.eventTime === eventTime) return false;
  }
  const root = jobs[1].name;
  const problem: Problem = {
    cause: 'refused',
    message: `Old events of ${root} were skipped: the ledger has forgotten the runs of their time`,
    fix: 'Nothing, if they were a repeat. A higher retention.runDays lets events come later',
  };
  await engine.apply(TOO_OLD + root, async () => ({ problems: [problem] }));
  return true;
}
