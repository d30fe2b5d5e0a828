import { Api } from '../../shared/catalog/api.ts';
import { HttpTransport } from '../../shared/catalog/transport.ts';
import { tokenOfBot } from './bots.ts';
import { type Kind, pathOf } from './entities.ts';
import type { Run } from './run.ts';
import { valueAt } from './setting.ts';

/** Matches the mask shown in place of a secret, or a reference to an external secrets manager. */
const HIDDEN = /^\*{9}$|^secret:/;

/**
 * Reads a stored secret in clear text, which the server shows only to bots. Tries our bot, then the ingestion bot.
 * Undefined if neither can read the secret.
 */
export async function readSecret(run: Run, kind: Kind, fqn: string, path: string): Promise<string | undefined> {
  for (const bot of [run.options.bot.name, 'ingestion-bot']) {
    const token = await tokenOfBot(run, bot);
    if (!token) continue;
    let status = 0;
    const transport = new HttpTransport(
      { url: run.context.clients.catalogSettings.url, token },
      (_method, answered) => {
        status = answered;
      },
    );
    try {
      const value = valueAt(await new Api(transport).get(pathOf(kind, fqn)), path);
      if (isInClear(value)) return value;
    } catch (error) {
      if (status !== 401 && status !== 403) throw error;
    } finally {
      await transport.close();
    }
  }
  return undefined;
}

export function isInClear(value: unknown): value is string {
  return typeof value === 'string' && !HIDDEN.test(value);
}
