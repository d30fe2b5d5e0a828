import { setTimeout as sleep } from 'node:timers/promises';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { FUNCTIONS } from '../../functions/index.ts';
import type { Config } from '../../shared/config/schema.ts';
import { Engine } from '../../shared/engine/engine.ts';
import { noteInJournal } from '../../shared/engine/journal/note.ts';
import { sendNotices } from '../../shared/engine/notices/send.ts';
import { noteConfig, requireConfig } from '../../shared/engine/state/config-in-use.ts';
import type { Change } from '../../shared/engine/state/session.ts';
import type { Context, LakeFunction, Operation } from '../../shared/function.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';
import {
  LockBusy,
  messageOf,
  SettingsError,
  Stuck,
  Suspect,
  stopsEverything,
  Throttled,
  Unavailable,
} from '../../shared/util/errors.ts';
import { applyRules } from '../../shared/withdrawal/apply-rules.ts';
import type { Services } from './services.ts';

const PAUSES_MS = [100, 500];
const LONGEST_WAIT_MS = 2000;

export type Hooks = Omit<Context, 'clients' | 'engine' | 'dryRun' | 'eventTime' | 'functions'>;

/** What an operation is run on. A manual call has only data. */
export interface Invocation {
  fn: Operation & Pick<LakeFunction, 'runAll'>;
  event: Partial<LakeEvent>;
  /** Further events, for a function that takes several. */
  later?: LakeEvent[];
}

/** Runs a function once. What it changed is noted and announced even if it then fails. */
export async function invoke(
  services: Services,
  { fn, event, later = [] }: Invocation,
  hooks: Hooks,
): Promise<object | undefined> {
  const changes: Change[] = [];
  const report = (change: Change): void => {
    changes.push(change);
    hooks.report(change);
  };
  const eventTime = Date.parse(event.time ?? '') || Date.now();
  const engine = new Engine({ ...services, report, exclude: hooks.exclude });
  let succeeded = false;
  let failure: unknown;
  const fail: Hooks['fail'] = (subject, error) => {
    failure ??= `${subject}: ${messageOf(error)}`;
    hooks.fail(subject, error);
  };
  try {
    const context = {
      ...hooks,
      report,
      fail,
      clients: services,
      engine,
      dryRun: services.dryRun,
      eventTime,
      functions: FUNCTIONS,
    };
    if (!fn.readOnly) await prepare(services, context);
    const all = [event, ...later].map(({ data }) => data);
    const answer = await (fn.runAll && later.length > 0 ? fn.runAll(all, context) : fn.run(event.data, context));
    succeeded = true;
    return answer;
  } catch (error) {
    failure = error;
    throw error;
  } finally {
    if (!services.dryRun) {
      await noteInJournal(services, { functionName: fn.name, event, eventTime, changes, succeeded, failure });
      await sendNotices(services, { functionName: fn.name, changes });
    }
  }
}

const [checked, sorted] = [new WeakSet<Config>(), new WeakMap<Ledger, Config>()];

/** Before a process first writes, its config file is checked against the ledger. A command also applies new exclusions. */
async function prepare(services: Services, context: Context): Promise<void> {
  const { config, ledger, dryRun } = services;
  if (!checked.has(config)) {
    await requireConfig(services).catch((error: unknown) => {
      // An event waits for a process that has the file.
      throw error instanceof SettingsError && !context.manual ? new Unavailable(error.message) : error;
    });
    if (!dryRun) await noteConfig(services).then(() => checked.add(config));
  }
  if (!context.manual || sorted.get(ledger) === config) return;
  await applyRules(context);
  sorted.set(ledger, config);
}

export interface Patience {
  /** Waits out an outage of the catalog or ledger until this is aborted. Any other outage gets three tries. */
  holdUntil?: AbortSignal;
  /** Called before each pause of such a wait. */
  onWait?: (error: Unavailable, isFirst: boolean) => void;
  /** For a person's call, which nobody repeats: how long it waits in all for a system that is up, and busy. */
  throttledMs?: number;
}

/** Invalid input and a stuck call get one try, and other failures three. No lock is held during a pause. */
export async function persist<Result>(
  task: () => Promise<Result>,
  { holdUntil, onWait, throttledMs = 0 }: Patience = {},
): Promise<Result> {
  let [spareMs, lastReason] = [throttledMs, ''];
  for (let failures = 0, waits = 0; ; ) {
    holdUntil?.throwIfAborted();
    try {
      return await task();
    } catch (error) {
      const askedMs = error instanceof Throttled ? error.retryAfterMs : 0;
      const isFinal =
        error instanceof InvalidInput || error instanceof Stuck || (error instanceof LockBusy && !throttledMs);
      // A call that fails twice is tried until it is found stuck. Failures of different calls count as usual.
      const isRepeat = error instanceof Suspect && error.message === lastReason;
      lastReason = messageOf(error);
      const isPassing = (error instanceof Throttled || isRepeat) && askedMs < spareMs;
      const waiting = stopsEverything(error) && (holdUntil !== undefined || isPassing);
      if (waiting) onWait?.(error, waits === 0);
      const pauseMs = waiting ? Math.min(100 * 2 ** waits++, LONGEST_WAIT_MS) : PAUSES_MS[failures++];
      if (pauseMs === undefined || isFinal) throw error;
      const napMs = (waiting ? askedMs : 0) + pauseMs * (0.75 + Math.random() / 2);
      spareMs -= napMs;
      await sleep(napMs, undefined, { signal: holdUntil });
    }
  }
}
