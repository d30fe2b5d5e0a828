import { describe, expect, it } from 'vitest';
import { CatalogClient } from '../../support/catalog.ts';
import { add, openFixture, unique } from './fixture.ts';

const { url, bot, person, newTable, tableRequest } = await openFixture();

describe('access', () => {
  it('tells its version to anyone, and nothing else', async () => {
    const stranger = new CatalogClient(url);
    expect((await stranger.get('/system/version')).version).toMatch(/^\d+\.\d+/);
    expect((await stranger.send('GET', '/tables')).status).toBe(401);
    expect((await new CatalogClient(url, 'not-a-token').send('GET', '/tables')).status).toBe(401);
  });

  it('wants the password in Base64', async () => {
    const login = { email: 'admin@open-metadata.org', password: 'not base64!' };
    expect((await new CatalogClient(url).send('POST', '/users/login', login)).status).toBe(400);
  });

  it("gives a bot's token to an admin only", async () => {
    const { botUser } = await bot.get('/bots/name/ingestion-bot');
    expect((await bot.send('GET', `/users/token/${botUser.id}`)).status).toBe(403);
    expect((await person.send('GET', `/users/token/${botUser.id}`)).status).toBe(200);
  });

  it('lets the lineage bot edit and draw edges, but not create or delete', async () => {
    const lineageBot = new CatalogClient(url, await person.botToken('lineage-bot'));
    const [source, target] = [await newTable(), await newTable()];
    await lineageBot.patch(target.path, [add('/description', 'Edited')]);
    await lineageBot.putEdge(source.fqn, target.fqn);

    expect(await bot.upstream(target.fqn)).toEqual([source.fqn]);
    expect((await lineageBot.send('POST', '/tables', tableRequest())).status).toBe(403);
    expect((await lineageBot.send('PUT', '/tables', tableRequest())).status).toBe(403);
    expect((await lineageBot.send('DELETE', target.path)).status).toBe(403);
  });

  it("refuses a bot's patch of a display name, unless another operation needs the right to edit all", async () => {
    const { path } = await newTable();
    const rename = add('/displayName', 'Orders');
    const statusOf = async (operations: unknown[]) => (await bot.send('PATCH', path, operations)).status;

    expect(await statusOf([rename])).toBe(403);
    expect(await statusOf([add('/columns/0/displayName', 'Id')])).toBe(403);
    expect(await statusOf([rename, add('/description', 'Text')])).toBe(403);
    expect(await statusOf([rename, add('/locationPath', 's3://lake/orders')])).toBe(200);
  });

  it('masks secrets for people, and keeps a secret when the mask is sent back', async () => {
    const name = unique('hive');
    const config = { type: 'Hive', hostPort: 'hive.invalid:10000', password: 'made-up' };
    await bot.put('/services/databaseServices', { name, serviceType: 'Hive', connection: { config } });
    const path = `/services/databaseServices/name/${name}`;
    const { password } = (await person.get(path)).connection.config;
    const connection = { config: { ...config, password, username: 'etl' } };
    await person.put('/services/databaseServices', { name, serviceType: 'Hive', connection });

    expect(password).toBe('*********');
    expect((await bot.get(path)).connection.config).toMatchObject({ username: 'etl', password: 'made-up' });
  });
});
