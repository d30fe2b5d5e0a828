import { Hono } from 'hono';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { isCloudEvent, readHttpEvents } from '../../events/http-binding.ts';
import { parseJson } from '../../events/json.ts';
import { isNessieEvent, pollRequest } from '../../events/nessie.ts';
import type { Delivery, Host } from '../delivery.ts';
import { jobsFor } from '../routing.ts';
import { takeIn } from './intake.ts';

export function nessieRoutes({ services }: Host, delivery: Delivery): Hono {
  return new Hono().post('/nessie', ({ req }) =>
    takeIn(delivery, req.raw, async (body) => {
      const events = isCloudEvent(req.header()) ? readHttpEvents(req.header(), body) : hintsIn(body);
      await delivery.submit(events.flatMap((event) => jobsFor(event, services)));
      return new Response(null, { status: 202 });
    }),
  );
}

/** One Nessie event or a list of them. However many there are, one poll answers them all. */
function hintsIn(body: string): LakeEvent[] {
  const events = [parseJson(body, 'The Nessie event')].flat();
  if (!events.every(isNessieEvent)) {
    throw new InvalidInput('The body is not a Nessie event: it needs a type, such as COMMIT, and a reference');
  }
  return events.length > 0 ? [pollRequest('/nessie')] : [];
}
