import { createHash, createHmac } from 'node:crypto';
import { setUpBot, tokenOfBot, tokenToHandOut } from './bots.ts';
import { NO_RIGHTS } from './rights.ts';
import { type Run, warn } from './run.ts';

const NOTE = 'producers';

export interface ProducerToken {
  token: string;
  /**
   * Admits producers that still use the catalog token from an earlier release. Contains the SHA-256 of that token and
   * of its successor. The old token is valid only while the successor is, so a rotation ends both.
   */
  former?: string;
}

const hashOf = (token: string): string => createHash('sha256').update(token).digest('hex');

/**
 * Derives the producers' token by hashing the token of a bot with no rights, which only an admin can read. The result
 * is the same on every run without being stored, and rotates separately from the functions' token.
 */
export async function producerToken(run: Run): Promise<ProducerToken | undefined> {
  const { memory, options } = run;
  const name = `${options.bot.name}-producers`;
  if (!memory.get(NOTE)) await memory.set(NOTE, { fingerprints: { former: await formerHashIn(run, name) } });
  const userId = await setUpBot(run, name, NO_RIGHTS);
  if (userId === undefined) return undefined;
  const seed = await tokenToHandOut(run, name, userId);
  const token = seed && `lakeline_${createHmac('sha256', seed).update('lineage').digest('hex')}`;

  const { former, successor = token && hashOf(token) } = memory.get(NOTE)?.fingerprints ?? {};
  if (!former || !successor) return { token };
  await memory.set(NOTE, { fingerprints: { former, successor } });
  const { lineageName } = options.bot;
  if (former === hashOf(await tokenOfBot(run, lineageName))) {
    warn(
      run,
      `Producers were given the token of ${lineageName}, which reads the secrets in the catalog. ` +
        'Revoke it in Settings > Bots. That locks no producer out of Lakeline',
    );
  }
  return { token, former: `${former} ${successor}` };
}

/**
 * The hash of the lineage bot's token, if an earlier release gave that token to producers. The producers' bot is
 * created first, so a functions' bot without it shows such a release.
 */
async function formerHashIn(run: Run, producersBot: string): Promise<string> {
  const { name, lineageName } = run.options.bot;
  if ((await run.entities.named('bot', producersBot)) || !(await run.entities.named('bot', name))) return '';
  const token = await tokenOfBot(run, lineageName);
  return token && hashOf(token);
}
