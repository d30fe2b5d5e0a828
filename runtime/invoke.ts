import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidInput } from '../events/errors.ts';
import { Engine } from '../shared/apply/engine.ts';
import { Unavailable } from '../shared/errors.ts';
import type { Context } from '../shared/function.ts';
import type { Job } from './routing.ts';
import type { Services } from './services.ts';

const PAUSES_MS = [100, 500];
const LONGEST_WAIT_MS = 2000;

export type Hooks = Omit<Context, 'clients' | 'engine' | 'dryRun' | 'eventTime'>;

/** Runs a function once. */
export function invoke(services: Services, { fn, event }: Job, hooks: Hooks): Promise<object | undefined> {
  const engine = new Engine({ ...services, report: hooks.report });
  return fn.run(event.data, {
    ...hooks,
    clients: services,
    engine,
    dryRun: services.dryRun,
    eventTime: Date.parse(event.time ?? '') || Date.now(),
  });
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
