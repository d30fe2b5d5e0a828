import * as z from 'zod';
import { arrivedAt } from './arrival.ts';
import { createEvent, type LakeEvent } from './envelope.ts';
import { InvalidInput, TooLarge } from './errors.ts';
import { isJsonObject, parseJson } from './json.ts';
import { MOST_COLUMNS, MOST_DATASETS, TOO_MANY_COLUMNS, TOO_MANY_DATASETS } from './limits.ts';
import { OWN_PRODUCER } from './notices.ts';
import {
  datasetFacets,
  identifier,
  jobFacets,
  jobIdentifier,
  listOf,
  maybe,
  runFacets,
  runId,
} from './openlineage-facets.ts';

/** Its data is an OpenLineage event. */
export const OPENLINEAGE_RECEIVED = 'io.lakeline.openlineage.received';
/** Its data is an OpenLineage event as it came, for Marquez. */
export const OPENLINEAGE_FORWARD = 'io.lakeline.openlineage.forward';
/** What an OpenLineage event is wrapped in on arrival, before functions adapt it. */
const OPENLINEAGE_POSTED = 'io.lakeline.openlineage.posted';

const STRING_OR_NO_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"?|NaN|-?Infinity/g;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:?\d\d)?(?:\[.*\])?$/i;

/** Some producers leave the zone out. They mean UTC. */
const eventTime = z.string('Every event needs the time at which it happened, as text').transform((text, context) => {
  const [, date, time, zone = 'Z'] = TIMESTAMP.exec(text.trim()) ?? [];
  const instant = Date.parse(`${date}T${time}${zone.toUpperCase()}`);
  // The catalog rejects epoch-ms timestamps of fewer than twelve digits.
  if (instant >= 1e11) return new Date(instant).toISOString();
  context.addIssue('Expected an ISO 8601 time after 1973, such as 2025-01-20T14:49:07Z');
  return z.NEVER;
});

/** `inputFacets` and `outputFacets` are merged into `facets`, since producers mix them up. */
export const lineageDataset = z.preprocess(
  (value, context) => {
    if (!isJsonObject(value)) return value;
    const parts = [value.inputFacets, value.outputFacets, value.facets].filter(isJsonObject);
    const facets = Object.assign({}, ...parts);
    if (columnsIn(facets.schema) > MOST_COLUMNS) context.addIssue(TOO_MANY_COLUMNS);
    return { namespace: value.namespace, name: value.name, facets };
  },
  identifier.extend({ facets: datasetFacets }),
);

function columnsIn(parent: unknown): number {
  const fields: unknown[] = isJsonObject(parent) && Array.isArray(parent.fields) ? parent.fields : [];
  return fields.reduce<number>((count, field) => count + 1 + columnsIn(field), 0);
}

const datasets = z.preprocess((value, context) => {
  if (Array.isArray(value) && value.length > MOST_DATASETS) context.addIssue(TOO_MANY_DATASETS);
  return value;
}, listOf(lineageDataset));

/** A run, job or dataset event. They are told apart by shape, as many lack `schemaURL`. */
export const lineageEvent = z
  .object({
    eventTime,
    eventType: maybe(
      z
        .string()
        .toUpperCase()
        .pipe(z.enum(['START', 'RUNNING', 'COMPLETE', 'ABORT', 'FAIL', 'OTHER'])),
    ),
    run: maybe(z.object({ runId, facets: runFacets })),
    job: maybe(jobIdentifier.extend({ facets: jobFacets })),
    inputs: datasets,
    outputs: datasets,
    dataset: maybe(lineageDataset),
    /** Set by a backfill: the event is old, and newer events may have superseded it. */
    replayed: maybe(z.boolean()),
    /** Set only when `eventTime` is later than the event's arrival. */
    arrivedAt,
    /** Kept only on an event that we sent out ourselves. */
    producer: z
      .unknown()
      .optional()
      .transform((producer) => (producer === OWN_PRODUCER ? OWN_PRODUCER : undefined)),
  })
  .refine((event) => event.job ?? event.dataset, 'An OpenLineage event needs a job or a dataset');

export type LineageEvent = z.output<typeof lineageEvent>;
export type LineageDataset = z.output<typeof lineageDataset>;

/** Python writes NaN and Infinity, which JSON lacks, into the metrics of an empty column. They are read as null. */
export function parseLineageJson(text: string, what: string): unknown {
  try {
    return parseJson(text, what);
  } catch (error) {
    if (error instanceof TooLarge) throw error;
    const mended = text.replace(STRING_OR_NO_NUMBER, (token) => (token.startsWith('"') ? token : 'null'));
    if (mended === text) throw error;
    return parseJson(mended, what);
  }
}

export function isOpenLineage(data: unknown): boolean {
  return isJsonObject(data) && ('job' in data || 'dataset' in data || ('eventTime' in data && 'run' in data));
}

/** The events of a batch: a bare array, as the spec has it, or OpenMetadata's `{events}`. Otherwise undefined. */
export function batchIn(body: unknown): unknown[] | undefined {
  if (Array.isArray(body)) return body;
  return isJsonObject(body) && Array.isArray(body.events) ? body.events : undefined;
}

/** Gives a clear error for data that is not OpenLineage at all, where the schema would name one missing field. */
export function requireOpenLineage(data: unknown): void {
  if (!isOpenLineage(data))
    throw new InvalidInput('This is no OpenLineage event, which is a JSON object with a job or a dataset');
}

export function postedEvent(data: unknown, source: string): LakeEvent {
  requireOpenLineage(data);
  return createEvent({ type: OPENLINEAGE_POSTED, source, key: '', data });
}

export function parentOf({ run }: LineageEvent): NonNullable<LineageEvent['run']>['facets']['parent'] {
  const { parent, parentRun } = run?.facets ?? {};
  return parent ?? (parentRun && { ...parentRun, root: undefined });
}

/** The partition key: the topmost job that the event names. Events with the same key are applied in order. */
export function rootJobKey(event: LineageEvent): string {
  const parent = parentOf(event);
  const { namespace, name } = parent?.root?.job ?? parent?.job ?? event.job ?? event.dataset ?? {};
  return `${namespace}/${name}`;
}
