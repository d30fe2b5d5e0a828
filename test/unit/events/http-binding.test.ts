import { CloudEvent, HTTP } from 'cloudevents';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { InvalidInput } from '../../../events/errors.ts';
import { isCloudEvent, readHttpEvents, toHttpMessage } from '../../../events/http-binding.ts';
import { mangledText, mangledValue, outcomeOf, seeded } from './mangle.ts';

const structured = { 'content-type': 'application/cloudevents+json; charset=utf-8' };
const batch = { 'content-type': 'application/cloudevents-batch+json' };
const binary = { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': '/s', 'ce-type': 't' };

const core = { id: '1', source: '/s', type: 't' };
const optional = { time: '2024-01-01T00:00:00.000Z', subject: 'a%20b', partitionkey: 'k' };
const sent = { specversion: '1.0', ...core, ...optional, attempt: 2, data: { name: '表' } };
const read = { ...core, ...optional, extensions: { attempt: '2' }, data: { name: '表' } };

const readOne = (fields: object) => readHttpEvents(structured, JSON.stringify({ ...sent, ...fields }))[0];

test.each(['binary', 'structured'] as const)('reads what the CloudEvents SDK sends in %s mode', (mode) => {
  const { headers, body } = HTTP[mode](new CloudEvent(sent));
  const onTheWire = Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));

  expect(isCloudEvent(onTheWire)).toBe(true);
  expect(readHttpEvents(onTheWire, String(body))).toEqual([read]);
});

test.each([[{ a: 1 }], ['text'], [null], [0]])('writes the data %j, and every attribute as it is', (data) => {
  const event = { ...core, source: 'no URI', time: '2024-01-01T02:00:00.123456+02:00', extensions: { a: 'b' }, data };
  const { headers, body } = toHttpMessage({ ...event, extensions: { a: 'b', constructor: 'c' } });

  expect(headers).toStrictEqual({
    ...binary,
    'content-type': 'application/json',
    'ce-source': 'no URI',
    'ce-time': event.time,
    'ce-a': 'b',
  });
  expect(readHttpEvents(headers, body)).toEqual([event]);
});

test('reads a batch, even an empty one', () => {
  expect(readHttpEvents(batch, JSON.stringify([sent, { ...sent, id: '2' }]))).toEqual([read, { ...read, id: '2' }]);
  expect(readHttpEvents(batch, '[]')).toEqual([]);
});

test('reads base64 data', () => {
  const data_base64 = Buffer.from(JSON.stringify(sent.data)).toString('base64');

  expect(readOne({ data: undefined, data_base64 })).toEqual(read);
});

test('header names may be in any case', () => {
  const headers = { 'Ce-Specversion': '1.0', 'CE-ID': '1', 'Ce-Source': '/s', 'Ce-Type': 't' };

  expect(readHttpEvents(headers, '{}')).toEqual([{ ...core, data: {} }]);
});

test.each([
  ['no body', undefined, '', null],
  ['JSON without a content type', undefined, '{"a":1}', { a: 1 }],
  ["JSON under curl's default type", 'application/x-www-form-urlencoded', '[{"a":1}]', [{ a: 1 }]],
  ['a JSON suffix', 'application/vnd.lake+json', '7', 7],
  ['text', 'text/plain', '[info] 7', '[info] 7'],
])('reads binary data: %s', (_, contentType, body, data) => {
  const headers = { ...binary, ...(contentType && { 'content-type': contentType }) };

  expect(readHttpEvents(headers, body)).toEqual([{ ...core, data }]);
});

test('null attributes count as absent', () => {
  const nulls = { time: null, subject: null, partitionkey: null, attempt: null, data: null };

  expect(readOne(nulls)).toStrictEqual({ ...core, data: null });
});

test.each([
  ['id', undefined],
  ['id', 'a\u0000b'],
  ['source', ''],
  ['type', 5],
  ['time', 'yesterday'],
  ['specversion', '2.0'],
  ['data_base64', '!!'],
])('refuses %s = %j and names it', (field, value) => {
  expect(() => readOne({ [field]: value })).toThrow(`invalid at ${field}:`);
});

test.each([
  [{ 'content-type': 'application/json' }, '{}', 'not a CloudEvent'],
  [{ 'ce-id': '1' }, '{}', 'at specversion'],
  [{ ...binary, 'content-type': 'application/json' }, 'oops', 'data is not valid JSON'],
  [{ 'content-type': 'application/cloudevents+avro' }, '', 'read only as'],
  [batch, '{}', 'not an array'],
  [batch, JSON.stringify([sent, {}]), 'CloudEvent 2 of 2'],
])('refuses %j with body %s', (headers, body, message) => {
  expect(() => readHttpEvents(headers, body)).toThrow(message);
});

test('a plain JSON request is no CloudEvent', () => {
  expect(isCloudEvent({ 'content-type': 'application/json' })).toBe(false);
});

test('a mangled request gives plain JSON events or InvalidInput', () => {
  const requests = fc.oneof(
    mangledText(JSON.stringify(sent)).map((body) => ({ headers: structured, body })),
    mangledValue([{ ...sent, data_base64: 'e30=' }]).map((value) => ({ headers: batch, body: JSON.stringify(value) })),
    fc.record({
      headers: fc
        .dictionary(fc.constantFrom('ce-id', 'ce-time', 'ce-data', 'ce-__proto__', 'content-type'), fc.string())
        .map((others) => ({ ...binary, ...others })),
      body: mangledText('{"a":[1]}'),
    }),
  );
  fc.assert(
    fc.property(requests, ({ headers, body }) => {
      const outcome = outcomeOf(() => readHttpEvents(headers, body));
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(InvalidInput);
      else expect(JSON.parse(JSON.stringify(outcome))).toEqual(outcome);
    }),
    seeded,
  );
});
