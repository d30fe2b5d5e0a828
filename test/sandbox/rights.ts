import { ApiError } from './errors.ts';
import type { Entity, Reference, User } from './model.ts';
import type { Call } from './router.ts';
import type { Store } from './store.ts';

export interface Rule {
  effect: string;
  resources: string[];
  operations: string[];
}

export type Access = 'allow' | 'deny' | 'notAllow';

type Caller = Pick<Call, 'store' | 'user'>;

export function isBot(user: User): boolean {
  return !user.isAdmin;
}

/** A rule that denies beats any that allows. */
export function accessOf({ store, user }: Caller, operation: string, resource: string): Access {
  if (user.isAdmin) return 'allow';
  const effects = rulesOf(store, user)
    .filter(({ resources }) => resources.some((named) => named === 'All' || named === resource))
    .filter(({ operations }) => operations.some((named) => covers(named, operation)))
    .map(({ effect }) => effect);
  if (effects.includes('deny')) return 'deny';
  return effects.length > 0 ? 'allow' : 'notAllow';
}

export function authorize(caller: Caller, operation: string, resource: string): void {
  if (accessOf(caller, operation, resource) !== 'allow') {
    throw new ApiError(403, `Principal ${caller.user.name}: operation ${operation} on ${resource} is not allowed`);
  }
}

export function requireAdmin({ user }: Caller): void {
  if (!user.isAdmin) throw new ApiError(403, `Principal ${user.name} is not admin`);
}

function covers(named: string, operation: string): boolean {
  const family = /^(Edit|View)All$/.exec(named)?.[1];
  return named === 'All' || named === operation || (family !== undefined && operation.startsWith(family));
}

function rulesOf(store: Store, user: User): Rule[] {
  const follow = (references: unknown): Entity[] =>
    ((references ?? []) as Reference[]).flatMap(({ id }) => store.findById(id)?.entity ?? []);
  const implied = ['DataConsumer', 'DefaultBotRole'].map((name) => store.named('role', name).entity);
  return [...follow(store.findByName('user', user.name)?.entity.roles), ...implied]
    .flatMap((role) => follow(role.policies))
    .flatMap((policy) => (policy.deleted ? [] : (policy.rules as Rule[])));
}
