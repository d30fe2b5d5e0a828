import type { LineageEvent } from '../../events/openlineage.ts';
import { unique } from '../../shared/collections.ts';
import type { Context } from '../../shared/function.ts';
import { type Problem, problems } from '../../shared/problems.ts';
import type { RunRef } from './run.ts';

/** Lists a job's malformed facets, until its next event of the same type has none. */
export async function noteUnreadableFacets(
  { clients, engine }: Context,
  event: LineageEvent,
  own: RunRef,
): Promise<void> {
  const { run, job, inputs, outputs, dataset, eventType = '' } = event;
  const sender = job ? own.job : dataset;
  const subject = `lineage facets ${eventType} ${sender?.namespace} ${sender?.name}`;
  const names = unique([run, job, dataset, ...inputs, ...outputs].flatMap((holder) => holder?.facets.unreadable ?? []));
  if (names.length === 0 && (await clients.ledger.inGroups(problems, [subject])).length === 0) return;
  const message = `Events of ${sender?.name} have malformed facets, which are ignored: ${names.sort().join(', ')}`;
  const found: Problem[] =
    names.length > 0 ? [{ cause: 'invalid', message, fix: 'Correct or upgrade the producer' }] : [];
  await engine.apply(subject, async () => ({ problems: found }));
}
