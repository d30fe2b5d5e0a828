import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CatalogClient, type Json } from '../../support/catalog.ts';
import { eventually, startServer, tempLedger } from '../../support/lakeline.ts';
import { hiveTable, Run } from '../../support/openlineage.ts';
import { startCluster } from './fake-cluster.ts';
import { openInstalls } from './install.ts';

const { url, person, newInstall } = await openInstalls();
const KEY = 'OPENMETADATA_TOKEN_LINEAGE';
const FEW = { hive: { enabled: false }, superset: { enabled: false } };
const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

async function rotate(bot: string) {
  const { botUser } = await person.get(`/bots/name/${bot}`);
  await person.put(`/users/generateToken/${botUser.id}`, { JWTTokenExpiry: 'Unlimited' });
}

/** Gives the status with which a Lakeline that reads the install's tokens answers a producer. */
async function gatewayOf(install: ReturnType<typeof newInstall>) {
  const env = { LAKELINE_TOKEN: 'root', [`${KEY}_FILE`]: `${install.folder}/${KEY}` };
  const server = await startServer(install.settings(FEW, env));
  onTestFinished(async () => void (await server.stop()));
  const event = new Run('load').event('COMPLETE', 1, { outputs: [hiveTable('sales.orders')] });
  return async (token: string) =>
    (await server.post('/api/v1/lineage', event, { authorization: `Bearer ${token}` })).status;
}

describe("the producers' token", () => {
  it('is taken by Lakeline and not by the catalog, and comes from a bot that may do nothing', async () => {
    const install = newInstall();
    await install.run(FEW);
    const send = await gatewayOf(install);
    expect(await send(install.token(KEY))).toBeLessThan(300);
    expect(await send(await person.botToken('lineage-bot'))).toBe(401);
    expect((await new CatalogClient(url, install.token(KEY)).send('GET', install.pathOf('delta'))).status).toBe(401);
    const { data } = await new CatalogClient(url, await person.botToken(`${install.bot}-producers`)).get(
      '/permissions',
    );
    const answers = data.flatMap(({ permissions }: Json) => permissions.map(({ access }: Json) => access));
    expect(new Set(answers)).toEqual(new Set(['deny']));
    expect(readdirSync(install.folder).sort()).toEqual(['OPENMETADATA_TOKEN', KEY]);
  });

  it("outlasts the ledger and the functions' token, and is rotated with its own bot", async () => {
    const install = newInstall();
    await install.run(FEW);
    const token = install.token(KEY);
    await rotate(install.bot);
    await install.run(FEW, { LAKELINE_LEDGER: tempLedger() });
    expect(install.token(KEY)).toBe(token);
    await rotate(`${install.bot}-producers`);
    await install.run(FEW);
    expect(install.token(KEY)).toMatch(/^lakeline_[\da-f]{64}$/);
    expect(install.token(KEY)).not.toBe(token);
  });

  it('succeeds a catalog token, whose hash is handed on and whose revocation is asked for', async () => {
    const { objects, env } = await startCluster();
    const [install, other] = [newInstall(), newInstall()];
    await other.run(FEW);
    await install.run(FEW);
    await install.asInFirstRelease();
    const values = { ...FEW, bot: { lineageName: other.bot, secret: 'tokens' } };
    expect((await install.run(values, env)).warnings).toEqual([expect.stringContaining(`token of ${other.bot}`)]);
    const former = `${sha256(other.token())} ${sha256(install.token(KEY))}`;

    await rotate(other.bot);
    expect(await install.run(values, env)).toMatchObject({ writes: 0, warnings: [] });
    await install.run(values, { ...env, LAKELINE_LEDGER: tempLedger() });
    expect(install.token(`${KEY}_FORMER`)).toBe(former);
    expect(objects.get('lake/secrets/tokens').data).toMatchObject({
      [KEY]: btoa(install.token(KEY)),
      [`${KEY}_FORMER`]: btoa(former),
    });

    const send = await gatewayOf(install);
    expect(await send(other.token())).toBeLessThan(300);
    await rotate(`${install.bot}-producers`);
    await install.run(values, env);
    await eventually(async () => expect(await send(other.token())).toBe(401));
    expect(await send(install.token(KEY))).toBeLessThan(300);
  });
});
