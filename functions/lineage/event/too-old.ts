import type { LineageEvent } from '../../../events/openlineage.ts';
import type { Identifier } from '../../../events/openlineage-facets.ts';
import type { Problem } from '../../../shared/claims/problems.ts';
import { DAY_MS } from '../../../shared/config/retention.ts';
import { horizonKey, parkedLineage, readHorizons, TOO_OLD } from '../../../shared/engine/retention/horizon.ts';
import type { Context } from '../../../shared/function.ts';

export function horizonKeys(jobs: Identifier[]): string[] {
  return jobs.flatMap((job) => [job, { name: job.name }]).map(horizonKey);
}

/**
 * Returns true, and lists a problem, if retention may have removed the event's run. Applied as new, the event would
 * duplicate the run's status, or reopen a finished rewrite and bring back the edges that it replaced.
 */
export async function skipsAsTooOld(
  { clients: { ledger }, engine }: Pick<Context, 'clients' | 'engine'>,
  { run, eventTime }: LineageEvent,
  jobs: [own: Identifier, root: Identifier],
): Promise<boolean> {
  const at = Date.parse(eventTime);
  // No retention is shorter than a day, so a fresh event costs no read.
  if (!run || at > Date.now() - DAY_MS) return false;
  const horizons = await readHorizons(ledger, horizonKeys(jobs));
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
