import { Hono } from 'hono';
import { createEvent, type LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { isCloudEvent, readHttpEvents } from '../../events/http-binding.ts';
import { parseJson } from '../../events/json.ts';
import { readS3Notification } from '../../events/s3.ts';
import type { Delivery, Host } from '../delivery.ts';
import { givenUpBecause, unwrapPing } from '../knative/deliveries.ts';
import type { Job } from '../routing.ts';
import { readBody } from './body.ts';

/** The type of a notification as it was posted, before functions adapt it. */
const S3_NOTIFICATION = 'io.lakeline.s3.notification';

/** Reads a request and submits what is in it. Input that can never succeed is recorded, and then thrown. */
export async function takeIn<Result>(
  delivery: Delivery,
  request: Request,
  submit: (body: string) => Promise<Result>,
): Promise<Result> {
  let text = '';
  try {
    text = await readBody(request);
    return await submit(text);
  } catch (error) {
    if (error instanceof InvalidInput) await delivery.refuse({ source: new URL(request.url).pathname, text }, error);
    throw error;
  }
}

export function intakeRoutes({ functions, mode }: Host, delivery: Delivery): Hono {
  const submit = async (events: LakeEvent[]): Promise<Response> => {
    const [delivered, incoming]: [Job[], Job[]] = [[], []];
    for (const event of events.map(unwrapPing)) {
      const jobs = delivery.jobsFor(event);
      const reason = givenUpBecause(event);
      // Published again, it would only wait out the same retries. `reconcile` applies it once it can.
      if (reason) for (const job of jobs) await delivery.park(job.fn, job.event, new Error(reason));
      else if (mode.name === 'knative' && functions.some((fn) => fn.eventType === event.type)) delivered.push(...jobs);
      else incoming.push(...jobs);
    }
    await delivery.submit(incoming);
    await delivery.applyAll(delivered);
    // A Knative Broker takes any body in a 2xx reply for a failure.
    return new Response(null, { status: incoming.length > 0 ? 202 : 204 });
  };
  return new Hono()
    .post('/', ({ req }) => takeIn(delivery, req.raw, (body) => submit(readHttpEvents(req.header(), body))))
    .post('/s3', ({ req }) =>
      takeIn(delivery, req.raw, (body) =>
        submit(isCloudEvent(req.header()) ? readHttpEvents(req.header(), body) : [notificationIn(body)]),
      ).catch((error: unknown) => {
        // MinIO repeats a refused notification for ever, and holds back all that follow.
        if (error instanceof InvalidInput) return new Response(null, { status: 204 });
        throw error;
      }),
    );
}

function notificationIn(body: string): LakeEvent {
  const data = parseJson(body, 'The notification');
  // This names what is wrong with it, where routing could only say that no function takes it.
  readS3Notification(data);
  return createEvent({ type: S3_NOTIFICATION, source: '/s3', key: '', data });
}
