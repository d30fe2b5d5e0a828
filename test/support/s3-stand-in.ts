// A stand-in for S3 that serves a local folder: ListObjectsV2 and ranged GetObject, with no check of signatures.
// The stack tests use real MinIO.
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, relative } from 'node:path';
import { tempFolder } from './temp.ts';

/** An error status, a dropped connection, or a proxy's page of HTML in place of the answer. */
export type S3Fault = 403 | 500 | 'reset' | 'html';

export class S3StandIn {
  /** Each folder in it is a bucket. */
  readonly root = tempFolder();
  /** The `bucket/key` of each object that was read. */
  readonly reads: string[] = [];
  fault?: S3Fault;
  private readonly server = createServer({ keepAliveTimeout: 0 }, (request, response) =>
    this.answer(request, response),
  );

  static async start(): Promise<S3StandIn> {
    const standIn = new S3StandIn();
    await once(standIn.server.listen(0, '127.0.0.1'), 'listening');
    return standIn;
  }

  get env() {
    return {
      AWS_ENDPOINT_URL: `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`,
      AWS_ACCESS_KEY_ID: 'stand-in',
      AWS_SECRET_ACCESS_KEY: 'stand-in-secret-key',
      AWS_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
    };
  }

  locationOf(folder: string): string {
    return `s3://${relative(this.root, folder)}`;
  }

  async close(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.server.closeAllConnections();
    await closed;
  }

  private answer(request: IncomingMessage, response: ServerResponse): unknown {
    const refuse = (status: number, code: string) =>
      response.writeHead(status).end(tag('Error', tag('Code', code) + tag('Message', code)));
    if (this.fault === 'reset') return response.destroy();
    if (this.fault === 'html') return response.end('<html><body>Please log in</body></html>');
    if (this.fault) return refuse(this.fault, this.fault === 403 ? 'AccessDenied' : 'InternalError');

    const url = new URL(request.url ?? '', 'http://127.0.0.1');
    const [, bucket = '', ...names] = decodeURIComponent(url.pathname).split('/');
    if (!existsSync(join(this.root, bucket))) return refuse(404, 'NoSuchBucket');
    if (url.searchParams.has('list-type')) return response.end(this.listing(bucket, url.searchParams));

    const file = join(this.root, bucket, ...names);
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return refuse(404, 'NoSuchKey');
    this.reads.push(relative(this.root, file));
    const [, first, last] = /^bytes=(\d+)-(\d+)$/.exec(request.headers.range ?? '') ?? [];
    const bytes = readFileSync(file);
    response.statusCode = first ? 206 : 200;
    return response.end(first ? bytes.subarray(Number(first), Number(last) + 1) : bytes);
  }

  private listing(bucket: string, query: URLSearchParams): string {
    const base = join(this.root, bucket);
    const prefix = query.get('prefix') ?? '';
    const after = query.get('continuation-token') ?? query.get('start-after') ?? '';
    const rolledUp = (key: string) => {
      const end = query.get('delimiter') ? key.indexOf('/', prefix.length) : -1;
      return end < 0 ? key : key.slice(0, end + 1);
    };
    const keys = filesUnder(join(base, prefix.replace(/[^/]*$/, ''))).map((file) => relative(base, file));
    const names = [...new Set(keys.filter((key) => key.startsWith(prefix)).map(rolledUp))]
      .filter((name) => name > after)
      .sort();
    const page = names.slice(0, Number(query.get('max-keys') ?? 1000));
    const isTruncated = page.length < names.length;
    const entries = page.map((name) => {
      if (name.endsWith('/')) return tag('CommonPrefixes', tag('Prefix', escaped(name)));
      const { size, mtime, mtimeMs } = statSync(join(base, name));
      const stamps = tag('LastModified', mtime.toJSON()) + tag('ETag', `"${size}-${mtimeMs}"`);
      return tag('Contents', tag('Key', escaped(name)) + tag('Size', size) + stamps);
    });
    const next = isTruncated ? tag('NextContinuationToken', escaped(page.at(-1) ?? '')) : '';
    return tag('ListBucketResult', tag('Name', bucket) + tag('IsTruncated', isTruncated) + next + entries.join(''));
  }
}

const tag = (name: string, content: unknown) => `<${name}>${content}</${name}>`;
const escaped = (text: string) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

function filesUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
}
