// What the HTTP and Kafka bindings of CloudEvents share. The cloudevents package writes events, but we read and check
// them. Its readers invent a missing id and time, and replace a bad time with the present, which would let an
// old event pass for a new one. Its check passes any unknown specversion, and refuses a source that is no URI, which
// producers do send. test/unit/events/cloudevents-package.test.ts shows each fault, and fails once it is mended.
import { type CloudEventV1, CONSTANTS, V1 } from 'cloudevents';
import * as z from 'zod';
import type { LakeEvent } from './envelope.ts';
import { decodeText, parseJson, parseWith } from './json.ts';

export const STRUCTURED_MEDIA_TYPE: string = CONSTANTS.MIME_CE_JSON;
export const BATCH_MEDIA_TYPE: string = CONSTANTS.MIME_CE_BATCH;

const MAX_ATTRIBUTE_LENGTH = 8192;

const text = z
  .string()
  .max(MAX_ATTRIBUTE_LENGTH)
  .regex(/^\P{Cc}*$/u, 'Must not hold control characters');

export const envelope = z.looseObject({
  specversion: z.literal(V1),
  id: text.min(1),
  source: text.min(1),
  type: text.min(1),
  time: z.iso.datetime({ offset: true }).nullish(),
  subject: text.nullish(),
  partitionkey: z.union([text, z.number().transform(String)]).nullish(),
  datacontenttype: text.nullish(),
  data: z.unknown().optional(),
  data_base64: z.base64().nullish(),
});

/** The `in` check also rules out "constructor", on which the cloudevents package's HTTP binding throws. */
function isExtensionName(name: string): boolean {
  return /^[a-z0-9]+$/.test(name) && !(name in envelope.shape);
}

/** `Application/JSON; charset=utf-8` gives `application/json`. */
export function mediaTypeOf(contentType: string | null | undefined): string {
  return (contentType ?? '').replace(/;.*/s, '').trim().toLowerCase();
}

/** Reads an event whose attributes and data are one JSON object. */
export function readStructured(value: unknown, what: string): LakeEvent {
  const attributes = parseWith(envelope, value, what);
  const data = attributes.data_base64
    ? readData(decodeText(Buffer.from(attributes.data_base64, 'base64')), attributes.datacontenttype, what)
    : (attributes.data ?? null);
  return toEvent(attributes, data);
}

/**
 * Reads an event whose attributes are the headers that start with `prefix`. Header names must be in lower case.
 * Values are not percent-decoded: most senders do not encode them, and a key must survive any number of hops.
 */
export function readBinary(headers: Record<string, string>, prefix: string, body: string): LakeEvent {
  const what = 'The CloudEvent';
  const prefixed = Object.entries(headers).filter(([name]) => name.startsWith(prefix));
  const attributes = Object.fromEntries(prefixed.map(([name, value]) => [name.slice(prefix.length), value]));
  return toEvent(parseWith(envelope, attributes, what), readData(body, headers['content-type'], what));
}

function readData(body: string, contentType: string | null | undefined, what: string): unknown {
  if (body === '') return null;
  const declaredAsJson = /[/+]json$/.test(mediaTypeOf(contentType));
  // Some senders, such as a KafkaSource, pass JSON on without a content type.
  const looksLikeJson = /^\s*(\{\s*["}]|\[\s*[{\]])/.test(body);
  return declaredAsJson || looksLikeJson ? parseJson(body, `${what}'s data`) : body;
}

function toEvent(attributes: z.output<typeof envelope>, data: unknown): LakeEvent {
  const { id, source, type, time, subject, partitionkey } = attributes;
  const extensions = Object.entries(attributes)
    .filter(([name, value]) => isExtensionName(name) && ['string', 'number', 'boolean'].includes(typeof value))
    .map(([name, value]) => [name, String(value)]);
  return {
    id,
    source,
    type,
    ...(time && { time }),
    ...(subject && { subject }),
    ...(partitionkey && { partitionkey }),
    ...(extensions.length > 0 && { extensions: Object.fromEntries(extensions) }),
    data,
  };
}

/** A plain object for the cloudevents package, whose `CloudEvent` class would fill in a missing time with now. */
export function toCloudEvent(event: LakeEvent): CloudEventV1<unknown> {
  const { id, source, type, time, subject, partitionkey, extensions = {}, data } = event;
  return {
    specversion: V1,
    id,
    source,
    type,
    ...(time !== undefined && { time }),
    ...(subject !== undefined && { subject }),
    ...(partitionkey !== undefined && { partitionkey }),
    ...Object.fromEntries(Object.entries(extensions).filter(([name]) => isExtensionName(name))),
    data,
  };
}
