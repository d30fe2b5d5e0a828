import { request } from 'undici';
import type { LakeEvent } from '../../../events/envelope.ts';
import { toHttpMessage } from '../../../events/http-binding.ts';
import type { Sink } from '../../config/notices.ts';
import type { Env } from '../../util/env.ts';
import { messageOf } from '../../util/errors.ts';
import { secretIn } from '../../util/secret-file.ts';

const TIMEOUT_MS = 10_000;
/** Statuses that refuse one event. Any other failure is the sink's, and would hit the next event too. */
const REFUSALS = [400, 413, 422];

export interface Failure {
  /** Includes neither the URL's path nor the reply's body, since either may contain a secret. */
  reason: string;
  ofThisEvent?: boolean;
}

/** Posts in binary mode, so that the body alone is what an OpenLineage server expects. Follows no redirect. */
export async function post(sink: Sink, env: Env, event: LakeEvent): Promise<Failure | undefined> {
  const { url, tokenEnv, tokenFile } = sink;
  const token = tokenFile ? await secretIn(tokenFile)() : tokenEnv && /^[!-~]+$/.exec(env[tokenEnv]?.trim() ?? '')?.[0];
  if ((tokenEnv ?? tokenFile) && !token) return { reason: `${tokenEnv ?? tokenFile} holds no token` };
  const { origin } = new URL(url);
  try {
    const message = toHttpMessage(event);
    const { statusCode, body } = await request(url, {
      method: 'POST',
      headers: { ...message.headers, ...(token && { authorization: `Bearer ${token}` }) },
      body: message.body,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await body.dump();
    if (statusCode < 300) return undefined;
    return { reason: `${origin} answered ${statusCode}`, ofThisEvent: REFUSALS.includes(statusCode) };
  } catch (error) {
    return { reason: `${origin} did not answer: ${messageOf(error)}` };
  }
}
