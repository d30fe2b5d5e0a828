import type { MiddlewareHandler } from 'hono';
import type { Level, Logger } from 'pino';
import type { LakeEvent } from '../../events/envelope.ts';
import type { EventOutcome, Metrics } from './metrics.ts';
import type { Tracing } from './tracing.ts';

export interface Observers {
  log: Logger;
  metrics: Metrics;
  tracing?: Tracing;
}

/** `queued` is only debug, since the worker that applies the event logs it too. */
const LEVELS: Record<EventOutcome, Level> = {
  queued: 'debug',
  applied: 'info',
  coalesced: 'info',
  ignored: 'info',
  interrupted: 'info',
  waiting: 'warn',
  parked: 'warn',
  refused: 'warn',
};

/** Counts an event's outcome in the metrics, and logs it. */
export function noteEvent(
  { log, metrics, tracing }: Observers,
  outcome: EventOutcome,
  functionName: string,
  event: LakeEvent,
  details?: object,
  level: Level = LEVELS[outcome],
): void {
  metrics.count(functionName, outcome);
  if (!log.isLevelEnabled(level)) return;
  const { id, partitionkey: key, extensions } = event;
  const traceId = tracing?.traceIdOf(event);
  log[level]({ function: functionName, id, originId: extensions?.originid, key, traceId, ...details }, outcome);
}

/** Traces each POST, and counts its errors. Probes and scrapes are left out. */
export function observeRequests({ metrics, tracing }: Observers): MiddlewareHandler {
  return async (context, next): Promise<void> => {
    if (context.req.method !== 'POST') return next();
    const answer = async (): Promise<Response> => {
      await next();
      metrics.answered(context.res.status);
      return context.res;
    };
    await (tracing ? tracing.request(context.req.raw, answer) : answer());
  };
}
