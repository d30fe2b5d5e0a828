import { createHash, createHmac } from 'node:crypto';

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string | undefined;
}

export interface UnsignedGet {
  host: string;
  /** Encoded, as are the query's names and values, which are in order. */
  path: string;
  query: string;
}

const EMPTY_BODY_HASH = createHash('sha256').digest('hex');

/** Signs GET requests to S3 with AWS Signature Version 4. */
export class Signer {
  readonly #region: string;
  /** It holds for one secret and day, and takes four hashes to make. */
  #key: { madeFor: string; bytes: Buffer } | undefined;

  constructor(region: string) {
    this.#region = region;
  }

  headersFor({ host, path, query }: UnsignedGet, credentials: Credentials, now: Date): Record<string, string> {
    const time = now.toISOString().replace(/[-:]|\.\d+/g, '');
    const scope = `${time.slice(0, 8)}/${this.#region}/s3/aws4_request`;
    const headers: Record<string, string> = { host, 'x-amz-content-sha256': EMPTY_BODY_HASH, 'x-amz-date': time };
    if (credentials.sessionToken) headers['x-amz-security-token'] = credentials.sessionToken;
    const names = Object.keys(headers).join(';');
    const lines = Object.entries(headers).map(([name, value]) => `${name}:${value}`);
    const request = ['GET', path, query, ...lines, '', names, EMPTY_BODY_HASH].join('\n');
    const signature = createHmac('sha256', this.#keyFor(credentials.secretAccessKey, scope))
      .update(`AWS4-HMAC-SHA256\n${time}\n${scope}\n${createHash('sha256').update(request).digest('hex')}`)
      .digest('hex');
    headers.authorization = `AWS4-HMAC-SHA256 Credential=${credentials.accessKeyId}/${scope}, SignedHeaders=${names}, Signature=${signature}`;
    return headers;
  }

  #keyFor(secret: string, scope: string): Buffer {
    const madeFor = `${scope} ${secret}`;
    if (this.#key?.madeFor !== madeFor) {
      const hash = (key: Buffer, part: string): Buffer => createHmac('sha256', key).update(part).digest();
      this.#key = { madeFor, bytes: scope.split('/').reduce(hash, Buffer.from(`AWS4${secret}`)) };
    }
    return this.#key.bytes;
  }
}

/** As a signature wants it: only letters, digits and `-._~` stay. */
export function encodeStrictly(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);
}
