import type { Agent, ClientRequest, IncomingMessage, RequestOptions } from 'node:http';
import { urlToHttpOptions } from 'node:url';
import type { ListObjectsV2CommandInput, ListObjectsV2Output } from '@aws-sdk/client-s3';
import aws4, { type Credentials } from 'aws4';
import { CONNECT_TIMEOUT_MS, joined, SILENCE_TIMEOUT_MS, untilSilent } from './s3-body.ts';

/** After a failure that may last, such as a skewed clock, a try here would only add to each of the SDK's. */
const REST_MS = 10_000;

/**
 * Reads from an S3 endpoint without the SDK, whose CPU for each request is several times that of reading a small log.
 * It takes only plain success. For anything else it gives undefined, and the SDK asks again, with its retries, its
 * correction of the clock and its names for errors.
 */
export class S3Shortcut {
  readonly #endpoint: URL;
  readonly #region: string;
  readonly #credentials: () => Promise<Credentials>;
  readonly #get: (options: RequestOptions, onReply: (reply: IncomingMessage) => void) => ClientRequest;
  readonly #options: RequestOptions & { agent: Agent };
  #restsUntil = 0;

  constructor(endpoint: URL, region: string, credentials: () => Promise<Credentials>) {
    const { Agent, get } = process.getBuiltinModule(endpoint.protocol === 'https:' ? 'node:https' : 'node:http');
    const { hostname, port } = urlToHttpOptions(endpoint);
    this.#endpoint = endpoint;
    this.#region = region;
    this.#credentials = credentials;
    this.#get = get;
    this.#options = { hostname, port, agent: new Agent({ keepAlive: true }) };
  }

  object(bucket: string, key: string, range: string | undefined): Promise<IncomingMessage | undefined> {
    return this.#ask([bucket, ...key.split('/')], {}, range);
  }

  async list(input: ListObjectsV2CommandInput): Promise<ListObjectsV2Output | undefined> {
    const reply = await this.#ask([input.Bucket as string, ''], {
      'continuation-token': input.ContinuationToken,
      delimiter: input.Delimiter,
      'list-type': 2,
      'max-keys': input.MaxKeys,
      prefix: input.Prefix,
      'start-after': input.StartAfter,
    });
    if (!reply) return undefined;
    // Most processes list nothing while they start.
    const { readListing } = await import('./s3-listing.ts');
    try {
      return readListing((await joined(untilSilent(reply))).toString()) ?? this.#rest();
    } catch {
      return this.#rest();
    }
  }

  close(): void {
    this.#options.agent.destroy();
  }

  async #ask(names: string[], parameters: object, range?: string): Promise<IncomingMessage | undefined> {
    if (performance.now() < this.#restsUntil) return undefined;
    try {
      const path = `${this.#endpoint.pathname.replace(/\/$/, '')}/${names.map(encodeStrictly).join('/')}`;
      const query = Object.entries(parameters)
        .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeStrictly(value)}`))
        .join('&');
      const request = {
        host: this.#endpoint.host,
        path: query ? `${path}?${query}` : path,
        service: 's3',
        region: this.#region,
      };
      const { headers } = aws4.sign({ ...request }, await this.#credentials());
      const reply = await this.#send(request.path, { ...headers, ...(range && { range }) });
      if (reply.statusCode === (range ? 206 : 200)) return reply;
      reply.destroy();
      return reply.statusCode === 404 ? undefined : this.#rest();
    } catch {
      return this.#rest();
    }
  }

  #send(path: string, headers: RequestOptions['headers']): Promise<IncomingMessage> {
    return new Promise((resolve, reject) => {
      const request = this.#get({ ...this.#options, path, headers }, resolve).on('error', reject);
      const giveUp = (): unknown => request.destroy(new Error('no answer'));
      const timer = setTimeout(giveUp, request.reusedSocket ? SILENCE_TIMEOUT_MS : CONNECT_TIMEOUT_MS);
      request.once('response', () => clearTimeout(timer)).once('close', () => clearTimeout(timer));
    });
  }

  #rest(): undefined {
    this.#restsUntil = performance.now() + REST_MS;
    return undefined;
  }
}

/** As a signature wants it: only letters, digits and `-._~` stay. */
function encodeStrictly(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}
