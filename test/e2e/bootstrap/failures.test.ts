import { describe, expect, it } from 'vitest';
import { openInstalls, PIPELINES, SECRETS, summaryOf } from './install.ts';

const { botToken, proxy, newInstall, orders, logins } = await openInstalls();

/** The proxy gives the refusal, so that no real account counts a failed login. */
const refuseLogins = (status: number) => proxy.intercept(({ path }) => (path.endsWith('/login') ? status : undefined));

describe('a refusal', () => {
  it('of the password is explained, and never tried again', async () => {
    refuseLogins(401);
    const result = await newInstall().attempt();

    expect(result.code).toBe(1);
    expect(result.stderr).toContain('Changing the password in values does not change it in the server');
    expect(summaryOf(result).status).toBe('failed');
    expect(logins()).toHaveLength(1);
  });

  it('exits 0 under BOOTSTRAP_SOFT_FAIL, and still says that it failed', async () => {
    refuseLogins(500);
    expect((await newInstall().run({}, { BOOTSTRAP_SOFT_FAIL: 'true' })).status).toBe('failed');
    expect(logins()).toHaveLength(1);
  });

  it('of a write ends the run', async () => {
    proxy.intercept(({ method, path }) => (method === 'POST' && path.endsWith('/domains') ? 403 : undefined));
    const result = await newInstall().attempt();
    expect([result.code, proxy.writes().length]).toEqual([1, 1]);
    expect(summaryOf(result).errors[0].reason).toContain('403');
  });

  it("is what a bot's token gets, before any write", async () => {
    const result = await newInstall().attempt({}, { OPENMETADATA_USER: undefined, OPENMETADATA_TOKEN: botToken });
    expect([result.code, proxy.writes()]).toEqual([1, []]);
    expect(result.stderr).toContain('ingestion-bot is no admin');
  });
});

describe('a server that is not ready', () => {
  it('is waited for, without a login', async () => {
    let probes = 0;
    proxy.intercept(() => (++probes <= 2 ? 503 : undefined));
    expect((await newInstall().run()).status).toBe('ok');
    expect(logins()).toHaveLength(1);
  });

  it('fails the run when the wait is over', async () => {
    proxy.intercept(() => 503);
    const result = await newInstall().attempt({ waitSeconds: 0 });
    expect([result.code, proxy.calls.length]).toEqual([1, 1]);
    expect(summaryOf(result).errors[0].reason).toContain('is not ready');
  });

  it('may lose the reply to a write: the next run starts the pipeline once', async () => {
    const install = newInstall();
    proxy.intercept(({ method, path }) => (method === 'POST' && path.endsWith(PIPELINES) ? 'drop-reply' : undefined));
    expect((await install.attempt({ waitSeconds: 0 })).code).toBe(1);
    proxy.intercept();
    await install.run({ hive: { schedule: '0 6 * * *' } });

    expect(await install.pipelinesOf('hive')).toHaveLength(3);
    expect(await install.pipeline('hive', 'metadata')).toMatchObject({
      deployed: true,
      airflowConfig: { scheduleInterval: '0 6 * * *' },
    });
    expect(orders('trigger')).toHaveLength(4);
  });
});

describe('a missing runner', () => {
  it.each([
    ['switched off', { status: 200, body: { code: 200, reason: 'Pipeline Client Disabled' } }],
    ['down', { status: 503 }],
  ])('is a warning when %s, and a later run catches up', async (_how, answer) => {
    const install = newInstall();
    const withoutRunner = () => proxy.intercept(({ path }) => (path.endsWith('Pipelines/status') ? answer : undefined));
    withoutRunner();
    expect((await install.run()).warnings).toEqual(Array(4).fill(expect.stringContaining('not deployed yet')));
    await install.run();
    expect(proxy.writes()).toEqual([]);
    proxy.intercept();
    await install.run();
    expect([orders('deploy').length, orders('trigger').length]).toEqual([4, 4]);

    withoutRunner();
    const off = { hive: { schedule: '' } };
    expect((await install.run(off)).warnings).toEqual([expect.stringContaining('could not be changed')]);
    proxy.intercept();
    await install.run(off);
    expect((await install.pipeline('hive', 'metadata')).enabled).toBe(false);
  });
});

describe('a step that fails', () => {
  it('is listed without the secret that the server quoted, and stops no other', async () => {
    const install = newInstall();
    proxy.intercept(({ method, path, body }) =>
      method === 'POST' && path.endsWith('/dashboardServices') ? { status: 400, body: { message: body } } : undefined,
    );
    const result = await install.attempt({}, {}, ['--json']);

    expect(result.code).toBe(1);
    expect(result.json().problems).toEqual([expect.objectContaining({ message: expect.stringContaining('***') })]);
    expect(result.stdout + result.stderr).not.toContain(SECRETS.SUPERSET_PASSWORD);
    expect(install.token()).not.toBe('');
    proxy.intercept();
    expect((await install.attempt({}, {}, ['--json'])).json().problems).toEqual([]);
  });
});

describe('wrong settings', () => {
  it.each([
    [{ nessie: { restUri: 'http://nessie:19120/iceberg/main' } }, {}, 'leave the ref out'],
    [{}, { HIVE_SAMPLE_DATA_COUNT: 'many' }, 'HIVE_SAMPLE_DATA_COUNT must be a number'],
    [{}, { HIVE_STORE_SAMPLE_DATA: 'maybe' }, 'HIVE_STORE_SAMPLE_DATA must be true or false'],
  ])('exit 2 before any call, soft failure or not: %j %j', async (values, env, message) => {
    const result = await newInstall().attempt(values, { ...env, BOOTSTRAP_SOFT_FAIL: 'true' });
    expect([result.code, proxy.calls]).toEqual([2, []]);
    expect(summaryOf(result).errors[0].reason).toContain(message);
  });
});
