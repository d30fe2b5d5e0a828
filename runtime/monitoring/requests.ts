import type { Hono } from 'hono';
import type { Observers } from './event-log.ts';

/** The app's `fetch`, with each POST traced and its errors counted. Probes and scrapes are left out. */
export function observed({ metrics, tracing }: Observers, app: Hono): Hono['fetch'] {
  return (request, bindings): Response | Promise<Response> => {
    if (request.method !== 'POST') return app.fetch(request, bindings);
    const answer = async (): Promise<Response> => {
      const response = await app.fetch(request, bindings);
      metrics.answered(response.status);
      return response;
    };
    return tracing ? tracing.request(request, answer) : answer();
  };
}
