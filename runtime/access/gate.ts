import type { Logger } from 'pino';
import { isJsonObject } from '../../events/json.ts';
import type { Config } from '../../shared/config/schema.ts';
import type { Env } from '../../shared/util/env.ts';
import { messageOf, Unavailable } from '../../shared/util/errors.ts';
import { keysFrom, verified } from './keys.ts';

/** Tells whether a login token is valid, and grants what the gate asks for. */
export function loginCheck(env: Env, gate: Config['gate'], log?: Logger): (token: string) => Promise<boolean> {
  const sources = gate.keys.map((key) => keysFrom(env, key));
  const { issuer, audience, claim, grant } = gate;
  return (token): Promise<boolean> =>
    verified(token, sources, { issuer, audience }).then(
      (claims) => grantsIn(claimAt(claims, claim)).includes(grant),
      (error: unknown) => {
        log?.[error instanceof Unavailable ? 'warn' : 'debug']({ reason: messageOf(error) }, 'gate closed');
        return false;
      },
    );
}

/** Looks a JWT claim up by its whole name, then as a dotted path: a name that is a URL has dots of its own. */
function claimAt(claims: Record<string, unknown>, name: string): unknown {
  if (Object.hasOwn(claims, name)) return claims[name];
  return name.split('.').reduce<unknown>((value, step) => (isJsonObject(value) ? value[step] : undefined), claims);
}

function grantsIn(claim: unknown): unknown[] {
  if (typeof claim === 'string') return claim.split(/[\s,]+/);
  return Array.isArray(claim) ? claim : [];
}
