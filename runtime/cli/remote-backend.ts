import { Agent, request } from 'undici';
import { InvalidInput } from '../../events/errors.ts';
import type { DeadLetter } from '../../shared/dead-letters.ts';
import { messageOf, SettingsError, Unavailable } from '../../shared/errors.ts';
import type { Outcome } from '../call.ts';
import type { LetterEntry, ProblemEntry } from '../listings.ts';
import type { Backend } from './backend.ts';

class NotFound extends Error {}

export function remoteBackend(url: string, token: string | undefined, dryRun: boolean): Backend {
  // A sweep answers only when it is done, however long that takes.
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

  async function ask<Result>(path: string, data?: unknown): Promise<Result> {
    const response = await request(url + path, {
      dispatcher,
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      ...(data !== undefined && { method: 'POST', body: JSON.stringify(data), query: { dryRun } }),
    }).catch((error: unknown) => {
      throw new Unavailable(`The Lakeline at ${url} is unreachable: ${messageOf(error)}`);
    });
    const status = response.statusCode;
    const body = (await response.body.json().catch(() => undefined)) as { error?: string } | undefined;
    if (status === 200 && body !== undefined) return body as Result;
    if (status === 401) throw new SettingsError(`The Lakeline at ${url} refuses LAKELINE_TOKEN`);
    if (body?.error === undefined) throw new Unavailable(`${url} does not answer as Lakeline does (${status})`);
    const Failure = { 400: InvalidInput, 404: NotFound, 413: InvalidInput, 503: Unavailable }[status] ?? Error;
    throw new Failure(body.error);
  }

  return {
    call: (name, data): Promise<Outcome> => ask(`/functions/${name}`, data),
    problems: (): Promise<ProblemEntry[]> => ask('/problems'),
    letters: (): Promise<LetterEntry[]> => ask('/dead-letters'),
    letter: (id): Promise<DeadLetter | undefined> =>
      ask<DeadLetter>(`/dead-letters/${encodeURIComponent(id)}`).catch((error: unknown) => {
        if (error instanceof NotFound) return undefined;
        throw error;
      }),
    replay: (ids): Promise<Outcome> => ask('/dead-letters/replay', { ids }),
    finish: (): Promise<Outcome | undefined> =>
      ask<Outcome>('/functions/reconcile', {}).catch((error: unknown) => {
        // Then it runs in another process, on its timer.
        if (error instanceof NotFound) return undefined;
        throw error;
      }),
    close: (): Promise<void> => dispatcher.close(),
  };
}
