import { describe, expect, it } from 'vitest';
import { startCluster } from './fake-cluster.ts';
import { openInstalls, summaryOf } from './install.ts';

const { person, proxy, newInstall } = await openInstalls();
const values = { bot: { secret: 'tokens', folder: undefined }, statusConfigMap: 'status' };

describe('in a cluster', () => {
  it('writes the tokens to the Secret, and the summary to the ConfigMap', async () => {
    const { objects, env } = await startCluster();
    const install = newInstall();
    await install.attempt(values, env, ['--dry-run']);
    await install.run({}, env);
    expect(objects.size).toBe(0);
    const summary = await install.run(values, env);

    expect(objects.get('lake/secrets/tokens').data).toEqual({
      OPENMETADATA_TOKEN: btoa(await person.botToken(install.bot)),
      OPENMETADATA_TOKEN_LINEAGE: btoa(install.token('OPENMETADATA_TOKEN_LINEAGE')),
    });
    const { data } = objects.get('lake/configmaps/status');
    expect([data.status, JSON.parse(data['summary.json'])]).toEqual(['ok', summary]);
    expect((await install.run(values, env)).writes).toBe(0);
    objects.clear();
    expect([(await install.run(values, env)).writes, objects.size]).toEqual([1, 2]);
  });

  it('records a failure in the ConfigMap', async () => {
    const { objects, env } = await startCluster();
    proxy.intercept(({ path }) => (path.endsWith('/login') ? 401 : undefined));
    await newInstall().attempt(values, env);
    expect([...objects].map(([key, { data }]) => [key, data.status])).toEqual([['lake/configmaps/status', 'failed']]);
  });

  it.each([
    [{ allows: false }, 'needs the verbs create and patch'],
    [{ isTrusted: false }, 'certificate'],
  ])('fails when the Secret cannot be written: %j', async (options, reason) => {
    const { objects, env } = await startCluster(options);
    const result = await newInstall().attempt(values, env);
    expect([result.code, objects.size]).toEqual([1, 0]);
    expect(summaryOf(result).errors).toEqual([{ subject: 'Secret tokens', reason: expect.stringContaining(reason) }]);
  });
});
