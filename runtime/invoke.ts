import { setTimeout as sleep } from 'node:timers/promises';
import type { LakeEvent } from '../events/envelope.ts';
import { InvalidInput } from '../events/errors.ts';
import { Engine } from '../shared/apply/engine.ts';
import type { Change } from '../shared/apply/session.ts';
import { messageOf, Unavailable } from '../shared/errors.ts';
import type { Context, Operation } from '../shared/function.ts';
import { noteInJournal } from '../shared/journal/note.ts';
import { sendNotices } from '../shared/notices/send.ts';
import type { Services } from './services.ts';

const PAUSES_MS = [100, 500];
const LONGEST_WAIT_MS = 2000;

export type Hooks = Omit<Context, 'clients' | 'engine' | 'dryRun' | 'eventTime'>;

/** What an operation is run on. A manual call has only data. */
export interface Invocation {
  fn: Operation;
  event: Partial<LakeEvent>;
}

/** Runs a function once. What it changed is noted and announced even if it then fails. */
export async function invoke(services: Services, { fn, event }: Invocation, hooks: Hooks): Promise<object | undefined> {
  const changes: Change[] = [];
  const report = (change: Change): void => {
    changes.push(change);
    hooks.report(change);
  };
  const eventTime = Date.parse(event.time ?? '') || Date.now();
  const engine = new Engine({ ...services, report });
  let succeeded = false;
  let failure: unknown;
  const fail: Hooks['fail'] = (subject, error) => {
    failure ??= `${subject}: ${messageOf(error)}`;
    hooks.fail(subject, error);
  };
  try {
    const answer = await fn.run(event.data, {
      ...hooks,
      report,
      fail,
      clients: services,
      engine,
      dryRun: services.dryRun,
      eventTime,
    });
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

export interface Patience {
  /** Waits out an outage until this is aborted. Without it, an outage gets three tries like any other failure. */
  holdUntil?: AbortSignal;
  onWait?: (error: Unavailable) => void;
}

/** Invalid input gets one try, and other failures three. No lock is held during a pause. */
export async function persist<Result>(
  task: () => Promise<Result>,
  { holdUntil, onWait }: Patience = {},
): Promise<Result> {
  for (let failures = 0, waits = 0; ; ) {
    holdUntil?.throwIfAborted();
    try {
      return await task();
    } catch (error) {
      const waiting = error instanceof Unavailable && holdUntil !== undefined;
      if (waiting && waits === 0) onWait?.(error);
      const pauseMs = waiting ? Math.min(100 * 2 ** waits++, LONGEST_WAIT_MS) : PAUSES_MS[failures++];
      if (pauseMs === undefined || error instanceof InvalidInput) throw error;
      await sleep(pauseMs * (0.75 + Math.random() / 2), undefined, { signal: holdUntil });
    }
  }
}
