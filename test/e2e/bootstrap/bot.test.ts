import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { CatalogClient } from '../../support/catalog.ts';
import { DeltaLog, field } from '../../support/delta-log.ts';
import { lakeline, tempFolder, uniqueName } from '../../support/lakeline.ts';
import { add, openInstalls } from './install.ts';

const { url, person, proxy, newInstall } = await openInstalls();

/** Runs commands with the token that bootstrap wrote, and no other right. */
async function asOwnBot() {
  const install = newInstall();
  await install.run();
  const env = install.settings({}, { OPENMETADATA_USER: undefined, OPENMETADATA_TOKEN: install.token() });
  async function run(args: string[], stdin?: string) {
    const result = await lakeline([...args, '--json'], env, { stdin });
    expect(result.code, result.stderr).toBe(0);
    expect(proxy.calls.filter(({ status }) => status === 403)).toEqual([]);
    return result.json().changes.map(({ action, type }: { action: string; type: string }) => `${action} ${type}`);
  }
  return { install, run };
}

describe("the functions' bot", () => {
  it('may create, change, delete and restore tables', async () => {
    const { run } = await asOwnBot();
    const root = tempFolder();
    const folder = join(root, 'sales.db', 'orders');
    const log = new DeltaLog(folder).append(3);
    expect(await run(['sync', root])).toEqual(expect.arrayContaining(['create table', 'record profile']));
    log.alter({ fields: [field('id'), field('total')] });
    expect(await run(['sync', root])).toContain('update table');
    log.drop();
    expect(await run(['sync', root])).toContain('delete table');
    new DeltaLog(folder);
    expect(await run(['sync', root])).toContain('restore table');
  });

  it('may not change or delete a service, nor give itself rights', async () => {
    const { install } = await asOwnBot();
    const own = new CatalogClient(url, install.token());
    const answers = await Promise.all([
      own.send('PATCH', install.pathOf('hive'), [add('/connection/config/hostPort', 'elsewhere:1')]),
      own.send('DELETE', install.pathOf('pipelines')),
      own.send('PATCH', `/policies/name/${install.bot}-policy`, [add('/rules/0/operations', ['All'])]),
    ]);
    expect(answers.map(({ status }) => status)).toEqual([403, 403, 403]);
  });

  it('has a rotated token handed on, and an edited policy kept', async () => {
    const { install } = await asOwnBot();
    const { botUser } = await person.get(`/bots/name/${install.bot}`);
    const { JWTToken } = await person.put(`/users/generateToken/${botUser.id}`, { JWTTokenExpiry: 'Unlimited' });
    await person.patch(`/policies/name/${install.bot}-policy`, [{ op: 'remove', path: '/rules/0' }]);

    expect((await install.run()).overrides).toEqual([`${install.bot}-policy: rules`]);
    expect([install.token(), proxy.writes()]).toEqual([JWTToken, []]);
  });
});

describe("the producers' token", () => {
  it("is that of OpenMetadata's lineage bot, or of a new bot that cannot create", async () => {
    const install = newInstall();
    await install.run();
    expect(install.token('OPENMETADATA_TOKEN_LINEAGE')).toBe(await person.botToken('lineage-bot'));

    await install.run({ bot: { lineageName: uniqueName('lineage') } });
    const producer = new CatalogClient(url, install.token('OPENMETADATA_TOKEN_LINEAGE'));
    expect((await producer.send('POST', '/pipelines', { name: 'job', service: install.pipelines })).status).toBe(403);
  });
});
