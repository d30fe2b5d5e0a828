import { customFetch, decodeJwt, type JWTVerifyGetKey } from 'jose';
import type { Logger } from 'pino';
import { request } from 'undici';
import * as z from 'zod';
import type { IssuerConfig } from '../../shared/config/access.ts';
import { readFromCluster } from '../../shared/kubernetes/cluster.ts';
import { matchesPattern } from '../../shared/resolver/patterns.ts';
import type { Env } from '../../shared/util/env.ts';
import { messageOf, SettingsError, Unavailable } from '../../shared/util/errors.ts';
import { type Caller, callerWith } from './caller.ts';
import { type Keys, keysFrom, remoteKeys, verified } from './keys.ts';

const DISCOVERY = '/.well-known/openid-configuration';
const TIMEOUT_MS = 5000;

const discovery = z.object({ issuer: z.string(), jwks_uri: z.url({ protocol: /^https?$/ }) });

interface Issuer {
  name: string;
  keys: Keys;
}

/** Maps an OIDC token to its caller. Only the config file says where keys come from: nothing in a token does. */
export function oidcCallers(
  env: Env,
  configs: IssuerConfig[],
  log?: Logger,
): (token: string) => Promise<Caller | undefined> {
  const trusted = configs.map((config) => ({
    audience: config.audience,
    issuer: onceItWorks(issuerOf(env, config), config.issuer),
    senders: config.senders.map(({ subject, may }) => callerWith(subject, may)),
  }));
  return async (token): Promise<Caller | undefined> => {
    const claimed = claimsIn(token);
    if (!claimed) return undefined;
    let outage: Unavailable | undefined;
    for (const { audience, issuer, senders } of trusted) {
      const sender = senders.find(({ name }) => matchesPattern(name, claimed.sub));
      if (!sender) continue;
      try {
        const { name, keys } = await issuer();
        if (name !== claimed.iss) continue;
        await verified(token, [keys], { issuer: name, audience });
        return { name: claimed.sub, may: sender.may };
      } catch (error) {
        if (error instanceof Unavailable) outage = error;
        else log?.warn({ subject: sender.name, reason: messageOf(error) }, 'token refused');
      }
    }
    // Answer 503, not 401: senders retry a 503, but drop the event on a 401.
    if (outage) throw outage;
    return undefined;
  };
}

const claims = z.object({ iss: z.string(), sub: z.string().max(512) });

function claimsIn(token: string): z.output<typeof claims> | undefined {
  try {
    return claims.parse(decodeJwt(token));
  } catch {
    return undefined;
  }
}

function issuerOf(env: Env, { issuer, jwksUrl, jwksFile }: IssuerConfig): () => Promise<Issuer> {
  if (issuer.toLowerCase() === 'kubernetes') return (): Promise<Issuer> => ownCluster(env);
  if (jwksUrl || jwksFile) {
    return async (): Promise<Issuer> => ({ name: issuer, keys: keysFrom(env, { jwksUrl, jwksFile }) });
  }
  if (!/^https?:\/\//i.test(issuer)) {
    throw new SettingsError(`The issuer ${issuer} is no URL, so it needs a jwksUrl or a jwksFile`);
  }
  return async (): Promise<Issuer> => {
    const url = issuer.replace(/\/$/, '') + DISCOVERY;
    const { body } = await request(url, { signal: AbortSignal.timeout(TIMEOUT_MS) });
    return { name: issuer, keys: keysFrom(env, { jwksUrl: discovery.parse(await body.json()).jwks_uri }) };
  };
}

/** The API server shows its keys only to a service account, and its `jwks_uri` may be out of a pod's reach. */
async function ownCluster(env: Env): Promise<Issuer> {
  const { issuer, jwks_uri: url } = discovery.parse(await readFromCluster(env, DISCOVERY));
  const keys = remoteKeys(url, {
    [customFetch]: async (): Promise<Response> => Response.json(await readFromCluster(env, '/openid/v1/jwks')),
  });
  return { name: issuer, keys: async (): Promise<JWTVerifyGetKey[]> => [keys] };
}

function onceItWorks(discover: () => Promise<Issuer>, name: string): () => Promise<Issuer> {
  let found: Promise<Issuer> | undefined;
  return (): Promise<Issuer> => {
    found ??= discover().catch((error: unknown) => {
      found = undefined;
      const reason = error instanceof z.ZodError ? 'its answer is no discovery document' : messageOf(error);
      throw new Unavailable(`The issuer ${name} cannot be asked for its keys: ${reason}`);
    });
    return found;
  };
}
