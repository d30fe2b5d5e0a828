import { badRequest } from '../errors.ts';
import type { Entity, Fields, Kind } from '../model.ts';
import { issueToken } from '../sessions.ts';
import { referenceTo, type Store } from '../store.ts';

/** A request names a role's policies and a bot's user, and gives a user's roles by id. */
export function accessLinks(store: Store, { type }: Kind, request: Fields): Fields {
  const listed = (field: string): string[] => (request[field] ?? []) as string[];
  if (type === 'role') return { policies: listed('policies').map((name) => referenceTo(store.named('policy', name))) };
  if (type === 'user') return { roles: listed('roles').map((id) => referenceTo(store.withId('role', id))) };
  if (type !== 'bot') return {};
  const user = store.named('user', String(request.botUser));
  if (!user.entity.isBot) throw badRequest(`User ${user.entity.name} is not a bot user`);
  return { botUser: referenceTo(user) };
}

/** A token is matched to its user by the local part of the address, so under any other name it is useless. */
export function issueFirstToken(store: Store, { name, email, isBot, authenticationMechanism }: Entity): void {
  if (isBot && authenticationMechanism && String(email).startsWith(`${name}@`)) issueToken(store, { name });
}
