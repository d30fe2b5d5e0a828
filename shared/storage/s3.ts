import { unescape as percentDecoded } from 'node:querystring';
import type { Readable } from 'node:stream';
import type { ListObjectsV2CommandInput, ListObjectsV2Output } from '@aws-sdk/client-s3';
import { messageOf, PartlyUnavailable } from '../util/errors.ts';
import { SHORT_TIMEOUT_MS, Triage } from '../util/triage.ts';
import { splitLocation } from './location.ts';
import { S3Clients, SILENCE_TIMEOUT_MS } from './s3-clients.ts';
import {
  type ByteRange,
  type ListOptions,
  ObjectNotFound,
  type Storage,
  type StorageEntry,
  type StorageOptions,
} from './types.ts';

/** Errors that mean our credentials are missing or refused, whatever the request. */
const LOGIN_FAULTS = /^(CredentialsProviderError|InvalidAccessKeyId|SignatureDoesNotMatch|ExpiredToken)$/;

type Failure = NodeJS.ErrnoException & { $metadata?: { httpStatusCode?: number } };

export class S3Storage implements Storage {
  readonly #options: StorageOptions;
  readonly #triage = new Triage(PartlyUnavailable);
  readonly #clients: S3Clients;

  constructor(options: StorageOptions) {
    this.#options = options;
    this.#clients = new S3Clients(options);
  }

  async *list(folder: string, { after, foldersOnly, pageSize }: ListOptions = {}): AsyncIterable<StorageEntry> {
    const prefix = prefixOf(folder);
    const query = { Delimiter: '/', StartAfter: after ? prefix + after : undefined, MaxKeys: pageSize };
    for await (const page of this.#pages(folder, query)) {
      for (const { Prefix = prefix } of page.CommonPrefixes ?? []) {
        yield { kind: 'folder', name: Prefix.slice(prefix.length, -1) };
      }
      if (foldersOnly) continue;
      for (const { Key = prefix, Size = 0, LastModified, ETag } of page.Contents ?? []) {
        // Hadoop and the consoles mark a folder with an empty object of the folder's name.
        if (Key === prefix) continue;
        const modifiedAt = LastModified?.getTime() ?? 0;
        yield { kind: 'object', name: Key.slice(prefix.length), size: Size, modifiedAt, tag: ETag ?? `${modifiedAt}` };
      }
    }
  }

  async read(location: string, range?: ByteRange): Promise<Buffer> {
    const pieces: Buffer[] = [];
    for await (const piece of this.stream(location, range)) pieces.push(piece);
    return Buffer.concat(pieces);
  }

  async *stream(location: string, range?: ByteRange): AsyncIterable<Buffer> {
    if (range && range.end <= range.start) return;
    const { authority: Bucket, path: Key } = splitLocation(location);
    const Range = range && `bytes=${range.start}-${range.end - 1}`;
    try {
      const { Body } = await this.#clients.send(Bucket, (client) => client.getObject({ Bucket, Key, Range }));
      yield* untilSilent(Body as Readable);
      this.#triage.succeeded(location);
    } catch (error) {
      const isMissing = error instanceof Error && error.name === 'NoSuchKey';
      throw isMissing ? new ObjectNotFound(location) : await this.#explain(location, error);
    }
  }

  /** Asks by listing, since the answer to HEAD has no body to tell a missing key from a missing bucket. */
  async sizeOf(location: string): Promise<number> {
    const { path } = splitLocation(location);
    for await (const { Contents: [first] = [] } of this.#pages(location, { Prefix: path, MaxKeys: 1 })) {
      if (first?.Key === path) return first.Size ?? 0;
      if (first) break;
    }
    throw new ObjectNotFound(location);
  }

  async hasObjectsUnder(folder: string): Promise<boolean> {
    for await (const page of this.#pages(folder, { MaxKeys: 10 })) {
      if (page.Contents?.some(({ Key }) => !Key?.endsWith('/'))) return true;
    }
    return false;
  }

  async realFolder(folder: string): Promise<string | undefined> {
    for await (const page of this.#pages(folder, { MaxKeys: 1 })) {
      if (page.Contents?.length || prefixOf(folder) === '') return folder;
    }
    return undefined;
  }

  close(): void {
    this.#clients.close();
  }

  async *#pages(folder: string, query: Partial<ListObjectsV2CommandInput>): AsyncIterable<ListObjectsV2Output> {
    const Bucket = splitLocation(folder).authority;
    const input = { Prefix: prefixOf(folder), ...query, Bucket, EncodingType: 'url' as const };
    let ContinuationToken: string | undefined;
    try {
      do {
        const page = await this.#clients.send(Bucket, (client) =>
          client.listObjectsV2({ ...input, ContinuationToken }),
        );
        // A proxy's page of HTML parses as an empty listing, which would pass for a dropped table.
        if (page.Name === undefined && page.IsTruncated === undefined) throw new Error('the answer is no S3 listing');
        if (!page.IsTruncated) this.#triage.succeeded(folder);
        yield withPlainNames(page);
        ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
        if (page.IsTruncated && !ContinuationToken) throw new Error('the listing was cut short');
      } while (ContinuationToken);
    } catch (error) {
      throw await this.#explain(folder, error);
    }
  }

  async #explain(location: string, error: unknown): Promise<Error> {
    const message = `Cannot read ${location}: ${this.#causeOf(location, error)}`;
    const { name, $metadata: { httpStatusCode: status = 0 } = {} } = error as Failure;
    if (LOGIN_FAULTS.test(name)) return new PartlyUnavailable(message);
    if (isRefusal(status)) return new Error(message, { cause: error });
    return this.#triage.failed(location, message, () => this.#answers(splitLocation(location).authority));
  }

  /** Whether the store is up. A refusal shows that too. */
  async #answers(Bucket: string): Promise<boolean> {
    const abortSignal = AbortSignal.timeout(SHORT_TIMEOUT_MS);
    return this.#clients
      .send(Bucket, (client) =>
        client.listObjectsV2({ Bucket, Prefix: 'lakeline-probe/', MaxKeys: 1 }, { abortSignal }),
      )
      .then(
        (page) => page.Name !== undefined || page.IsTruncated !== undefined,
        ({ $metadata }: Failure) => isRefusal($metadata?.httpStatusCode ?? 0),
      );
  }

  #causeOf(location: string, error: unknown): string {
    const { name, code, $metadata } = error as Failure;
    const store = this.#options.endpoint ?? 'S3';
    const status = $metadata?.httpStatusCode;
    if (name === 'NoSuchBucket') return `the bucket ${splitLocation(location).authority} does not exist`;
    if (name === 'CredentialsProviderError') return `no AWS credentials were found (${messageOf(error)})`;
    if (status === 403) return `access denied (403 ${name}: ${messageOf(error)})`;
    if (status !== undefined) return `${store} answered ${status} (${name}: ${messageOf(error)})`;
    if (code !== undefined || name === 'TimeoutError') return `${store} is unreachable (${messageOf(error)})`;
    return messageOf(error);
  }
}

/** Whether the store rejected the request itself, so that a retry would not help. */
function isRefusal(status: number): boolean {
  return status >= 300 && status < 500 && status !== 408 && status !== 429;
}

/** Names are asked for URL-encoded, because the SDK misreads an XML reference such as `&#x1F600;`. It decodes none. */
function withPlainNames(page: ListObjectsV2Output): ListObjectsV2Output {
  if (page.EncodingType !== 'url') return page;
  const plain = (name: string | undefined): string | undefined => name && percentDecoded(name.replaceAll('+', ' '));
  return {
    ...page,
    CommonPrefixes: page.CommonPrefixes?.map(({ Prefix }) => ({ Prefix: plain(Prefix) })),
    Contents: page.Contents?.map((object) => ({ ...object, Key: plain(object.Key) })),
  };
}

function prefixOf(folder: string): string {
  const { path } = splitLocation(folder);
  return path === '' ? '' : `${path}/`;
}

/** A request's timeouts end with the headers. This one counts only the time spent waiting for the body. */
async function* untilSilent(body: Readable): AsyncIterable<Buffer> {
  let waiting = true;
  const timer = setTimeout(() => {
    if (waiting) body.destroy(new Error(`no data came for ${SILENCE_TIMEOUT_MS / 1000} s`));
  }, SILENCE_TIMEOUT_MS).unref();
  try {
    for await (const piece of body) {
      waiting = false;
      yield piece;
      waiting = true;
      timer.refresh();
    }
  } finally {
    clearTimeout(timer);
  }
}
