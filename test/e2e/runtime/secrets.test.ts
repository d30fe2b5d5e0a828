import { expect, it } from 'vitest';
import { freePort } from '../../stack/server-process.ts';
import { ownLake } from '../../support/lake.ts';

it('logs and lists no secret, whatever fails', async () => {
  const lake = await ownLake();
  Object.assign(lake.env, { LAKELINE_TOKEN: 'the-senders-token', LOG_LEVEL: 'trace' });
  const server = await lake.server();
  const { table, log } = await lake.published();
  const replies = [await server.post('/s3', '{}', { authorization: 'Bearer a-wrong-token' })];
  replies.push(await server.post('/', 'no event'));
  lake.s3.fault = 403;
  replies.push(await table.notify());
  lake.s3.fault = undefined;
  log.append();
  lake.catalog.proxy.intercept(() => 401);
  replies.push(await table.notify());
  for (const path of ['/problems', '/dead-letters', '/metrics']) replies.push(await server.get(path));

  const shown = [server.stderr(), ...replies.map(({ text }) => text)].join('\n');
  expect(shown).toContain('refuses our token');
  for (const secret of ['the-senders-token', 'a-wrong-token', lake.catalog.botToken, lake.env.AWS_SECRET_ACCESS_KEY]) {
    expect(shown).not.toContain(secret);
  }
});

it.each([
  ['OPENMETADATA_URL', 'http'],
  ['AWS_ENDPOINT_URL', 'http'],
  ['LAKELINE_URL', 'http'],
  ['LAKELINE_LEDGER', 'postgres'],
  ['HIVE_METASTORE_DATABASE_URL', 'postgres'],
])('repeats no password from a %s that does not work', async (name, scheme) => {
  const lake = await ownLake();
  lake.create();
  const url = `${scheme}://user:hunter2@127.0.0.1:${await freePort()}/db`;
  const { code, stdout, stderr } = await lake.run(['sync', lake.root], { [name]: url });
  expect(code).not.toBe(0);
  expect(stdout + stderr).not.toContain('hunter2');
});
