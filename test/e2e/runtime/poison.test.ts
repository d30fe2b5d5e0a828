import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { commitName } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';

const lake = await sharedLake();
const server = await lake.server();
afterEach(() => lake.catalog.proxy.intercept());

const STRUCTURED = { 'content-type': 'application/cloudevents+json' };
const EVENT = { specversion: '1.0', id: '1', source: '/test', type: 'io.lakeline.delta.log.changed' };
const OVER_LIMIT = 16 * 1024 * 1024 + 1;

async function lettersFrom(task: () => Promise<unknown>): Promise<Json[]> {
  const listed = async (): Promise<Json[]> => (await server.get('/dead-letters')).json();
  const before = (await listed()).map(({ id }) => id);
  await task();
  return (await listed()).filter(({ id }) => !before.includes(id));
}

describe('a notification that can never succeed', () => {
  it.each([
    ['no JSON', '{"Records": ['],
    ['other JSON', '{"hello": "world"}'],
    [
      'a key that is not URL-encoded',
      '{"Records":[{"eventName":"s3:ObjectCreated:Put","s3":{"bucket":{"name":"b"},"object":{"key":"%"}}}]}',
    ],
    ['bytes that are no text', Buffer.from([0xc3, 0x28, 0x00, 0xff])],
  ])('is answered 2xx and recorded once: %s', async (_, body) => {
    const letters = await lettersFrom(async () => {
      for (let again = 0; again < 2; again++) expect((await server.post('/s3', body)).status).toBe(204);
    });
    expect(letters).toMatchObject([{ invalid: true, reason: expect.stringMatching(/\w/) }]);
  });
});

describe('an invalid CloudEvent', () => {
  it.each([
    ['no id', { ...EVENT, id: undefined }, /id/],
    ['an unknown type', { ...EVENT, type: 'com.example.unknown', data: {} }, /com\.example\.unknown/],
    ['no location', { ...EVENT, data: {} }, /location/],
    ['a local path', { ...EVENT, data: { location: 'file:///lake/orders' } }, /s3:/],
  ])('is refused with its cause, and listed: %s', async (_, event, cause) => {
    const letters = await lettersFrom(async () => {
      const reply = await server.post('/', event, STRUCTURED);
      expect([reply.status, reply.json().error]).toEqual([400, expect.stringMatching(cause)]);
    });
    expect(letters).toMatchObject([{ invalid: true }]);
  });
});

describe('a body over the limit', () => {
  it.each([
    ['as sent', Buffer.alloc(OVER_LIMIT, ' '), {}],
    ['once unpacked', gzipSync(Buffer.alloc(OVER_LIMIT, ' ')), { 'content-encoding': 'gzip' }],
  ])('%s is answered 413, and the server goes on', async (_, body, headers) => {
    expect((await server.post('/', body, { ...STRUCTURED, ...headers })).status).toBe(413);
    expect((await lake.create().table.publish()).deleted).toBe(false);
  });
});

it('parks the event of a damaged log once, and goes on with its batch', async () => {
  const [broken, good] = [lake.create(), lake.create()];
  writeFileSync(broken.log.logFile(commitName(1)), 'not json\n');
  const batch = [broken, good, broken].map(({ table }) => ({ ...EVENT, data: { location: table.location } }));
  expect((await server.post('/', batch, { 'content-type': 'application/cloudevents-batch+json' })).status).toBe(202);
  expect(await broken.table.deadLetters()).toMatchObject([{ reason: expect.stringContaining(commitName(1)) }]);
  expect((await good.table.entity()).deleted).toBe(false);
});

it('parks an event that the catalog refuses, and applies it at the next reconcile', async () => {
  const { table, log } = await lake.published();
  log.append(3);
  lake.catalog.proxy.intercept(({ method }) => (method === 'PATCH' ? 403 : undefined));
  expect((await table.notify()).status).toBe(202);
  expect(await table.deadLetters()).toMatchObject([{ invalid: false, reason: expect.stringContaining('403') }]);

  lake.catalog.proxy.intercept();
  await server.post('/functions/reconcile');
  expect((await table.entity()).extension.deltaRowCount).toBe(3);
  expect(await table.history()).toMatchObject([{ rowCount: 0 }, { rowCount: 3 }]);
  expect(await table.deadLetters()).toEqual([]);
});

it('answers a manual call that cannot succeed with its cause', async () => {
  const { table, log } = lake.create();
  writeFileSync(log.logFile(commitName(1)), 'not json\n');
  const answerTo = async (name: string, location: string) => {
    const reply = await server.post(`/functions/${name}`, { location });
    return [reply.status, reply.json().error];
  };
  expect(await answerTo('delta', table.location)).toEqual([422, expect.stringContaining(commitName(1))]);
  expect(await answerTo('delta', lake.place().location)).toEqual([400, expect.stringContaining('no Delta log')]);
  expect(await answerTo('detla', table.location)).toEqual([404, expect.stringContaining('delta')]);
});
