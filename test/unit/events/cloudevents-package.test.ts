// Why events/content-modes.ts reads and checks events itself. When one of these fails, the package can take that step over.
import { CloudEvent, HTTP, Kafka } from 'cloudevents';
import { expect, test } from 'vitest';

const event = { specversion: '1.0', id: '1', source: '/s', type: 't' };
const overHttp = (fields: object, contentType = 'application/cloudevents+json') =>
  HTTP.toEvent({ headers: { 'content-type': contentType }, body: JSON.stringify({ ...event, ...fields }) });
const overKafka = (value: string, key?: string) =>
  Kafka.toEvent({ headers: { ce_id: '1', ce_partitionkey: 'ours' }, key, value, body: value });

test('it invents a missing id and time', () => {
  expect(overHttp({ id: undefined })).toMatchObject({ id: expect.any(String), time: expect.any(String) });
});

test('it replaces a bad time', () => {
  expect(overHttp({ time: 'yesterday' }).time).toMatch(/^\d{4}-/);
});

test('it refuses a character set in capitals', () => {
  expect(() => overHttp({}, 'application/cloudevents+json; charset=UTF-8')).toThrow('invalid content type');
});

test("it refuses a Kafka record without data, and replaces the partition key with the record's", () => {
  expect(() => overKafka('')).toThrow('Value is null');
  expect(overKafka('{}', 'theirs').partitionkey).toBe('theirs');
});

test('its check passes an unknown specversion, and refuses a source that is no URI', () => {
  expect(() => new CloudEvent({ specversion: '2.0' })).not.toThrow();
  expect(() => new CloudEvent({ ...event, source: 'my job' })).toThrow('uri-reference');
});
