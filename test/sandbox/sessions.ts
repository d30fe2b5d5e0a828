import { ApiError } from './errors.ts';
import type { User } from './model.ts';
import { isBot } from './rights.ts';
import type { Store } from './store.ts';

export const ADMIN: User = { name: 'admin', isAdmin: true };
export const INGESTION_BOT: User = { name: 'ingestion-bot' };
export const LINEAGE_BOT: User = { name: 'lineage-bot' };

export function emailOf(user: User): string {
  return `${user.name}@open-metadata.org`;
}

/** A token in the shape of a JWT. Nothing signs it: it is good while the store lists it. A bot has one at a time. */
export function issueToken(store: Store, user: User, lifetimeMs: number = Number.POSITIVE_INFINITY): string {
  const expiresAt = store.now() + lifetimeMs;
  const claims = { sub: user.name, email: emailOf(user), isBot: isBot(user), exp: Math.floor(expiresAt / 1000) };
  const token = [{ alg: 'none', typ: 'JWT' }, claims, store.newId()]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  if (isBot(user)) store.sessions.delete(tokenOf(store, user));
  store.sessions.set(token, { user, expiresAt });
  return token;
}

export function tokenOf(store: Store, user: User): string {
  return [...store.sessions].find(([, session]) => session.user.name === user.name)?.[0] ?? '';
}

export function authenticate(store: Store, authorization: string | undefined): User {
  if (!authorization?.startsWith('Bearer ')) throw new ApiError(401, 'Not authorized: token not present');
  const session = store.sessions.get(authorization.slice('Bearer '.length));
  if (!session) throw new ApiError(401, 'Not authorized: invalid token');
  if (session.expiresAt <= store.now()) throw new ApiError(401, 'Not authorized: expired token');
  return session.user;
}
