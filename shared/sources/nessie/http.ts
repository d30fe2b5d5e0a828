import { request } from 'undici';
import { messageOf, PartlyUnavailable } from '../../util/errors.ts';
import { parseExactJson } from '../iceberg/exact-json.ts';

const TIMEOUT_MS = 60_000;

export interface Reply {
  status: number;
  /** Undefined if the body is no JSON. */
  json: unknown;
}

/** A GET, or with a body a POST. Redirects are not followed, so credentials reach only the host that was named. */
export async function exchange(
  server: string,
  url: string,
  headers: Record<string, string>,
  body?: string,
  timeoutMs = TIMEOUT_MS,
): Promise<Reply> {
  try {
    const response = await request(url, {
      method: body === undefined ? 'GET' : 'POST',
      headers: { accept: 'application/json', ...headers },
      body,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
    });
    return { status: response.statusCode, json: parseExactJson(await response.body.text()) };
  } catch (error) {
    throw new PartlyUnavailable(`${server} at ${new URL(url).origin} did not answer: ${messageOf(error)}`);
  }
}
