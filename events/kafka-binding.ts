import { CONSTANTS, Kafka } from 'cloudevents';
import { mediaTypeOf, readBinary, readStructured, STRUCTURED_MEDIA_TYPE, toCloudEvent } from './content-modes.ts';
import { headerSafeKey, type LakeEvent } from './envelope.ts';
import { decodeText, isJsonObject, parseJson } from './json.ts';
import { PLAIN_KAFKA_RECORD, withTraceOf } from './origin.ts';

export interface KafkaRecord {
  key: string | null;
  value: string;
  headers: Record<string, string>;
}

type Bytes = Uint8Array | string;

export interface FetchedRecord {
  topic: string;
  partition: number;
  offset: string | number;
  /** In epoch ms. */
  timestamp?: string;
  key?: Bytes | null;
  value: Bytes | null;
  headers?: Record<string, Bytes | Bytes[] | null | undefined>;
}

/** The CloudEvents binary binding, as Knative's Kafka Broker writes it. */
export function toKafkaRecord(event: LakeEvent): KafkaRecord {
  const { headers } = Kafka.binary(toCloudEvent(event));
  // The cloudevents package leaves the value unserialised, and would repeat the content type as a `ce_` header.
  headers['content-type'] = CONSTANTS.MIME_JSON;
  return {
    key: event.partitionkey ?? null,
    value: JSON.stringify(event.data ?? null),
    headers: headers as Record<string, string>,
  };
}

/** Reads a binary or structured CloudEvent, or wraps plain JSON as a KafkaSource would. */
export function fromKafkaRecord(record: FetchedRecord): LakeEvent {
  const headers = textHeaders(record);
  // An instrumented producer puts its trace in a plain header.
  return withTraceOf(headers, eventIn(record, headers));
}

/** A copy to keep: the parts of a fetched record are views, which hold on to its whole batch. */
export function detached(record: FetchedRecord): FetchedRecord {
  const { topic, partition, offset, timestamp, key, value } = record;
  const copy = value instanceof Uint8Array ? new Uint8Array(value) : value;
  return { topic, partition, offset, timestamp, key: lenientText(key), value: copy, headers: textHeaders(record) };
}

function eventIn(record: FetchedRecord, headers: Record<string, string>): LakeEvent {
  const body = typeof record.value === 'string' ? record.value : decodeText(record.value ?? new Uint8Array());
  const declaredStructured = mediaTypeOf(headers['content-type']) === STRUCTURED_MEDIA_TYPE;
  if (!declaredStructured && ('ce_specversion' in headers || 'ce_type' in headers)) {
    return readBinary(headers, 'ce_', body);
  }

  const json = parseJson(body, 'The Kafka record');
  // Console producers send structured events without any header.
  if (declaredStructured || (isJsonObject(json) && 'specversion' in json)) {
    return readStructured(json, 'The CloudEvent');
  }
  return wrapPlainRecord(record, json);
}

function wrapPlainRecord({ topic, partition, offset, timestamp, key }: FetchedRecord, data: unknown): LakeEvent {
  const safeKey = headerSafeKey(lenientText(key));
  const time = Number(timestamp) > 0 && new Date(Math.min(Number(timestamp), Date.now())).toISOString();
  return {
    id: `partition:${partition}/offset:${offset}`,
    source: `/lakeline/kafka#${topic}`,
    type: PLAIN_KAFKA_RECORD,
    ...(time && { time }),
    subject: `partition:${partition}#${offset}`,
    ...(safeKey && { partitionkey: safeKey, extensions: { key: safeKey } }),
    data,
  };
}

/** Kafka lets a header repeat. The last one counts, as in Java's client. */
function textHeaders({ headers = {} }: FetchedRecord): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [
      name.toLowerCase(),
      lenientText(Array.isArray(value) ? value.at(-1) : value),
    ]),
  );
}

/** Keys and other tools' headers may be any bytes, which is no reason to refuse the record. */
function lenientText(bytes: Bytes | null | undefined): string {
  return typeof bytes === 'string' ? bytes : Buffer.from(bytes ?? []).toString();
}
