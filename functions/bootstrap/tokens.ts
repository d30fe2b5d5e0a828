import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { sameJson } from '../../shared/collections.ts';
import { applyObject } from '../../shared/kubernetes/cluster.ts';
import { setUpBot } from './bots.ts';
import { FUNCTION_RIGHTS, PRODUCER_RIGHTS } from './rights.ts';
import { type Run, step, warn } from './run.ts';
import { FIELD_MANAGER } from './summary.ts';
import { fingerprintsOf } from './three-way.ts';

const OWNER_ONLY = 0o600;

type Tokens = Record<string, string>;

/** A bot has one valid token, so tokens are only ever read here: a new one would lock out whoever has the old. */
export async function handOutTokens(run: Run): Promise<void> {
  const { enabled, name, lineageName, secret, folder } = run.options.bot;
  if (!enabled) return;
  const bots = [
    { key: 'OPENMETADATA_TOKEN', name, rights: FUNCTION_RIGHTS },
    { key: 'OPENMETADATA_TOKEN_LINEAGE', name: lineageName, rights: PRODUCER_RIGHTS },
  ];
  const tokens: Tokens = {};
  for (const bot of bots) {
    await step(run, bot.name, async () => {
      const userId = await setUpBot(run, bot.name, bot.rights);
      if (userId !== undefined && (secret || folder)) tokens[bot.key] = await tokenOf(run, bot.name, userId);
    });
  }
  if (!secret && !folder) {
    warn(run, `The token of ${name} is written nowhere. Set BOOTSTRAP_TOKEN_FOLDER, or copy it from Settings > Bots`);
  }
  // An apply drops the keys that it leaves out, and a token that could not be read may still be good.
  if (secret && Object.keys(tokens).length === bots.length) {
    await step(run, `Secret ${secret}`, () => writeSecret(run, secret, tokens));
  }
  if (!folder) return;
  for (const [key, token] of Object.entries(tokens))
    await step(run, key, () => writeTokenFile(run, folder, key, token));
}

/** Empty if it was revoked, which is an operator's choice too. */
async function tokenOf(run: Run, name: string, userId: string): Promise<string> {
  const reply = await run.admin.api.get<{ JWTToken?: string }>(`/users/token/${userId}`);
  if (!reply && run.context.dryRun) return 'not issued yet';
  if (!reply?.JWTToken) warn(run, `The bot ${name} has no token. Generate one in Settings > Bots, and run this again`);
  return reply?.JWTToken ?? '';
}

/** Always applied, in case the Secret was deleted: we have no right to read it, and equal data changes nothing. */
async function writeSecret({ context, memory }: Run, name: string, data: Tokens): Promise<void> {
  const key = `secret ${name}`;
  const fingerprints = fingerprintsOf([{ path: 'tokens', value: data }], memory.salt);
  const isNew =
    !context.dryRun && (await applyObject(context.clients.env, FIELD_MANAGER, { kind: 'Secret', name, data }));
  if (isNew || !sameJson(memory.get(key)?.fingerprints, fingerprints)) {
    context.report({ action: isNew ? 'create' : 'update', type: 'secret', name, details: Object.keys(data) });
  }
  await memory.set(key, { fingerprints });
}

async function writeTokenFile({ context }: Run, folder: string, key: string, token: string): Promise<void> {
  const file = join(folder, key);
  const held = await readFile(file, 'utf8').catch(() => undefined);
  if (held === token) return;
  if (!context.dryRun) {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    // A running function may read the file at any moment, and must never see half a token.
    const draft = join(folder, `.${randomUUID()}`);
    try {
      await writeFile(draft, token, { mode: OWNER_ONLY, flag: 'wx' });
      await rename(draft, file);
    } finally {
      await rm(draft, { force: true });
    }
  }
  context.report({ action: held === undefined ? 'create' : 'update', type: 'file', name: file, details: [] });
}
