import type { LineageDataset, LineageEvent } from '../../../events/openlineage.ts';
import { type Problem, problems } from '../../../shared/claims/problems.ts';
import type { Context } from '../../../shared/function.ts';
import { unique } from '../../../shared/util/collections.ts';
import type { RunRef } from './run.ts';

const REWRITES = ['OVERWRITE', 'CREATE', 'TRUNCATE'];

/** A rewrite retracts the sources that it does not name, so with unreadable sources it becomes a plain write. */
export function withoutDoubtfulRewrites(event: LineageEvent): LineageEvent {
  const lacks = (holder: { facets: { unreadable?: string[] } } | undefined, ...names: string[]): boolean =>
    holder?.facets.unreadable?.some((name) => names.includes(name)) === true;
  const isDoubtful = (output: LineageDataset): boolean =>
    REWRITES.includes(output.facets.lifecycleStateChange?.lifecycleStateChange ?? '') &&
    (lacks(output, 'columnLineage', 'lineage') ||
      lacks(event.job, 'lineage') ||
      event.inputs.some((input) => lacks(input, 'symlinks', 'catalog')));
  const asWrite = (output: LineageDataset): LineageDataset =>
    isDoubtful(output) ? { ...output, facets: { ...output.facets, lifecycleStateChange: undefined } } : output;
  return { ...event, outputs: event.outputs.map(asWrite), dataset: event.dataset && asWrite(event.dataset) };
}

/** Lists a job's malformed facets, until its next event of the same type has none. */
export async function noteUnreadableFacets(
  { clients, engine }: Context,
  events: { event: LineageEvent; own: RunRef }[],
): Promise<void> {
  const latest = new Map(events.map(({ event, own }) => problemsOf(event, own)));
  const listed = new Set((await clients.ledger.inGroups(problems, [...latest.keys()])).map(({ subject }) => subject));
  for (const [subject, found] of latest) {
    if (found.length > 0 || listed.has(subject)) await engine.apply(subject, async () => ({ problems: found }));
  }
}

export function facetsSubject({ job, dataset, eventType }: LineageEvent, own: RunRef): string {
  const sender = job ? own.job : dataset;
  return `lineage facets ${eventType ?? ''} ${sender?.namespace} ${sender?.name}`;
}

function problemsOf(event: LineageEvent, own: RunRef): [subject: string, found: Problem[]] {
  const { run, job, inputs, outputs, dataset } = event;
  const sender = job ? own.job : dataset;
  const names = unique([run, job, dataset, ...inputs, ...outputs].flatMap((holder) => holder?.facets.unreadable ?? []));
  const message = `Events of ${sender?.name} have malformed facets, which are ignored: ${names.sort().join(', ')}`;
  return [
    facetsSubject(event, own),
    names.length > 0 ? [{ cause: 'invalid', message, fix: 'Correct or upgrade the producer' }] : [],
  ];
}
