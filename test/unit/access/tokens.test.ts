import { writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { FUNCTIONS, OPERATIONS } from '../../../functions/index.ts';
import { BATCH, bearer, cloudEvent, gateway, STRUCTURED } from '../../support/gateway.ts';
import { eventually, tempConfig } from '../../support/lakeline.ts';
import { commitNotification } from '../../support/minio-notification.ts';
import { hiveTable, Run } from '../../support/openlineage.ts';

const LINEAGE = new Run('load').event('COMPLETE', 1, { outputs: [hiveTable('sales.orders')] });
const BOOTSTRAP = 'io.lakeline.bootstrap.requested';
const COMMIT = commitNotification('s3://lake/sales.db/orders');
const OTHERS = [...FUNCTIONS, ...OPERATIONS].filter(({ name }) => name !== 'lineage');

/** A gateway where the token `mine` has these rights. */
const allowing = (may: string[], more: object = {}) =>
  gateway(
    { access: { tokens: [{ name: 'spark', env: 'SPARK', may }] } },
    { env: { SPARK: 'mine\n', LAKELINE_TOKEN: 'root', OPENMETADATA_TOKEN_LINEAGE: 'producer' }, ...more },
  );

describe("Spark's token", () => {
  it('sends lineage by every route, and with it the copy for Marquez', async () => {
    const forwarded: unknown[] = [];
    const site = await allowing(['Lineage'], { marquez: { forward: async (one: unknown) => forwarded.push(one) } });
    const replies = [
      await site.post('/api/v1/lineage', LINEAGE, bearer('mine')),
      await site.post('/', cloudEvent('any.type', LINEAGE), { ...STRUCTURED, ...bearer('mine') }),
      await site.post('/functions/lineage', LINEAGE, bearer('mine')),
    ];
    expect(replies.map(({ status }) => status)).toEqual([200, 202, 200]);
    expect(forwarded).toHaveLength(2);
    expect(await site.person.get('/tables/name/hive.default.sales.orders')).toMatchObject({ name: 'orders' });
  });

  it('gets 403 for all else, and leaves nothing in the catalog or the ledger', async () => {
    const site = await allowing(['lineage']);
    const allowed = cloudEvent('io.lakeline.openlineage.received', LINEAGE);
    const givenUp = { knativeerrorcode: '503' };
    const requests: [string, unknown?, object?][] = [
      ...OTHERS.map(({ name }): [string] => [`/functions/${name}`]),
      ...OTHERS.flatMap((fn): [string, unknown, object][] =>
        'eventType' in fn ? [['/', cloudEvent(String(fn.eventType)), STRUCTURED]] : [],
      ),
      ['/functions/bootstrap?dryRun=true'],
      ['/', cloudEvent('dev.cdevents.service.deployed.0.1.1'), STRUCTURED],
      ['/', cloudEvent('dev.knative.sources.ping', { function: 'bootstrap' }), STRUCTURED],
      ['/', cloudEvent(BOOTSTRAP, {}, givenUp), STRUCTURED],
      ['/', cloudEvent('any.type', COMMIT), STRUCTURED],
      ['/', [allowed, { ...allowed, ...givenUp }, cloudEvent(BOOTSTRAP)], BATCH],
      ['/api/v1/lineage', { ...LINEAGE, ...COMMIT }],
      ['/api/v1/lineage/batch', ['no event', LINEAGE, { ...LINEAGE, ...COMMIT }]],
      ['/s3', COMMIT],
      ['/s3', 'no JSON'],
      ['/nessie', 'no JSON'],
      ['/doctor'],
      ['/dead-letters/replay'],
      ['/dead-letters/discard'],
    ];
    for (const [path, body, headers] of requests) {
      const { status, json } = await site.post(path, body, { ...headers, ...bearer('mine') });
      expect([path, body, status, json?.error]).toEqual([path, body, 403, expect.stringContaining('spark may not')]);
    }
    for (const path of ['/metrics', '/problems', '/dead-letters', '/dead-letters/x']) {
      expect([path, (await site.get(path, bearer('mine'))).status]).toEqual([path, 403]);
    }
    expect([site.writes, site.stored]).toEqual([[], []]);
  });
});

it("MinIO's and Nessie's routes carry no other function's event", async () => {
  const site = await allowing(['delta', 'nessie']);
  for (const path of ['/s3', '/nessie']) {
    expect((await site.post(path, cloudEvent(BOOTSTRAP), { ...STRUCTURED, ...bearer('mine') })).status).toBe(403);
  }
  expect(site.stored).toEqual([]);
});

it('a token that only reads leaves no dead letter', async () => {
  const site = await allowing(['metrics', 'problems', 'dead-letters']);
  for (const path of ['/metrics', '/problems', '/dead-letters', '/openapi.json']) {
    expect((await site.get(path, bearer('mine'))).status).toBe(200);
  }
  for (const path of ['/', '/api/v1/lineage', '/dead-letters/discard']) {
    expect((await site.post(path, 'no JSON', bearer('mine'))).status).toBe(403);
  }
  expect(site.stored).toEqual([]);
});

it('LAKELINE_TOKEN may do all, and the lineage token is known only on its routes', async () => {
  const site = await allowing(['metrics']);
  expect((await site.post('/functions/reconcile', {}, bearer('root'))).status).toBe(200);
  expect((await site.post('/api/v1/lineage', LINEAGE, bearer('producer'))).status).toBe(200);
  expect((await site.post('/functions/lineage', LINEAGE, bearer('producer'))).status).toBe(401);
});

it('a token is rotated by way of a file that holds both', async () => {
  const file = tempConfig('old\n');
  const site = await gateway({ access: { tokens: [{ name: 'ops', file, may: ['*'] }] } });
  const statuses = () =>
    Promise.all(['old', 'new', ''].map(async (token) => (await site.get('/problems', bearer(token))).status));
  expect(await statuses()).toEqual([200, 401, 401]);
  writeFileSync(file, '\uFEFFnew\r\n\r\nold\r\n');
  await eventually(async () => expect(await statuses()).toEqual([200, 200, 401]));
  writeFileSync(file, 'new');
  await eventually(async () => expect(await statuses()).toEqual([401, 200, 401]));
});

it('a token file that is missing opens nothing', async () => {
  const site = await gateway({}, { env: { LAKELINE_TOKEN_FILE: `${tempConfig('')}.missing` } });
  expect((await site.get('/problems')).status).toBe(401);
});

it('refuses to start with a right that does not exist, or a variable that is not set', async () => {
  await expect(allowing(['linage'])).rejects.toThrow(/"linage".*lineage/);
  await expect(allowing(['lineage'], { env: {} })).rejects.toThrow('token spark is not set');
});

it("with no token at all, another site's page still cannot post", async () => {
  const site = await gateway();
  expect((await site.post('/functions/reconcile', {}, { 'sec-fetch-site': 'cross-site' })).status).toBe(403);
  expect((await site.post('/functions/reconcile')).status).toBe(200);
});
