import { expect, it } from 'vitest';
import { openSink } from '../../../runtime/knative/sink.ts';
import { bearer, gateway, listening } from '../../support/gateway.ts';
import { inSeconds, jwks, keyPair, signed } from '../../support/logins.ts';
import { tempConfig } from '../../support/temp.ts';

const [ours, theirs] = [keyPair(), keyPair()];
const senders = [{ subject: 'system:serviceaccount:lake:lakeline-*', may: ['problems'] }];
const claims = { aud: ['lakeline'], sub: 'system:serviceaccount:lake:lakeline-delta' };

it("takes only its issuer's unexpired token for its audience and subjects", async () => {
  const asked: unknown[] = [];
  const elsewhere = await listening((request, response) => {
    asked.push(request.url);
    response.end(jwks([theirs.publicKey]));
  });
  const issuer = 'https://issuer.example';
  const jwksFile = tempConfig(jwks([keyPair().publicKey], [ours.publicKey]));
  const site = await gateway({ access: { oidc: [{ issuer, audience: 'lakeline', jwksFile, senders }] } });
  const good = { ...claims, iss: issuer };
  expect((await site.get('/problems', bearer(signed(good, ours.privateKey)))).status).toBe(200);
  expect((await site.get('/metrics', bearer(signed(good, ours.privateKey)))).status).toBe(403);

  const bad = {
    none: '',
    audience: signed({ ...good, aud: 'other' }, ours.privateKey),
    subject: signed({ ...good, sub: 'system:serviceaccount:other:lakeline-delta' }, ours.privateKey),
    expired: signed({ ...good, exp: inSeconds(-60) }, ours.privateKey),
    endless: signed({ ...good, exp: undefined }, ours.privateKey),
    issuer: signed({ ...good, iss: elsewhere }, theirs.privateKey),
    'its own keys': signed(good, theirs.privateKey, { jku: elsewhere }),
    unsigned: signed(good, 'x', { alg: 'none' }).replace(/[^.]*$/, ''),
  };
  for (const [fault, token] of Object.entries(bad)) {
    expect([fault, (await site.get('/problems', bearer(token))).status]).toEqual([fault, 401]);
  }
  expect(asked).toEqual([]);
});

it('finds the keys by discovery, and answers 503 while they cannot be had', async () => {
  const up = new Set<string>();
  const issuer: string = await listening(({ url = '' }, response) => {
    if (!up.has(url)) response.writeHead(500).end();
    else
      response.end(url === '/keys' ? jwks([ours.publicKey]) : JSON.stringify({ issuer, jwks_uri: `${issuer}/keys` }));
  });
  const site = await gateway({ access: { oidc: [{ issuer, audience: 'lakeline', senders }] } });
  const token = bearer(signed({ ...claims, iss: issuer }, ours.privateKey));
  for (const path of ['/.well-known/openid-configuration', '/keys']) {
    expect((await site.get('/problems', token)).status).toBe(503);
    up.add(path);
  }
  expect((await site.get('/problems', token)).status).toBe(200);
});

it('presents its own token to the Broker', async () => {
  const seen: unknown[] = [];
  const broker = await listening(({ headers }, response) => {
    seen.push(headers.authorization);
    response.writeHead(202).end();
  });
  const sink = openSink({ K_SINK_TOKEN_FILE: tempConfig('for-the-broker\n') }, broker);
  await sink.publish('delta', [{ id: '1', source: '/', type: 't', data: {} }]);
  await sink.close();
  expect(seen).toEqual(['Bearer for-the-broker']);
});
