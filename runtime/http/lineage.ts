import { Hono } from 'hono';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { checkBatch } from '../../events/limits.ts';
import { batchIn, parseLineageJson, postedEvent } from '../../events/openlineage.ts';
import { yieldIfDue } from '../../shared/util/event-loop.ts';
import type { Caller } from '../access/caller.ts';
import { LINEAGE_PATHS } from '../access/producers.ts';
import type { Delivery } from '../delivery/delivery.ts';
import type { Job } from '../invocation/routing.ts';
import { parseInTurns } from './body.ts';
import type { Reception, Refused } from './reception.ts';

export function lineageRoutes(delivery: Delivery, reception: Reception): Hono {
  async function submitBatch(batch: unknown[], path: string, caller: Caller): Promise<Response> {
    checkBatch(batch);
    const jobs: Job[] = [];
    const refusals: { index: number; input: Refused; error: InvalidInput }[] = [];
    for (const [index, data] of batch.entries()) {
      await yieldIfDue();
      let event: LakeEvent | undefined;
      try {
        event = postedEvent(data, path);
        jobs.push(...reception.jobsFor(event, caller));
      } catch (error) {
        if (!(error instanceof InvalidInput)) throw error;
        refusals.push({ index, input: event ?? { source: path, text: JSON.stringify(data) }, error });
      }
    }
    for (const { input, error } of refusals) await reception.refuse(input, error);
    await delivery.submit(jobs);
    const summary = { received: batch.length, successful: batch.length - refusals.length, failed: refusals.length };
    return Response.json({
      status: refusals.length > 0 ? 'partial_success' : 'success',
      summary,
      failed_events: refusals.map(({ index, error }) => ({ index, reason: error.message, retriable: false })),
    });
  }

  return new Hono().on('POST', LINEAGE_PATHS, (context) =>
    reception.take(context, ['lineage'], async (text, caller) => {
      const { path } = context.req;
      const body = await parseInTurns(text, (whole) => parseLineageJson(whole, 'The request body'));
      await yieldIfDue();
      const batch = batchIn(body);
      if (batch) return submitBatch(batch, path, caller);
      if (path.endsWith('/batch')) throw new InvalidInput('A batch is a JSON array of events, or {"events": [...]}');
      const jobs = reception.jobsFor(postedEvent(body, path), caller);
      // Not awaited, so that the parsed body can be freed meanwhile.
      return yieldIfDue()
        .then(() => delivery.submit(jobs))
        .then(() => Response.json({ status: 'success' }));
    }),
  );
}
