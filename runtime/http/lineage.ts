import { Hono } from 'hono';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { batchIn, parseLineageJson, postedEvent } from '../../events/openlineage.ts';
import type { Delivery, Host } from '../delivery.ts';
import { type Job, jobsFor } from '../routing.ts';
import { takeIn } from './intake.ts';

/** As Marquez and OpenMetadata have them, so that a producer changes only its URL. */
export const LINEAGE_PATHS = ['/api/v1/lineage', '/api/v1/openlineage/lineage'].flatMap((path) => [
  path,
  `${path}/batch`,
]);

const LONGEST_BATCH = 10_000;

interface Refusal {
  index: number;
  reason: string;
  retriable: false;
}

export function lineageRoutes({ services }: Host, delivery: Delivery): Hono {
  async function submitBatch(batch: unknown[], path: string): Promise<Response> {
    if (batch.length > LONGEST_BATCH) throw new TooLarge(`A batch holds at most ${LONGEST_BATCH} events`);
    const jobs: Job[] = [];
    const refusals: Refusal[] = [];
    for (const [index, data] of batch.entries()) {
      let event: LakeEvent | undefined;
      try {
        event = postedEvent(data, path);
        jobs.push(...jobsFor(event, services));
      } catch (error) {
        if (!(error instanceof InvalidInput)) throw error;
        refusals.push({ index, reason: error.message, retriable: false });
        await delivery.refuse(event ?? { source: path, text: JSON.stringify(data) }, error);
      }
    }
    await delivery.submit(jobs);
    const summary = { received: batch.length, successful: batch.length - refusals.length, failed: refusals.length };
    return Response.json({
      status: refusals.length > 0 ? 'partial_success' : 'success',
      summary,
      failed_events: refusals,
    });
  }

  return new Hono().on('POST', LINEAGE_PATHS, ({ req }) =>
    takeIn(delivery, req.raw, async (text) => {
      const body = parseLineageJson(text, 'The request body');
      const batch = batchIn(body);
      if (batch) return submitBatch(batch, req.path);
      if (req.path.endsWith('/batch'))
        throw new InvalidInput('A batch is a JSON array of events, or {"events": [...]}');
      await delivery.submit(jobsFor(postedEvent(body, req.path), services));
      return Response.json({ status: 'success' });
    }),
  );
}
