import { createPublicKey } from 'node:crypto';
import {
  createLocalJWKSet,
  createRemoteJWKSet,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  jwtVerify,
  type KeyObject,
} from 'jose';
import type { GateKey } from '../../shared/config/access.ts';
import { type Env, setting } from '../../shared/util/env.ts';
import { messageOf, SettingsError, Unavailable } from '../../shared/util/errors.ts';
import { followFile } from '../../shared/util/secret-file.ts';

const CLOCK_TOLERANCE_SECONDS = 5;
const SHARED_ALGORITHMS = ['HS256', 'HS384', 'HS512'];
const PUBLIC_ALGORITHMS = [
  ...['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`)),
  ...['EdDSA', 'Ed25519'],
];
const PEM_BLOCK = /-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g;

type Key = Uint8Array | KeyObject | JWTVerifyGetKey;

/** Gives the keys that are valid now, or undefined if they cannot be read. A shared secret is a `Uint8Array`. */
export type Keys = () => Promise<Key[] | undefined>;

export function keysFrom(env: Env, source: Partial<GateKey>): Keys {
  const { secretEnv, secretFile, encoding, pemFile, jwksFile, jwksUrl } = source;
  const secretsIn = (text: string): Key[] =>
    text
      .split(/[\r\n]+/)
      .map((line) => Buffer.from(line.trim(), encoding))
      .filter((secret) => secret.length > 0);
  if (secretFile) return followFile(secretFile, secretsIn);
  if (pemFile) return followFile(pemFile, (text) => text.match(PEM_BLOCK)?.map((pem) => createPublicKey(pem)));
  if (jwksFile) return followFile(jwksFile, (text) => [createLocalJWKSet(JSON.parse(text))]);
  const keys = jwksUrl ? [remoteKeys(jwksUrl)] : secretsIn(setting(env, secretEnv ?? '') ?? '');
  if (keys.length === 0) throw new SettingsError("The environment variable of a gate's secretEnv is not set");
  return async (): Promise<Key[]> => keys;
}

/** A remote JWKS. It is fetched again every ten minutes, and when a token names an unknown key. */
export function remoteKeys(url: string, options?: Parameters<typeof createRemoteJWKSet>[1]): JWTVerifyGetKey {
  const keys = createRemoteJWKSet(new URL(url), { cooldownDuration: 5000, ...options });
  return (header, token): ReturnType<typeof keys> =>
    keys(header, token).catch((error: unknown) => {
      if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys) throw error;
      throw new Unavailable(`The keys at ${new URL(url).origin} cannot be read: ${messageOf(error)}`);
    });
}

/**
 * The claims of a token that one of the keys signed, and that has an expiry still to come. The kind of key decides
 * the algorithms, and never the token. Throws `Unavailable` if keys that might have fitted cannot be read.
 */
export async function verified(token: string, sources: Keys[], expected: JWTVerifyOptions): Promise<JWTPayload> {
  const faults: unknown[] = [];
  for (const source of sources) {
    const keys = [...((await source()) ?? [])];
    if (keys.length === 0) faults.push(new Unavailable('A file of keys is missing, or holds no key'));
    for (const key of keys) {
      const algorithms = key instanceof Uint8Array ? SHARED_ALGORITHMS : PUBLIC_ALGORITHMS;
      const options = { ...expected, algorithms, requiredClaims: ['exp'], clockTolerance: CLOCK_TOLERANCE_SECONDS };
      try {
        return (await jwtVerify(token, key as JWTVerifyGetKey, options)).payload;
      } catch (error) {
        if (error instanceof errors.JWKSMultipleMatchingKeys) for await (const each of error) keys.push(each);
        else faults.push(error);
      }
    }
  }
  throw faults.find((fault) => fault instanceof Unavailable) ?? faults.at(-1);
}
