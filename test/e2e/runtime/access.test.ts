import { describe, expect, it, onTestFinished } from 'vitest';
import { sharedLake } from '../../support/lake.ts';
import { startServer, tempFolder } from '../../support/lakeline.ts';
import { commitNotification } from '../../support/minio-notification.ts';

// 127.0.0.1 to the system, but no name that Lakeline knows for loopback. So no test listens to the network.
const OTHER_HOST = '127.1';
const TOKEN = 'a-token-for-senders';
const lake = await sharedLake();
lake.env.LAKELINE_TOKEN = `${TOKEN}\n`;

describe('without a token', () => {
  it('serve refuses any host but loopback', async () => {
    expect(await lake.run(['serve'], { HOST: OTHER_HOST, PORT: '0', LAKELINE_TOKEN: ' ' })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('LAKELINE_TOKEN'),
    });
  });

  it.each([
    ['a flag', ['--allow-anonymous'], {}],
    ['a setting', [], { LAKELINE_ALLOW_ANONYMOUS: 'true' }],
  ])('serve listens on another host once %s says so', async (_, flags, setting) => {
    const env = { ...lake.env, HOST: OTHER_HOST, LAKELINE_TOKEN: undefined };
    const server = await startServer({ ...env, ...setting }, flags);
    onTestFinished(() => server.stop());
    expect((await server.get('/problems')).status).toBe(200);
  });
});

describe('with a token', () => {
  it('every documented route but health and the gate wants it', async () => {
    const server = await lake.server();
    const { paths } = (await server.get('/openapi.json')).json();
    const routes = Object.entries<object>({ ...paths, '/unknown': { get: {} } });
    const open: string[] = [];
    for (const [path, methods] of routes) {
      // The console's pages have their own sign-in, and their own tests.
      if (path.startsWith('/console/')) continue;
      for (const method of Object.keys(methods)) {
        if ((await fetch(server.url + path, { method })).status !== 401) open.push(path);
      }
    }
    expect(Object.keys(paths)).toEqual(expect.arrayContaining(['/', '/s3', '/metrics', '/functions/delta']));
    expect(open.sort()).toEqual(['/gate', '/health/liveness', '/health/readiness']);
  });

  it.each(['', 'Bearer', 'Bearer wrong', `Bearer ${TOKEN}x`, `Basic ${TOKEN}`])(
    'a notification with the authorization %j has no effect',
    async (authorization) => {
      const server = await lake.server();
      const { table } = lake.create();
      expect((await server.post('/s3', commitNotification(table.location), { authorization })).status).toBe(401);
      expect([await table.entity(), (await server.get('/dead-letters')).json()]).toEqual([undefined, []]);
    },
  );

  it('a notification that has it is applied', async () => {
    expect((await lake.create().table.publish()).deleted).toBe(false);
  });

  it('no request can name a local folder', async () => {
    const server = await lake.server();
    for (const place of [lake.create().table.folder, `file://${tempFolder()}`]) {
      expect((await server.post('/functions/delta', { location: place })).status).toBe(400);
      expect((await server.post('/functions/sweep', { root: place })).status).toBe(400);
    }
  });
});
