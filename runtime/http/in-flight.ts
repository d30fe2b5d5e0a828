import type { MiddlewareHandler } from 'hono';
import { Unavailable } from '../../shared/util/errors.ts';

export const MOST_REQUESTS = 1024;
/** The total body size of unanswered requests. Parsed, the bodies take several times as much. */
export const MOST_BYTES_BUFFERED = 64 * 1024 * 1024;

/** Counts bytes against the limit until the request has its answer. */
export type Reserve = (bytes: number) => void;

const reservations = new WeakMap<Request, Reserve>();

/** Undefined for a request that has not passed `guard` and `limitInFlight`. */
export function reserveFor(request: Request): Reserve | undefined {
  return reservations.get(request);
}

/** Sheds load with a 503, which senders retry. It runs after `guard`, so that rejected callers use no capacity. */
export function limitInFlight(): MiddlewareHandler {
  let [requests, buffered] = [0, 0];
  return async ({ req }, next): Promise<void> => {
    // Metrics are exempt: they matter most when the process is overloaded.
    if (req.path === '/metrics') return next();
    if (requests >= MOST_REQUESTS) throw new Unavailable(`At most ${MOST_REQUESTS} requests may be in flight`);
    let own = 0;
    reservations.set(req.raw, (bytes): void => {
      if (buffered + bytes > MOST_BYTES_BUFFERED) {
        throw new Unavailable(`The requests in flight may hold at most ${MOST_BYTES_BUFFERED} bytes`);
      }
      buffered += bytes;
      own += bytes;
    });
    requests++;
    try {
      await next();
    } finally {
      requests--;
      buffered -= own;
    }
  };
}
