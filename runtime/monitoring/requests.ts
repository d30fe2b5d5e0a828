import type { MiddlewareHandler } from 'hono';
import type { Observers } from './event-log.ts';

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
