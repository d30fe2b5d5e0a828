import type { Entity } from './entities.ts';
import { comparable, type Rule } from './rights.ts';
import { noteOverrides, pathsOf, type Run, warn } from './run.ts';
import { operationsFor } from './setting.ts';
import { compare } from './three-way.ts';

/** Creates the bot if it is missing, and returns its user's id. An existing bot keeps its roles and its token. */
export async function setUpBot(run: Run, name: string, rights: Rule[]): Promise<string | undefined> {
  const { entities, admin } = run;
  const bot = await entities.named<{ botUser?: { id: string } }>('bot', name);
  if (bot?.deleted) {
    warn(run, `The bot ${name} is soft-deleted, and stays so. Restore it, or name another in the config`);
    return undefined;
  }
  const observed = await entities.named<{ isBot?: boolean }>('user', name);
  if (observed && !observed.isBot) throw new Error(`A person is called ${name}. Give the bot another name`);
  await setUpPolicy(run, `${name}-policy`, comparable(rights), !bot);
  if (bot) return bot.botUser?.id;

  const roleName = `${name}-role`;
  const role =
    (await entities.named('role', roleName)) ??
    (await entities.create('role', roleName, { name: roleName, policies: [`${name}-policy`] }));
  const body = {
    name,
    // The server matches a token to its user by the local part of this address.
    email: `${name}@${admin.mailDomain}`,
    isBot: true,
    botName: name,
    roles: [role.id],
    authenticationMechanism: { authType: 'JWT', config: { JWTTokenExpiry: 'Unlimited' } },
  };
  // Only a PUT issues the token.
  const user: Entity = observed && !observed.deleted ? observed : await entities.create('user', name, body, 'PUT');
  await entities.create('bot', name, { name, botUser: name, description: 'Made by Lakeline.' });
  return user.id;
}

/** The bot's token, or '' if it was revoked. Revoking is an operator's choice, so no new token is issued. */
export async function tokenToHandOut(run: Run, name: string, userId: string): Promise<string> {
  const token = await tokenOfUser(run, userId);
  if (token === undefined && run.context.dryRun) return 'not issued yet';
  if (!token) warn(run, `The bot ${name} has no token. Generate one in Settings > Bots, and run this again`);
  return token ?? '';
}

/** Empty if there is no such bot, or it has no token. */
export async function tokenOfBot(run: Run, name: string): Promise<string> {
  const bot = await run.entities.named<{ botUser?: { id: string } }>('bot', name);
  return (bot?.botUser?.id && !bot.deleted && (await tokenOfUser(run, bot.botUser.id))) || '';
}

async function tokenOfUser({ admin }: Run, id: string): Promise<string | undefined> {
  const reply = await admin.api.get<{ JWTToken?: string }>(`/users/token/${id}`);
  return reply && (reply.JWTToken ?? '');
}

async function setUpPolicy(run: Run, name: string, rules: Rule[], isNeeded: boolean): Promise<void> {
  const { entities, memory } = run;
  const key = `policy ${name}`;
  const policy =
    (await entities.named<{ rules: Rule[] }>('policy', name)) ??
    (isNeeded ? await entities.create<{ rules: Rule[] }>('policy', name, { name, rules }) : undefined);
  if (!policy || policy.deleted) return;
  const observed = { rules: comparable(policy.rules) };
  const last = memory.fingerprintsFor(key, policy.id);
  const { apply, overridden, fingerprints } = compare([{ path: 'rules', value: rules }], observed, last, memory.salt);
  await entities.patch('policy', policy, operationsFor(observed, apply), pathsOf(apply));
  noteOverrides(run, name, pathsOf(overridden));
  await memory.set(key, { id: policy.id, fingerprints });
}
