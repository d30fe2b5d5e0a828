import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { readDeltaTable } from '../../../shared/sources/delta/read-table.ts';
import { openStorage } from '../../../shared/storage/storage.ts';
import { ObjectNotFound } from '../../../shared/storage/types.ts';

beforeEach(() => {
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'test');
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'test');
  vi.stubEnv('AWS_PROFILE', undefined);
  vi.stubEnv('AWS_MAX_ATTEMPTS', '1');
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

async function storageServedBy(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const storage = openStorage({ endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
  onTestFinished(() => {
    storage.close();
    server.close().closeAllConnections();
  });
  return storage;
}

const answer =
  (status: number, body: string): RequestListener =>
  (_, response) =>
    response.writeHead(status).end(body);
const s3Error = (status: number, code: string) =>
  answer(status, `<Error><Code>${code}</Code><Message>no</Message></Error>`);

describe('a failure of S3 is never taken for a table that is gone', () => {
  it.each<[RegExp, RequestListener]>([
    [/access denied \(403 AccessDenied/, s3Error(403, 'AccessDenied')],
    [/the bucket lake does not exist/, s3Error(404, 'NoSuchBucket')],
    [/answered 503 \(SlowDown/, s3Error(503, 'SlowDown')],
    [/answered 404/, answer(404, '')],
    [/answered 404 \(NoSuchKey/, s3Error(404, 'NoSuchKey')],
    [/no S3 listing/, answer(200, '<html><body>Please log in</body></html>')],
    [/no S3 listing/, answer(200, '')],
    [/cut short/, answer(200, '<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>')],
    [/Cannot read/, answer(200, '<ListBucketResult><Name>lake</Name><IsTruncated>false</IsTruncated><Contents><Ke')],
    [/is unreachable/, (request) => request.socket.destroy()],
  ])('%s', async (cause, listener) => {
    const reading = readDeltaTable(await storageServedBy(listener), 's3://lake/t', { stats: 'none' });
    await expect(reading).rejects.toThrow(cause);
    await expect(reading).rejects.toThrow('s3://lake/t');
    await expect(reading).rejects.not.toBeInstanceOf(ObjectNotFound);
  });
});

it.each([
  ['encodes them when asked to', 'url', '+a%26lt%3B%22%F0%9F%98%80%2B%2541%20', ' a&lt;"😀+%41 '],
  ['never encodes them', undefined, ' a&amp;lt;&#34;😀+%41 ', ' a&lt;"😀+%41 '],
])('lists names exactly from a store that %s', async (_, encoding, written, name) => {
  const entries = `<CommonPrefixes><Prefix>${written}/</Prefix></CommonPrefixes><Contents><Key>${written}</Key></Contents><Contents><Key>007</Key></Contents>`;
  const storage = await storageServedBy((request, response) => {
    const said = encoding && request.url?.includes('encoding-type=url') ? '<EncodingType>url</EncodingType>' : '';
    response.end(`<ListBucketResult><IsTruncated>false</IsTruncated>${said}${entries}</ListBucketResult>`);
  });

  const names = [];
  for await (const entry of storage.list('s3://lake')) names.push(entry.name);

  expect(names).toEqual([name, name, '007']);
});

it('signs for the region of each bucket, and is told of it once', async () => {
  const regions: Record<string, string> = { near: 'us-east-1', far: 'eu-west-1', farther: 'ap-south-1' };
  let redirects = 0;
  const storage = await storageServedBy((request, response) => {
    const path = request.url?.split('?')[0] ?? '';
    const region = regions[path.split('/')[1] ?? ''] ?? '';
    if (request.headers.authorization?.includes(`/${region}/s3/`)) return void response.end(path);
    redirects++;
    response.writeHead(301, { 'x-amz-bucket-region': region }).end('<Error><Code>PermanentRedirect</Code></Error>');
  });
  const paths = ['a', 'b', 'c'].flatMap((key) => Object.keys(regions).map((bucket) => `/${bucket}/${key}`));
  const readAll = () => Promise.all(paths.map(async (path) => String(await storage.read(`s3:/${path}`))));

  expect(await readAll()).toEqual(paths);
  redirects = 0;
  expect(await readAll()).toEqual(paths);
  expect(redirects).toBe(0);
});

describe('a body from S3', () => {
  it('that ends early is an error', async () => {
    const storage = await storageServedBy((request, response) => {
      response.writeHead(200, { 'content-length': 100 }).write('half', () => request.socket.end());
    });
    await expect(storage.read('s3://lake/key')).rejects.toThrow(/Cannot read s3:\/\/lake\/key/);
  });

  it('that stalls is given up', async () => {
    const storage = await storageServedBy((_, response) =>
      response.writeHead(200, { 'content-length': 100 }).write('x'),
    );
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    const pieces = storage.stream('s3://lake/key')[Symbol.asyncIterator]();
    await pieces.next();
    const outcome = expect(pieces.next()).rejects.toThrow(/no data came for 30 s/);
    await vi.advanceTimersByTimeAsync(30_000);
    await outcome;
  });
});
