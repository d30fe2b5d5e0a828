import * as z from 'zod';
import { RECONCILE_REQUESTED } from '../../events/requests.ts';
import { LEDGER_EMPTIED } from '../../shared/claims/problems.ts';
import type { LakeFunction, Timer } from '../../shared/function.ts';
import { applyRules } from '../../shared/withdrawal/apply-rules.ts';
import { resumeAll } from '../../shared/withdrawal/staging.ts';
import { compareClaims, readSources } from './read-again.ts';
import { relayLeftEvents, retry } from './retry.ts';
import { RetrySchedule } from './schedule.ts';

const input = z.preprocess(
  (data) => data ?? {},
  z.object({
    /** Also reads every source again, and compares every claim with the catalog. */
    all: z.boolean().optional(),
    /** Like `all`, but also restores what looks removed by a person, and reclaims what we wrote after a backup. */
    reassert: z.boolean().optional(),
    /** It ends a command that changed nothing, so it makes no call unless something waits. */
    routine: z.boolean().optional(),
  }),
);

/** `local` allows reading local folders. The input schema drops it, so only the command line can set it. */
type Data = z.output<typeof input> & { local?: true };

export const reconcile: LakeFunction<Data, 'maintenance'> = {
  name: 'reconcile',
  summary: 'Tries unfinished plans, waiting claims and parked events again. With all, reads every source again',
  needs: 'maintenance',
  eventType: RECONCILE_REQUESTED,
  input,
  keyOf: (data): string => (data?.reassert ? 'reconcile reassert' : data?.all ? 'reconcile all' : 'reconcile'),
  coalesces: true,
  isHint: (data): boolean => !data?.all && !data?.reassert,
  // Also runs at start, to finish what a crash left behind.
  timers: (): Timer<Data>[] => [{ everyMs: 60_000, data: {}, alsoAtStart: true }],
  async run({ all, reassert, routine, local }, context): Promise<object> {
    const { engine, fail, manual } = context;
    await applyRules(context);
    const readAgain = (): Promise<number> => readSources(context, local === true);
    const read =
      all || reassert
        ? {
            sources: await (reassert ? engine.takeover.reassert(fail, readAgain) : readAgain()),
            datasets: await compareClaims(context),
          }
        : undefined;
    if (reassert) {
      await resumeAll(context, await context.eachFunction((fn, own) => fn.reassert?.(own)));
      await engine.takeover.reclaim();
    }
    if (read) await engine.apply(LEDGER_EMPTIED, async () => ({ problems: [] }));
    const schedule = await RetrySchedule.open(context, manual || read !== undefined);
    const tried = await retry(context, schedule);
    await engine.takeover.settle(fail, () => schedule.takes('adopted'));
    // A command may use another config than the timer, so it must not store the timer's retry schedule.
    if (!manual) await schedule.close(context);
    await context.eachFunction((fn, own) => fn.catchUp?.(own, read !== undefined, routine).then(() => []));
    await relayLeftEvents(context);
    await engine.expire();
    return { ...tried, ...read };
  },
};
