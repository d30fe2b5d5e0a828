import { describe, expect, it } from 'vitest';
import { CatalogClient } from '../../support/catalog.ts';
import { add, openFixture, unique } from './fixture.ts';

const PIPELINES = '/services/ingestionPipelines';
const { url, bot, person, service, newTable, tableRequest } = await openFixture();

async function newIngestionPipeline(pipelineType: string, config: object) {
  const { id } = await person.get(`/services/databaseServices/name/${service}`);
  return person.post(PIPELINES, {
    name: unique('pipeline'),
    service: { id, type: 'databaseService' },
    pipelineType,
    sourceConfig: { config },
    airflowConfig: { scheduleInterval: '0 0 1 1 *' },
  });
}

describe('ingestion pipelines', () => {
  it('lists them by service, enabled and not yet deployed', async () => {
    const { name } = await newIngestionPipeline('metadata', { type: 'DatabaseMetadata' });
    expect((await person.get(`${PIPELINES}?service=${service}`)).data).toContainEqual(
      expect.objectContaining({ fullyQualifiedName: `${service}.${name}`, enabled: true, deployed: false }),
    );
  });

  it('deploys one, and flips it with each toggle', async () => {
    const { id } = await newIngestionPipeline('profiler', { type: 'Profiler' });
    expect((await person.post(`${PIPELINES}/deploy/${id}`)).code).toBe(200);
    await person.post(`${PIPELINES}/toggleIngestion/${id}`);
    expect(await person.get(`${PIPELINES}/${id}`)).toMatchObject({ deployed: true, enabled: false });
    await person.post(`${PIPELINES}/toggleIngestion/${id}`);
    expect((await person.get(`${PIPELINES}/${id}`)).enabled).toBe(true);
  });

  it('masks a secret for people, and keeps it through a patch beside it', async () => {
    const dbtSecurityConfig = { awsRegion: 'us-east-1', awsSecretAccessKey: 'made-up' };
    const dbtConfigSource = { dbtConfigType: 's3', dbtSecurityConfig };
    const { id } = await newIngestionPipeline('dbt', { type: 'DBT', dbtConfigSource });
    await person.patch(`${PIPELINES}/${id}`, [add('/airflowConfig/scheduleInterval', '0 0 2 1 *')]);
    const secretFor = async (client: CatalogClient) =>
      (await client.get(`${PIPELINES}/${id}`)).sourceConfig.config.dbtConfigSource.dbtSecurityConfig.awsSecretAccessKey;

    expect([await secretFor(person), await secretFor(bot)]).toEqual(['*********', 'made-up']);
  });
});

describe('a bot of our own', () => {
  it("has the rights of its role's policy, and a token that a new one replaces", async () => {
    const name = unique('bot').toLowerCase();
    const rules = [{ name: 'Tables', effect: 'allow', resources: ['table'], operations: ['Create'] }];
    await person.post('/policies', { name, rules });
    const role = await person.post('/roles', { name, policies: [name] });
    const user = await person.put('/users', {
      name,
      email: `${name}@open-metadata.org`,
      isBot: true,
      botName: name,
      roles: [role.id],
      authenticationMechanism: { authType: 'JWT', config: { JWTTokenExpiry: 'Unlimited' } },
    });
    await person.post('/bots', { name, botUser: name });
    const own = new CatalogClient(url, await person.botToken(name));
    const { path } = await newTable();

    expect((await own.send('POST', '/tables', tableRequest())).status).toBe(201);
    expect((await own.send('POST', '/databases', { name, service })).status).toBe(403);
    expect((await own.send('PATCH', path, [add('/locationPath', 's3://lake/orders')])).status).toBe(403);
    expect((await own.send('DELETE', path)).status).toBe(403);
    await person.put(`/users/generateToken/${user.id}`, { JWTTokenExpiry: 'Unlimited' });
    expect((await own.send('GET', path)).status).toBe(401);
  });
});
