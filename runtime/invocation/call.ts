import pMap from 'p-map';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { propagationRequest } from '../../events/propagation.ts';
import { functionNamed } from '../../functions/index.ts';
import type { Change } from '../../shared/engine/state/session.ts';
import { removedBy } from '../../shared/engine/write/removals.ts';
import type { LakeFunction, Operation } from '../../shared/function.ts';
import { type DeadLetter, deadLetters } from '../../shared/ledger/dead-letters.ts';
import { uniqueBy } from '../../shared/util/collections.ts';
import { messageOf, Unavailable } from '../../shared/util/errors.ts';
import { relayEvents } from './commit-events.ts';
import type { Callbacks } from './contexts.ts';
import { invoke } from './invoke.ts';
import { invokeAndUnpark, letterFor, replay } from './parking.ts';
import { type RetryOptions, withRetries } from './retries.ts';
import { type Job, jobOf, manualJob } from './routing.ts';
import { forDryRun, type Services } from './services.ts';

const PATIENCE: RetryOptions = { throttledMs: 120_000 };
const EVENTS_AT_ONCE = 8;

/** The result of a manual call. The function's own answer is spread into it. */
export interface Outcome {
  dryRun: boolean;
  changes: Change[];
  /** The parts of the job that failed. The other parts still ran. */
  failures: { subject: string; reason: string }[];
  /** What the config file excludes, and scratch folders. */
  excluded: { subject: string; reason: string }[];
  [answer: string]: unknown;
}

export interface Watcher {
  onProgress?(done: number, total: number): void;
  /** Is given each change as it happens. The outcome then holds none, so that a long job need not keep them. */
  onChange?(change: Change): void;
}

/** Runs an operation now, with every event that it emits, and reports what changed. `data` must already be valid. */
export async function call(
  given: Services,
  operation: Operation,
  data: unknown,
  watcher: Watcher = {},
): Promise<Outcome> {
  const services = operation.onlyPlans?.(data) && !given.dryRun ? forDryRun(given) : given;
  const fn = functionNamed(operation.name);
  return collect(services, watcher, (hooks) =>
    fn
      ? runNow(services, manualJob(fn, data), hooks)
      : withRetries(() => invoke(services, { fn: operation, event: { data } }, hooks), PATIENCE),
  );
}

/** Runs a function once on several inputs. If that fails, `applied` is false: call it on each to learn why. */
export function callAll(services: Services, fn: LakeFunction, [first, ...others]: unknown[]): Promise<Outcome> {
  const invocation = { ...manualJob(fn, first), later: others.map((data) => manualJob(fn, data).event) };
  return collect(services, {}, (hooks) =>
    withRetries(() => invoke(services, invocation, hooks), PATIENCE).then(
      () => ({ applied: true }),
      (error: unknown) => {
        if (error instanceof Unavailable) throw error;
        return { applied: false };
      },
    ),
  );
}

/** What can be done with dead letters, given their ids. */
export const LETTER_ACTIONS = { replay: replayLetters, discard: discardLetters };
export type LetterAction = keyof typeof LETTER_ACTIONS;

/** Replays the given dead letters. With no ids, replays all but the unsigned and those that reached no function. */
function replayLetters(services: Services, ids: string[]): Promise<Outcome> {
  const { ledger } = services;
  return collect(services, {}, async (hooks) => {
    const named = await lettersNamed(services, ids);
    let replayed = 0;
    for await (const letter of ids.length > 0 ? named : ledger.scan(deadLetters)) {
      if (ids.length === 0 && (letter.functionName === undefined || letter.unsigned)) continue;
      if (await hooks.replay(letter)) replayed++;
      else hooks.fail(letter.id, (await ledger.get(deadLetters, letter.id))?.reason);
    }
    return { replayed };
  });
}

/** Forgets dead letters that will never be applied. */
function discardLetters(services: Services, ids: string[]): Promise<Outcome> {
  return collect(services, {}, async () => {
    const named = await lettersNamed(services, ids);
    await services.ledger.commit(named.map((letter) => deadLetters.remove(letter)));
    return { discarded: named.length };
  });
}

async function lettersNamed({ ledger }: Services, ids: string[]): Promise<DeadLetter[]> {
  const named = await ledger.getAll(deadLetters, ids);
  const unknown = ids.find((id) => !named.some((letter) => letter.id === id));
  if (unknown !== undefined) throw new InvalidInput(`There is no dead letter ${unknown}`);
  return named;
}

async function collect(
  services: Services,
  watcher: Watcher,
  task: (hooks: Callbacks) => Promise<object | undefined>,
): Promise<Outcome> {
  const outcome: Outcome = { dryRun: services.dryRun, changes: [], failures: [], excluded: [] };
  let isWoken = false;
  const committed: LakeEvent[][] = [];
  const hooks: Callbacks = {
    manual: true,
    wake(): void {
      isWoken = true;
    },
    relay: (events): void => void committed.push(events),
    report: watcher.onChange ?? ((change): unknown => outcome.changes.push(change)),
    fail: (subject, error): unknown => outcome.failures.push({ subject, reason: messageOf(error) }),
    exclude: (subject, reason): unknown => outcome.excluded.push({ subject, reason }),
    progress: (done, total): void => watcher.onProgress?.(done, total),
    replay: (letter): Promise<boolean> => replay(services, letter, hooks),
    async emit(event): Promise<void> {
      const job = jobOf(event);
      await runNow(services, job, { ...hooks, manual: false }).catch(async (error: unknown) => {
        if (error instanceof Unavailable) throw error;
        hooks.fail(job.fn.keyOf(event.data), error);
        await services.ledger.commit([deadLetters.put(letterFor(job.fn, event, error))]);
      });
    },
  };
  const answer = await task(hooks);
  // Once for the whole call, which may have run a function on thousands of events.
  while (committed.length > 0) {
    await relayEvents(services.ledger, committed.splice(0).flat(), (events) =>
      pMap(events, hooks.emit, { concurrency: EVENTS_AT_ONCE }),
    );
  }
  if (isWoken) await hooks.emit(propagationRequest({ only: 'changes' }));
  return {
    removed: removedBy(outcome.changes),
    ...answer,
    ...outcome,
    excluded: uniqueBy(outcome.excluded, ({ subject }) => subject),
  };
}

function runNow(services: Services, job: Job, hooks: Callbacks): Promise<object | undefined> {
  return withRetries(() => invokeAndUnpark(services, job, hooks), PATIENCE);
}
