// Handles requests from Knative's Triggers, sources and pings. They carry no token, and any pod can pose as one.
import type { Context } from 'hono';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { readHttpEvents } from '../../events/http-binding.ts';
import { FUNCTIONS } from '../../functions/index.ts';
import type { Clients } from '../../shared/function.ts';
import type { Env } from '../../shared/util/env.ts';
import { type Caller, callerWith, Unauthenticated } from '../access/caller.ts';
import { jobsFor } from '../invocation/routing.ts';
import { unwrapPing } from '../knative/deliveries.ts';
import { signerFor } from '../knative/signature.ts';
import { readBody } from './body.ts';
import type { Reception } from './reception.ts';

const TRIGGER = callerWith(
  'a Trigger',
  FUNCTIONS.map(({ name }) => name),
);

export function isFromKafka({ req }: Context): boolean {
  return req.header('ce-knativekafkaoffset') !== undefined;
}

/** Handles a request with no token. Submits only events that we signed, and hints (trusting only data and time). */
export function withoutToken(
  clients: Clients & { env: Env },
  reception: Reception,
  submit: (events: LakeEvent[], caller: Caller) => Promise<Response>,
): (context: Context) => Promise<Response> {
  const signer = signerFor(clients.env);

  async function take(context: Context, event: LakeEvent): Promise<Response> {
    if (await signer.verifies(event)) return submit([event], TRIGGER);
    const jobs = jobsFor(unwrapPing(event), clients);
    if (jobs.every((job) => job.fn.isHint?.(job.event.data, clients.config))) {
      return submit(
        jobs.map((job) => ({ ...job.event, extensions: undefined })),
        TRIGGER,
      );
    }
    if (!isFromKafka(context)) throw new Unauthenticated();
    // The event may be genuine but signed before the token changed, so it is parked for a person to judge.
    for (const job of jobs) await reception.keepUnsigned(job);
    return new Response(null, { status: 204 });
  }

  return async (context): Promise<Response> => {
    let [text, events]: [string, LakeEvent[]] = ['', []];
    try {
      text = await readBody(context.req.raw);
      events = readHttpEvents(context.req.header(), text);
      // Knative delivers one event at a time.
      if (!events[0] || events.length > 1) throw new Unauthenticated();
      return await take(context, events[0]);
    } catch (error) {
      if (!(error instanceof InvalidInput)) throw error;
      if (!isFromKafka(context)) throw new Unauthenticated();
      await reception.refuse(events[0] ?? { source: '/', text }, error);
      throw error;
    }
  };
}
