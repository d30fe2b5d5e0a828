import type { S3, S3ClientConfig } from '@aws-sdk/client-s3';
import { LRUCache } from 'lru-cache';
import type { StorageOptions } from './types.ts';

const DEFAULT_REGION = 'us-east-1';
const MOST_BUCKETS = 200;
const CONNECT_TIMEOUT_MS = 5_000;
export const SILENCE_TIMEOUT_MS = 30_000;

interface Refusal extends Error {
  $response?: { statusCode: number; headers: Record<string, string | undefined> };
}

/**
 * One client for each bucket. A client that caches its middleware, which saves a quarter of a request's CPU, shares one
 * endpoint between its requests in flight. And the SDK's own redirect changes the region of all of them.
 */
export class S3Clients {
  readonly #options: StorageOptions;
  readonly #clients: LRUCache<string, S3> = new LRUCache({ max: MOST_BUCKETS });
  /** Lends its connections and its credentials to the others. */
  #first: S3 | undefined;

  constructor(options: StorageOptions) {
    this.#options = options;
  }

  /** Sends a request, and once more if the store says that the bucket is in another region. */
  async send<Output>(bucket: string, request: (client: S3) => Promise<Output>): Promise<Output> {
    const client = this.#clients.get(bucket) ?? (await this.#open(bucket));
    try {
      return await request(client);
    } catch (error) {
      const { name, $response } = error as Refusal;
      const isElsewhere = $response?.statusCode === 301 || name === 'IllegalLocationConstraintException';
      const region = isElsewhere && $response?.headers['x-amz-bucket-region'];
      if (!region) throw error;
      return request(await this.#open(bucket, region));
    }
  }

  close(): void {
    this.#first?.destroy();
    this.#first = undefined;
    this.#clients.clear();
  }

  async #open(bucket: string, region?: string): Promise<S3> {
    // The SDK is slow to load, and a local folder never needs it.
    const { S3 } = await import('@aws-sdk/client-s3');
    const { endpoint } = this.#options;
    const settings: S3ClientConfig = {
      region: this.#options.region || DEFAULT_REGION,
      ...(endpoint && { endpoint, forcePathStyle: true }),
      cacheMiddleware: true,
      // Checksums are computed in JavaScript, and cost more than parsing the log.
      responseChecksumValidation: 'WHEN_REQUIRED',
    };
    this.#first ??= new S3({
      ...settings,
      requestHandler: {
        connectionTimeout: CONNECT_TIMEOUT_MS,
        socketTimeout: SILENCE_TIMEOUT_MS,
        // Callers bound their own requests. Waiting for a full pool would count against the connection timeout.
        httpAgent: { keepAlive: true, maxSockets: Number.POSITIVE_INFINITY },
        httpsAgent: { keepAlive: true, maxSockets: Number.POSITIVE_INFINITY },
      },
    });
    const { requestHandler, credentials } = this.#first.config;
    const opened = region === undefined ? this.#clients.get(bucket) : undefined;
    const client = opened ?? new S3({ ...settings, ...(region && { region }), requestHandler, credentials });
    this.#clients.set(bucket, client);
    return client;
  }
}
