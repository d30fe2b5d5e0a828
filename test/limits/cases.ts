// Requests just past each limit, for the tests and for measure.ts. The figures are those of docs/limits.md.
import { gzipSync } from 'node:zlib';
import { datasetEvent, hiveTable } from '../support/openlineage.ts';

export const MIB = 1024 * 1024;

export interface Case {
  limit: string;
  path: string;
  body(): string | Buffer | ReadableStream;
  headers?: Record<string, string>;
  status: number;
  /** What the answer's `error` must hold. */
  names: string;
}

const path = '/api/v1/lineage';
const list = (length: number, item: unknown) => `[${Array(length).fill(JSON.stringify(item))}]`;
const spaces = (size: number) => Buffer.alloc(size, ' ');
const tooLarge = { path, status: 413, names: '16777216 bytes' };
const tooLong = { status: 413, names: 'at most 10000' };
const record = { eventName: 's3:ObjectCreated:Put', s3: { bucket: { name: 'lake' }, object: { key: 'a' } } };

export const columnNames = (length: number) => Array.from({ length }, (_, index) => `c${index}`);

export const CASES: Case[] = [
  { limit: 'Body of 16 MiB and a byte', ...tooLarge, body: () => spaces(16 * MIB + 1) },
  { limit: 'The same, in chunks', ...tooLarge, body: () => new Blob([spaces(16 * MIB + 1)]).stream() },
  {
    limit: 'gzip that unpacks to 1 GiB',
    ...tooLarge,
    body: () => Buffer.concat(Array(1024).fill(gzipSync(spaces(MIB)))),
    headers: { 'content-encoding': 'gzip' },
  },
  { limit: 'Nesting, 1 MiB of it', path: '/s3', body: () => '['.repeat(MIB), status: 413, names: '200 levels' },
  {
    limit: '15 MiB of empty objects',
    path,
    body: () => `[${'{},'.repeat(5 * MIB)}0]`,
    status: 413,
    names: '1000000 JSON',
  },
  { limit: '10,001 OpenLineage events', path, ...tooLong, body: () => list(10_001, datasetEvent(hiveTable('a.b'), 1)) },
  {
    limit: '10,001 CloudEvents',
    path: '/',
    ...tooLong,
    body: () => list(10_001, { specversion: '1.0', id: '1', source: '/', type: 'io.lakeline.reconcile.requested' }),
    headers: { 'content-type': 'application/cloudevents-batch+json' },
  },
  { limit: '10,001 S3 records', path: '/s3', ...tooLong, body: () => `{"Records":${list(10_001, record)}}` },
  { limit: '10,001 Nessie events', path: '/nessie', ...tooLong, body: () => list(10_001, { type: 'COMMIT' }) },
  {
    limit: '20,001 columns',
    path,
    body: () => JSON.stringify(datasetEvent(hiveTable('a.b', columnNames(20_001)), 1)),
    status: 400,
    names: '20000 columns',
  },
  {
    limit: '999,000 inputs in one event',
    path,
    body: () =>
      `{"eventTime":"2025-01-01T00:00Z","job":{"namespace":"a","name":"b"},"inputs":[${'0,'.repeat(998_999)}0]}`,
    status: 400,
    names: '10000 datasets',
  },
];
