import { readFileSync } from 'node:fs';
import { Kafka } from 'cloudevents';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createEvent } from '../../../events/envelope.ts';
import { InvalidInput } from '../../../events/errors.ts';
import { fromKafkaRecord, toKafkaRecord } from '../../../events/kafka-binding.ts';
import { objectChangesIn } from '../../../events/s3.ts';
import { mangledText, outcomeOf, seeded } from './mangle.ts';

const position = { topic: 'events', partition: 2, offset: '41' };
const event = {
  ...createEvent({ type: 't', source: '/s', key: 'my table', data: { name: '表' } }),
  extensions: { trace: 'é' },
};

test('writes the binary binding, keyed by the partition key', () => {
  const record = toKafkaRecord(event);

  expect(record).toMatchObject({ key: 'my%20table', value: '{"name":"表"}' });
  expect(record.headers).toMatchObject({ ce_specversion: '1.0', ce_partitionkey: 'my%20table', ce_trace: 'é' });
  expect(Kafka.toEvent({ ...record, body: record.value })).toMatchObject({ id: event.id, type: 't', data: event.data });
});

test('writes no header but those of the attributes that the event has', () => {
  expect(toKafkaRecord({ id: '1', source: 'no URI', type: 't', data: undefined })).toStrictEqual({
    key: null,
    value: 'null',
    headers: {
      'content-type': 'application/json',
      ce_specversion: '1.0',
      ce_id: '1',
      ce_source: 'no URI',
      ce_type: 't',
    },
  });
});

test('an extension cannot replace an attribute', () => {
  expect(toKafkaRecord({ ...event, extensions: { type: 'other' } }).headers.ce_type).toBe('t');
});

test('any data comes back unchanged from the bytes that a broker returns', () => {
  fc.assert(
    fc.property(fc.json(), fc.string({ unit: 'binary' }), (json, key) => {
      const sent = { ...createEvent({ type: 't', source: '/s', key, data: JSON.parse(json) }), extensions: { a: 'é' } };
      const { value, headers } = toKafkaRecord(sent);
      const asBytes = Object.fromEntries(Object.entries(headers).map(([name, text]) => [name, Buffer.from(text)]));
      expect(fromKafkaRecord({ ...position, value: Buffer.from(value), headers: asBytes })).toEqual(sent);
    }),
    seeded,
  );
});

test.each([{ 'content-type': 'application/cloudevents+json' }, {}])('reads a structured event with %j', (headers) => {
  const value = JSON.stringify({ specversion: '1.0', id: '1', source: '/s', type: 't', data: 5 });

  expect(fromKafkaRecord({ ...position, value, headers })).toEqual({ id: '1', source: '/s', type: 't', data: 5 });
});

test('the last of a repeated header counts', () => {
  const { value, headers } = toKafkaRecord(event);

  expect(fromKafkaRecord({ ...position, value, headers: { ...headers, ce_type: ['old', 'new'] } }).type).toBe('new');
});

test('wraps plain JSON as a KafkaSource does', () => {
  const record = { ...position, key: Buffer.from('run:a b'), value: Buffer.from('{"eventType":"START"}') };

  expect(fromKafkaRecord(record)).toMatchObject({
    type: 'dev.knative.kafka.event',
    id: 'partition:2/offset:41',
    partitionkey: 'run:a%20b',
    data: { eventType: 'START' },
  });
});

test("the records of MinIO's Kafka target name the object in their key", () => {
  const lines = readFileSync(new URL('../../fixtures/minio/kafka-records.ndjson', import.meta.url), 'utf8');
  const records = lines
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

  const changes = records.flatMap((record) => objectChangesIn(fromKafkaRecord({ ...record, offset: '0' })) ?? []);

  expect(changes.map(({ bucket, key }) => `${bucket}/${key}`)).toEqual(records.map(({ key }) => key));
});

test.each([
  ['a tombstone', { value: null }, 'is empty'],
  ['text', { value: 'hello' }, 'not valid JSON'],
  ['bytes', { value: Buffer.from([0xc3, 0x28]) }, 'not valid UTF-8'],
  ['a CloudEvent without an id', { value: '{}', headers: { ce_specversion: '1.0' } }, 'at id'],
])('refuses %s', (_, record, message) => {
  expect(() => fromKafkaRecord({ ...position, ...record })).toThrow(message);
});

test('a mangled record gives an event that can be published again, or InvalidInput', () => {
  const { value, headers } = toKafkaRecord(event);
  const bytes = fc.option(fc.uint8Array());
  const otherHeaders = fc.dictionary(fc.constantFrom(...Object.keys(headers)), bytes, { maxKeys: 2 });
  const records = fc.record({
    key: bytes,
    value: fc.oneof(bytes, mangledText(value), fc.constant(value)),
    headers: fc.oneof(
      otherHeaders,
      otherHeaders.map((others) => ({ ...headers, ...others })),
    ),
  });
  fc.assert(
    fc.property(records, (record) => {
      const outcome = outcomeOf(() => fromKafkaRecord({ ...position, ...record }));
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(InvalidInput);
      else expect(fromKafkaRecord({ ...position, ...toKafkaRecord(outcome) })).toEqual(outcome);
    }),
    seeded,
  );
});
