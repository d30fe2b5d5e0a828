// Signs JWTs with node:crypto alone, so that the library that checks them is not also their source.
import { createHmac, generateKeyPairSync, type KeyObject, sign } from 'node:crypto';

export const inSeconds = (seconds: number): number => Math.floor(Date.now() / 1000) + seconds;

export const keyPair = () => generateKeyPairSync('ec', { namedCurve: 'P-256' });

export const jwks = (...keys: [KeyObject, string?][]): string =>
  JSON.stringify({ keys: keys.map(([key, kid]) => ({ ...key.export({ format: 'jwk' }), kid })) });

/** It expires in ten minutes, unless the claims say otherwise. Text and bytes are secrets for HS256. */
export function signed(claims: object, key: string | Buffer | KeyObject, header: object = {}): string {
  const isSecret = typeof key === 'string' || Buffer.isBuffer(key);
  const alg = isSecret ? 'HS256' : key.asymmetricKeyType === 'rsa' ? 'RS256' : 'ES256';
  const parts = [
    { alg, ...header },
    { exp: inSeconds(600), ...claims },
  ];
  const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.');
  const signature = isSecret
    ? createHmac('sha256', key).update(text).digest()
    : sign('sha256', Buffer.from(text), { key, dsaEncoding: 'ieee-p1363' });
  return `${text}.${signature.toString('base64url')}`;
}
