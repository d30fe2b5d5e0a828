import { describe, expect, it, onTestFinished } from 'vitest';
import { type Env, lakeline, startServer } from '../../support/lakeline.ts';
import { openInstalls, summaryOf } from './install.ts';

const { proxy, newInstall, logins } = await openInstalls();

async function serve(env: Env) {
  const server = await startServer(env);
  onTestFinished(async () => void (await server.stop()));
  const send = (type: string, data: object = {}) =>
    server.post('/', data, { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': '/helm', 'ce-type': type });
  return { ...server, send };
}

describe('bootstrap in a running Lakeline', () => {
  it('answers a manual call with its changes and no token, and lets only one of two calls write', async () => {
    const install = newInstall();
    const server = await serve(install.settings());
    const plan = (await server.post('/functions/bootstrap?dryRun=true')).json();
    expect([plan.summary.dryRun, proxy.writes()]).toEqual([true, []]);
    const replies = await Promise.all([1, 2].map(() => server.post('/functions/bootstrap')));

    expect(replies.map((reply) => reply.json().changes.length > 0).sort()).toEqual([false, true]);
    expect([...replies.map(({ text }) => text), server.stderr()].join()).not.toContain(install.token());
    const remote = await lakeline(['bootstrap'], { LAKELINE_URL: server.url });
    expect([remote.code, summaryOf(remote).writes]).toEqual([0, 0]);
  });

  it.each(['io.lakeline.bootstrap.requested', 'dev.cdevents.service.upgraded.0.2.0'])('runs on %s', async (type) => {
    const install = newInstall();
    const server = await serve(install.settings());
    expect((await server.send(type, { release: { name: 'lake' } })).status).toBeLessThan(300);
    expect(await install.pipelinesOf('hive')).toHaveLength(3);
    expect((await server.stop()).stderr).toContain('BOOTSTRAP_SUMMARY: {"status":"ok"');
  });

  it('tries a wrong password again for a person, but for no event and no reconcile', async () => {
    proxy.intercept(({ path }) => (path.endsWith('/login') ? 401 : undefined));
    const server = await serve(newInstall().settings());
    await server.send('io.lakeline.bootstrap.requested');
    await server.send('io.lakeline.bootstrap.requested');
    await server.post('/functions/reconcile');

    expect(logins()).toHaveLength(1);
    expect((await server.get('/dead-letters')).text).toContain('refuses the password');
    proxy.intercept();
    expect((await server.post('/functions/bootstrap')).json().summary.status).toBe('ok');
  });
});
