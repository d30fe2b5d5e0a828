import { Hono } from 'hono';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { isCloudEvent, readHttpEvents } from '../../events/http-binding.ts';
import { parseJson } from '../../events/json.ts';
import { checkBatch } from '../../events/limits.ts';
import { isNessieEvent, pollRequest } from '../../events/nessie.ts';
import type { Delivery } from '../delivery/delivery.ts';
import type { Reception } from './reception.ts';

export function nessieRoutes(delivery: Delivery, reception: Reception): Hono {
  return new Hono().post('/nessie', (context) =>
    reception.take(context, ['nessie'], async (body, caller) => {
      const headers = context.req.header();
      const events = isCloudEvent(headers) ? readHttpEvents(headers, body) : hintsIn(body);
      await delivery.submit(events.flatMap((event) => reception.jobsFor(event, caller)));
      return new Response(null, { status: 202 });
    }),
  );
}

/** One Nessie event or a list of them. However many there are, one poll answers them all. */
function hintsIn(body: string): LakeEvent[] {
  const events = [parseJson(body, 'The Nessie event')].flat();
  checkBatch(events);
  if (!events.every(isNessieEvent)) {
    throw new InvalidInput('The body is not a Nessie event: it needs a type, such as COMMIT, and a reference');
  }
  return events.length > 0 ? [pollRequest('/nessie')] : [];
}
