import { type Context, Hono } from 'hono';
import { createEvent, type LakeEvent } from '../../events/envelope.ts';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { isCloudEvent, readHttpEvents } from '../../events/http-binding.ts';
import { parseJson } from '../../events/json.ts';
import { readS3Notification } from '../../events/s3.ts';
import { FUNCTIONS } from '../../functions/index.ts';
import type { Clients } from '../../shared/function.ts';
import { type Caller, callerWith, NOBODY, Unauthenticated } from '../access/caller.ts';
import type { Delivery, Host } from '../delivery.ts';
import { givenUpBecause, unwrapPing } from '../knative/deliveries.ts';
import { signerFor } from '../knative/signature.ts';
import { type Job, jobsFor } from '../routing.ts';
import { readBody } from './body.ts';
import type { Reception } from './reception.ts';

/** The type of a notification as it was posted, before functions adapt it. */
const S3_NOTIFICATION = 'io.lakeline.s3.notification';

const ANY_FUNCTION = FUNCTIONS.map(({ name }) => name);

/** What a signature, or being a hint, allows. */
const TRIGGER = callerWith('a Trigger', ANY_FUNCTION);

export function intakeRoutes({ functions, mode, services }: Host, delivery: Delivery, reception: Reception): Hono {
  const signer = signerFor(services.env);

  async function submit(events: LakeEvent[], caller: Caller): Promise<Response> {
    const [delivered, incoming]: [Job[], Job[]] = [[], []];
    const allowed = events.map(unwrapPing).map((event) => ({ event, jobs: reception.jobsFor(event, caller) }));
    for (const { event, jobs } of allowed) {
      const reason = givenUpBecause(event);
      // Published again, it would only wait out the same retries. `reconcile` applies it once it can.
      if (reason) for (const job of jobs) await delivery.park(job.fn, job.event, new Error(reason));
      else if (mode.name === 'knative' && functions.some((fn) => fn.eventType === event.type)) delivered.push(...jobs);
      else incoming.push(...jobs);
    }
    await delivery.submit(incoming);
    await delivery.newTriggers.noteDelivery(delivered);
    await delivery.applyAll(delivered);
    // A Knative Broker takes any body in a 2xx reply for a failure.
    return new Response(null, { status: incoming.length > 0 ? 202 : 204 });
  }

  /** Without a token: an event that we have signed, or a hint, of which only the data counts. */
  async function takeDelivery(context: Context): Promise<Response> {
    const event = await readDelivery(context);
    if (await signer.verifies(event)) {
      return submit([event], TRIGGER).catch(async (error: unknown) => {
        if (error instanceof InvalidInput) await reception.refuse(event, error);
        throw error;
      });
    }
    const job = jobIn(event, services);
    if (job?.fn.isHint?.(job.event.data, services.config)) {
      return submit([{ ...job.event, extensions: undefined }], TRIGGER);
    }
    // It may have been queued before the token changed, so what the Broker gives up on is kept for a person to judge.
    if (!job || !givenUpBecause(event)) throw new Unauthenticated();
    await reception.keepUnsigned(job);
    return new Response(null, { status: 204 });
  }

  const takeEvents = (context: Context): Promise<Response> =>
    context.var.caller === NOBODY
      ? takeDelivery(context)
      : reception.take(context, ANY_FUNCTION, (body, caller) =>
          submit(readHttpEvents(context.req.header(), body), caller),
        );

  return new Hono()
    .post('/', (context) =>
      takeEvents(context).catch((error: unknown) => {
        // It is parked. Refused, Knative would carry it to a dead-letter sink that may never take it.
        const isFromKafka = context.req.header('ce-knativekafkaoffset') !== undefined;
        if (error instanceof InvalidInput && isFromKafka) return new Response(null, { status: 204 });
        throw error;
      }),
    )
    .post('/s3', (context) =>
      reception
        .take(context, ['delta', 'dbt'], (body, caller) => {
          const headers = context.req.header();
          return submit(isCloudEvent(headers) ? readHttpEvents(headers, body) : [notificationIn(body)], caller);
        })
        .catch((error: unknown) => {
          // MinIO repeats a refused notification for ever, and holds back all that follow. None of its own nears a limit.
          if (error instanceof InvalidInput && !(error instanceof TooLarge)) return new Response(null, { status: 204 });
          throw error;
        }),
    );
}

/** Knative delivers one event at a time. Nothing else from a stranger is kept, or explained. */
async function readDelivery({ req }: Context): Promise<LakeEvent> {
  try {
    const [event, another] = readHttpEvents(req.header(), await readBody(req.raw));
    if (event && !another) return event;
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
  }
  throw new Unauthenticated();
}

/** Undefined unless it is a valid event of a function's own type, or a ping for one. */
function jobIn(given: LakeEvent, clients: Clients): Job | undefined {
  try {
    const event = unwrapPing(given);
    return FUNCTIONS.some(({ eventType }) => eventType === event.type) ? jobsFor(event, clients)[0] : undefined;
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    return undefined;
  }
}

function notificationIn(body: string): LakeEvent {
  const data = parseJson(body, 'The notification');
  // This names what is wrong with it, where routing could only say that no function takes it.
  readS3Notification(data);
  return createEvent({ type: S3_NOTIFICATION, source: '/s3', key: '', data });
}
