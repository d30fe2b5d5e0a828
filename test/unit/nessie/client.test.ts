import { describe, expect, it, onTestFinished } from 'vitest';
import { isNessieEvent } from '../../../events/nessie.ts';
import { Nessie } from '../../../shared/sources/nessie/client.ts';
import { History } from '../../../shared/sources/nessie/history.ts';
import { readNessieSettings } from '../../../shared/sources/nessie/settings.ts';
import { fixtureBytes, replayHistory } from '../../support/nessie-fixtures.ts';
import { NessieStandIn } from '../../support/nessie-stand-in.ts';

async function connect(envFor: (url: string) => Record<string, string> = () => ({})) {
  const server = await NessieStandIn.start();
  onTestFinished(() => server.close());
  return { server, nessie: new Nessie(readNessieSettings({ NESSIE_URL: server.url, ...envFor(server.url) })) };
}

const oauth = (url: string) => ({
  NESSIE_OAUTH2_TOKEN_URL: `${url}/token`,
  NESSIE_OAUTH2_CLIENT_ID: 'lakeline',
  NESSIE_OAUTH2_CLIENT_SECRET: 'top:secret',
  NESSIE_OAUTH2_SCOPE: 'catalog read',
});

describe('settings', () => {
  it.each(['', '/', '/api/v2', '/api/v2/', '/api/v1', '/iceberg'])('take a URL that ends in "%s"', (ending) => {
    expect(readNessieSettings({ NESSIE_URL: `https://host/lake${ending}` }).api).toBe('https://host/lake/api/v2');
  });

  it.each([
    [{ NESSIE_URL: 'host:19120' }, 'NESSIE_URL must be an http:// or https:// URL'],
    [{ NESSIE_URL: 'http://me:secret@host' }, 'NESSIE_URL must not hold a user name or password'],
    [{ NESSIE_TOKEN: 'a secret' }, 'NESSIE_TOKEN must be one word of ASCII'],
    [{ NESSIE_OAUTH2_CLIENT_ID: 'me' }, 'Set all of'],
    [{ NESSIE_TOKEN: 'token', ...oauth('http://host') }, 'not both'],
  ])('refuse %j', (env, reason) => {
    expect(() => readNessieSettings({ NESSIE_URL: 'http://host', ...env })).toThrow(reason);
  });
});

describe('login', () => {
  it('sends a fixed token, and never repeats it', async () => {
    const { server, nessie } = await connect(() => ({ NESSIE_TOKEN: 's3cr3t' }));
    server.intercept = ({ headers }) => [400, { errorCode: 'BAD_REQUEST', message: `Got ${headers.authorization}` }];
    await expect(nessie.references()).rejects.toThrow(/answered 400 Got Bearer \*\*\*$/);
  });

  it('keeps an OAuth2 token until Nessie refuses it', async () => {
    const { server, nessie } = await connect(oauth);
    const logins: unknown[] = [];
    let valid = '';
    server.intercept = ({ url, headers }, body) => {
      if (url !== '/token') return headers.authorization === `Bearer ${valid}` ? undefined : [401];
      valid = `token-${logins.push([headers.authorization, body])}`;
      return [200, { access_token: valid, expires_in: 3600 }];
    };

    await nessie.references();
    await nessie.references();
    expect(logins).toEqual([
      [`Basic ${btoa('lakeline:top%3Asecret')}`, 'grant_type=client_credentials&scope=catalog+read'],
    ]);
    valid = 'revoked';
    await nessie.references();
    expect(logins).toHaveLength(2);
  });

  it('tells why a login failed, without what the server echoed', async () => {
    const { server, nessie } = await connect(oauth);
    server.intercept = () => [401, { error: 'invalid_client', error_description: 'top:secret is wrong' }];
    await expect(nessie.references()).rejects.toThrow(/answered 401 invalid_client$/);
  });
});

it('takes only the word of Nessie itself that a ref is gone, and no list that is cut short', async () => {
  const { server, nessie } = await connect();
  expect(await nessie.reference('etl/daily')).toBeUndefined();
  server.intercept = () => [404];
  await expect(nessie.reference('etl/daily')).rejects.toThrow('Check NESSIE_URL');
  server.intercept = () => [200, { references: [], hasMore: true }];
  await expect(nessie.references()).rejects.toThrow('cut a list short');
});

it("finds each key's last commit, reading the log no further than it must", async () => {
  const { server, nessie } = await connect();
  replayHistory(server, 'rest/history-all.json');
  const history = new History(nessie, { name: 'main', hash: server.head() });

  expect(await history.commitOf(['sales', 'customers'])).toMatchObject({
    message: 'Update ICEBERG_TABLE sales.customers',
    author: undefined,
    time: Date.UTC(2026, 11, 25, 6, 6, 16, 954),
  });
  expect(server.requests).toHaveLength(1);
  const keys = [['raw.v1', 'clicks.2025'], ['sales', 'refunds'], ['never']];
  const commits = await Promise.all(keys.map((key) => history.commitOf(key)));
  expect(commits.map((commit) => commit?.hash.slice(0, 6))).toEqual(['e65fba', '128a55', undefined]);
  expect(server.requests).toHaveLength(3);
});

it('knows every captured event, and nothing else', () => {
  const lines = fixtureBytes('events.jsonl').toString().trim().split('\n');
  expect(lines.filter((line) => isNessieEvent(JSON.parse(line)))).toHaveLength(63);
  expect([null, [], { type: 'COMMIT' }, { type: 'OTHER', reference: {} }].filter(isNessieEvent)).toEqual([]);
});
