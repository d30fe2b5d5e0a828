// CloudEvents in binary mode, as Knative carries them between HTTP and Kafka. None of the product's code is used here.
import type { IncomingHttpHeaders } from 'node:http';
import type { KafkaMessage, Message } from 'kafkajs';

export interface Event {
  attributes: Record<string, string>;
  contentType?: string;
  data?: Buffer;
}

const REQUIRED = ['specversion', 'id', 'source', 'type'];

function fromHeaders(headers: object, prefix: string, data: Buffer | undefined): Event | undefined {
  const texts = Object.entries(headers).map(([name, value]) => [name, String(value)] as const);
  const attributes = Object.fromEntries(
    texts.filter(([name]) => name.startsWith(prefix)).map(([name, value]) => [name.slice(prefix.length), value]),
  );
  const contentType = texts.find(([name]) => name === 'content-type')?.[1];
  return REQUIRED.every((name) => attributes[name]) ? { attributes, contentType, data } : undefined;
}

export function toHeaders({ attributes, contentType }: Event, prefix: 'ce-' | 'ce_'): Record<string, string> {
  const headers = Object.fromEntries(Object.entries(attributes).map(([name, value]) => [prefix + name, value]));
  return contentType ? { ...headers, 'content-type': contentType } : headers;
}

export function fromRequest(headers: IncomingHttpHeaders, body: Buffer): Event | undefined {
  return fromHeaders(headers, 'ce-', body);
}

export function toRecord(event: Event): Message {
  return { key: event.attributes.partitionkey, headers: toHeaders(event, 'ce_'), value: event.data ?? null };
}

/** A record that is no CloudEvent is wrapped in one, with no content type, as a KafkaSource does. */
export function fromRecord(topic: string, partition: number, { headers, key, value, offset }: KafkaMessage): Event {
  const data = value ?? undefined;
  const event = fromHeaders(headers ?? {}, 'ce_', data) ?? {
    attributes: {
      specversion: '1.0',
      id: `partition:${partition}/offset:${offset}`,
      source: `/apis/v1/namespaces/lake/kafkasources/sources#${topic}`,
      type: 'dev.knative.kafka.event',
      ...(key && { key: String(key), partitionkey: String(key) }),
    },
    data,
  };
  return withAttributes(event, { knativekafkapartition: String(partition), knativekafkaoffset: offset });
}

export function withAttributes(event: Event, attributes: Record<string, string>): Event {
  return { ...event, attributes: { ...event.attributes, ...attributes } };
}
