import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { expect, it } from 'vitest';
import { gateway, listening } from '../../support/gateway.ts';
import { inSeconds, jwks, keyPair, signed } from '../../support/logins.ts';
import { tempConfig } from '../../support/temp.ts';

const SECRET = 'a secret of at least thirty-two bytes';
const READER = { permissions: ['OTHER', 'OPENMETADATA_READ'] };
const rsa = generateKeyPairSync('rsa', { modulusLength: 2048 });
const PEM = rsa.publicKey.export({ type: 'spki', format: 'pem' }).toString();

/** The gate's status for a Cookie header. */
async function gateWith(gate: object) {
  const site = await gateway({ gate }, { env: { LAKELINE_TOKEN: 'root', SECRET } });
  return async (cookie: string) => (await site.get('/gate', { cookie })).status;
}

it('lets nobody in until it has a key', async () => {
  expect(await (await gateWith({}))(`token=${signed(READER, SECRET)}`)).toBe(403);
});

it('lets in only a signed, unexpired login that has the grant', async () => {
  const statusOf = await gateWith({ keys: [{ secretEnv: 'SECRET' }] });
  const good = signed(READER, SECRET);
  expect(await statusOf(`theme=dark; token=${good}; other=1`)).toBe(204);
  const bad = {
    'no JWT': 'true',
    'another secret': signed(READER, `${SECRET}!`),
    'changed claims': signed({}, SECRET).replace(/\..*\./, `.${good.split('.')[1]}.`),
    'alg none': signed(READER, SECRET, { alg: 'none' }).replace(/[^.]*$/, ''),
    'an algorithm for another kind of key': signed(READER, rsa.privateKey),
    expired: signed({ ...READER, exp: inSeconds(-60) }, SECRET),
    'no exp': signed({ ...READER, exp: undefined }, SECRET),
    'not yet valid': signed({ ...READER, nbf: inSeconds(60) }, SECRET),
    'no grant': signed({ permissions: ['OTHER'] }, SECRET),
    'a longer grant': signed({ permissions: 'NO_OPENMETADATA_READ OPENMETADATA_READER' }, SECRET),
  };
  for (const [fault, token] of Object.entries(bad))
    expect([fault, await statusOf(`token=${token}`)]).toEqual([fault, 403]);
  for (const cookie of ['', 'access_openmetadata=true', `other=${good}`]) expect(await statusOf(cookie)).toBe(403);
});

it('takes a PEM, a JWKS and a secret in base64, and no public key as a secret', async () => {
  const [ec, bytes] = [keyPair(), randomBytes(32)];
  const jwksUrl = await listening((_, response) => response.end(jwks([ec.publicKey, 'one'])));
  const secretFile = tempConfig(`${randomBytes(32).toString('base64')}\n${bytes.toString('base64')}\n`);
  const pemFile = tempConfig(PEM.replaceAll('\n', '\r\n'));
  const statusOf = await gateWith({ keys: [{ pemFile }, { jwksUrl }, { secretFile, encoding: 'base64' }] });
  for (const key of [rsa.privateKey, ec.privateKey, bytes])
    expect(await statusOf(`token=${signed(READER, key)}`)).toBe(204);
  for (const key of [PEM, '', keyPair().privateKey]) expect(await statusOf(`token=${signed(READER, key)}`)).toBe(403);
});

it('reads the cookie, claim, issuer and audience that it is told to', async () => {
  const keys = [{ secretEnv: 'SECRET' }];
  const statusOf = await gateWith({ keys, cookie: 'login', claim: 'realm.roles', issuer: 'idp', audience: 'ui' });
  const good = { iss: 'idp', aud: 'ui', realm: { roles: 'A OPENMETADATA_READ' } };
  expect(await statusOf(`login=${signed(good, SECRET)}`)).toBe(204);
  for (const change of [{ iss: 'other' }, { aud: 'other' }, { realm: null, ...READER }]) {
    expect(await statusOf(`login=${signed({ ...good, ...change }, SECRET)}`)).toBe(403);
  }
});

it('stays shut while its keys cannot be read', async () => {
  const statusOf = await gateWith({
    keys: [{ jwksUrl: await listening((_, response) => response.writeHead(500).end()) }],
  });
  expect(await statusOf(`token=${signed(READER, rsa.privateKey)}`)).toBe(403);
});
