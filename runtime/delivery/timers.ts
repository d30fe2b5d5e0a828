import { setTimeout as sleep } from 'node:timers/promises';
import { takeTurn } from '../../shared/claims/checkpoint.ts';
import type { LakeFunction, Timer } from '../../shared/function.ts';
import { allOf } from '../../shared/util/collections.ts';
import { messageOf } from '../../shared/util/errors.ts';
import { manualJob } from '../invocation/routing.ts';
import type { Delivery } from './delivery.ts';
import type { Host } from './host.ts';

/**
 * How often a long timer checks whether it is due. Its last run is in the ledger, so a restart neither skips nor
 * repeats a run.
 */
const LONGEST_NAP_MS = 60_000;

/** Runs the timers of this process's functions until `signal` aborts. Only one of several workers runs each tick. */
export async function runTimers(
  { services, functions, log }: Host,
  delivery: Delivery,
  signal: AbortSignal,
): Promise<void> {
  async function tick(fn: LakeFunction, { everyMs, data }: Timer, due = false): Promise<void> {
    try {
      const apartMs = everyMs - Math.min(everyMs, LONGEST_NAP_MS) / 10;
      const mine = await takeTurn(services.ledger, `timer ${fn.name} ${fn.keyOf(data)}`, apartMs);
      if (mine || due) await delivery.applyAll([manualJob(fn, data)], signal);
    } catch (error) {
      if (!signal.aborted) log.warn({ function: fn.name, reason: messageOf(error) }, 'a timer missed its turn');
    }
  }

  const timers = functions.flatMap((fn) => (fn.timers?.(services) ?? []).map((timer) => ({ fn, timer })));
  const started = timers.map(({ fn, timer }) => ({ fn, timer, first: tick(fn, timer, timer.alsoAtStart) }));
  void Promise.all(started.map(({ first }) => first)).then(() => log.info('timers started'));
  await allOf(started, async ({ fn, timer, first }) => {
    await first;
    while (await sleep(Math.min(timer.everyMs, LONGEST_NAP_MS), true, { signal }).catch(() => false)) {
      await tick(fn, timer);
    }
  });
}
