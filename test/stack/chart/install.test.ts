import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { BOOTSTRAP_REQUESTED } from '../../../events/bootstrap.ts';
import type { Json } from '../../support/catalog.ts';
import { bearer, gateway } from '../../support/gateway.ts';
import { eventually } from '../../support/lakeline.ts';
import { commitNotification } from '../../support/minio-notification.ts';
import { retentionByTopic } from '../knative/kafka.ts';
import { type ApiServer, type Namespace, startApiServer } from './api-server.ts';
import { Controllers, KNATIVE_COLLECTIONS } from './controllers.ts';
import { CHART, helm, RELEASE, render, valuesArgs } from './helm.ts';
import { type Lakehouse, openLakehouse } from './lakehouse.ts';
import { configIn, named, secretOf } from './objects.ts';

// Knative's CRDs are not part of this repository.
const CRDS = process.env.TEST_KNATIVE_CRDS;
const MODES = CRDS ? ['plain', 'knative'] : ['plain'];
const COLLECTIONS = ['secrets', 'configmaps', 'serviceaccounts', 'services', 'roles', 'networkpolicies', 'deployments'];

const config = { dbt: { prefixes: [{ location: 's3://artifacts/dbt/shop' }] } };

let cluster: ApiServer;
beforeAll(async () => {
  cluster = await startApiServer(CRDS);
});
afterAll(() => cluster?.stop());

test("takes a service account's token for its own audience, with the keys that the API server shows a pod", async () => {
  const namespace = await cluster.createNamespace('lake');
  const [trigger, functions] = ['lakeline-delta-oidc-eventing.knative.dev-trigger', 'lakeline-functions'];
  for (const name of [trigger, functions, 'spark']) await namespace.create('serviceaccounts', { metadata: { name } });
  const objects = await render({ ledger: { secret: 'ledger' }, knative: { oidc: { enabled: true } } });
  const { audience } = named(objects, 'Trigger', 'delta').spec.subscriber;
  const site = await gateway({ access: configIn(objects).access }, { env: await namespace.signIn(functions) });
  const statusOf = async (account: string, wanted: string | undefined, name = 'reconcile') =>
    (await site.post(`/functions/${name}`, {}, bearer(await namespace.tokenOf(account, wanted)))).status;

  expect((await site.post('/functions/reconcile')).status).toBe(401);
  expect(await statusOf(trigger, audience)).toBe(200);
  expect(await statusOf(trigger, audience, 'approve')).toBe(403);
  expect(await statusOf(trigger, undefined)).toBe(401);
  expect(await statusOf('spark', audience)).toBe(401);
});

describe.each(MODES)('a release in %s mode', (mode) => {
  let lake: Lakehouse;
  let namespace: Namespace;
  let controllers: Controllers;
  let notes: string;
  let firstTokens: Json;

  const helmHere = (...args: string[]) => helm([...args, '--namespace', namespace.name], cluster.kubeconfig);
  const deploy = (verb: string, values: object = {}) =>
    helmHere(verb, RELEASE, CHART, '--wait', '--timeout', '2m', ...valuesArgs(lake.values, { mode, config }, values));
  const status = async () => (await namespace.get('configmaps', 'lakeline-bootstrap-status')).data.status;
  const tokens = async () => ({
    ...(await namespace.get('secrets', 'lakeline-gateway')).data,
    ...(await namespace.get('secrets', 'lakeline-tokens')).data,
  });
  const post = async (path: string, token: string, body: object, type = 'application/json') => {
    const headers = { authorization: `Bearer ${atob(token)}`, 'content-type': type };
    const url = controllers.urlOf('lakeline-gateway') + path;
    return (await fetch(url, { method: 'POST', headers, body: JSON.stringify(body) })).status;
  };

  beforeAll(async () => {
    [lake, namespace] = await Promise.all([openLakehouse(), cluster.createNamespace(mode)]);
    for (const secret of lake.secrets) await namespace.create('secrets', secret);
    controllers = new Controllers(namespace);
  });
  afterEach(({ task }) => {
    if (task.result?.state === 'fail') console.error(controllers.jobs.map(({ name, pod }) => `${name}: ${pod.log}`));
    expect(controllers.failures).toEqual([]);
  });
  afterAll(async () => {
    await controllers?.stop();
    await lake?.close();
  });

  test('is ready before it has a token, and ends with the existing tables and lineage in the catalog', async () => {
    const [orders, totals] = [await lake.addTable(), await lake.addTable()];
    lake.marquez.store([lake.runEvent(orders, totals)]);

    notes = await deploy('install');

    const hooks = [...(mode === 'knative' ? ['topics'] : []), 'bootstrap-hook', 'catch-up'];
    expect(controllers.jobs.map(({ name }) => name)).toEqual(hooks);
    expect(await status()).toBe('ok');
    firstTokens = await tokens();
    expect(Object.keys(firstTokens)).toEqual(['LAKELINE_TOKEN', 'OPENMETADATA_TOKEN', 'OPENMETADATA_TOKEN_LINEAGE']);
    await eventually(async () => expect(await lake.catalog.person.upstream(totals.fqn)).toEqual([orders.fqn]));
    await eventually(async () => expect((await lake.catalog.person.latestProfile(totals.fqn)).rowCount).toBe(3));
  });

  test('prints the settings for MinIO and Spark', () => {
    const url = `http://lakeline-gateway.${mode}.svc.cluster.local`;
    expect(notes).toContain(`MINIO_NOTIFY_WEBHOOK_ENDPOINT_LAKELINE=${url}/s3\n`);
    expect(notes).toContain('MINIO_NOTIFY_WEBHOOK_QUEUE_DIR_LAKELINE=');
    expect(notes).toMatch(/mc event add ALIAS\/artifacts .* --prefix 'dbt\/shop'/);
    expect(notes).toContain(`spark.openlineage.transport.url=${url}\n`);
    expect(notes).toContain('spark.openlineage.facets.spark_unknown.disabled=true');
    expect(notes).toContain('spark.openlineage.facets.spark.logicalPlan.disabled=true');
    expect(notes).not.toContain(atob(firstTokens.LAKELINE_TOKEN));
  });

  test("takes the gateway's token everywhere, and the producers' for lineage alone", async () => {
    const { LAKELINE_TOKEN, OPENMETADATA_TOKEN_LINEAGE } = firstTokens;
    const [input, output] = [await lake.addTable(), await lake.addTable()];
    expect(await post('/s3', OPENMETADATA_TOKEN_LINEAGE, commitNotification(input.location))).toBe(401);
    for (const { location } of [input, output]) {
      expect(await post('/s3', LAKELINE_TOKEN, commitNotification(location))).toBe(202);
    }
    expect(await post('/api/v1/lineage', OPENMETADATA_TOKEN_LINEAGE, lake.runEvent(input, output))).toBeLessThan(300);
    await eventually(async () => expect(await lake.catalog.person.upstream(output.fqn)).toEqual([input.fqn]));
  });

  test("runs bootstrap for an event, in the pod that has the admin's login", async () => {
    const release = { name: 'another-release' };
    const event = { specversion: '1.0', id: '1', source: '/test', type: BOOTSTRAP_REQUESTED, data: { release } };

    expect(await post('/', firstTokens.LAKELINE_TOKEN, event, 'application/cloudevents+json')).toBe(202);

    await eventually(async () => {
      const { data } = await namespace.get('configmaps', 'lakeline-bootstrap-status');
      expect([data.status, JSON.parse(data['summary.json'])]).toMatchObject(['ok', { release, writes: 0 }]);
    });
  });

  test.each([
    ['bootstrap', 'PATCH', 'secrets', 'lakeline-tokens', 200],
    ['bootstrap', 'PATCH', 'secrets', 'ledger', 403],
    ['bootstrap', 'GET', 'secrets', 'lakeline-gateway', 403],
    ['bootstrap', 'PATCH', 'configmaps', 'lakeline-config', 403],
    ['functions', 'GET', 'secrets', 'lakeline-tokens', 403],
  ])('answers the account %s, for %s of %s %s, with %i', async (account, method, collection, name, expected) => {
    expect(await namespace.statusAs(`lakeline-${account}`, method, collection, name)).toBe(expected);
  });

  test('fails an upgrade with a wrong password after one try, and replaces no other pod for it', async () => {
    await namespace.create('secrets', secretOf('wrong', { username: 'admin', password: 'wrong' }));
    lake.catalog.proxy.clear();
    controllers.rollouts.length = 0;

    await expect(deploy('upgrade', { openmetadata: { admin: { secret: 'wrong' } } })).rejects.toThrow('bootstrap-hook');

    expect(lake.catalog.proxy.calls.filter(({ path }) => path.endsWith('/users/login'))).toHaveLength(1);
    expect(await status()).toBe('failed');
    expect(controllers.rollouts).toEqual(mode === 'plain' ? ['bootstrap'] : []);
  });

  test('applies changed values in an upgrade, replaces the pods, and keeps every token', async () => {
    const collection = mode === 'plain' ? 'deployments' : 'serving/services';
    const generations = async () => (await namespace.list(collection)).map(({ metadata }) => metadata.generation);
    const before = await generations();

    await deploy('upgrade', { bootstrap: { hive: { hostPort: 'kyuubi:10009' } } });

    const hive = await lake.catalog.person.get('/services/databaseServices/name/hive');
    expect(hive.connection.config.hostPort).toBe('kyuubi:10009');
    expect(await status()).toBe('ok');
    expect(await generations()).toEqual(before.map((generation) => generation + 1));
    expect(await tokens()).toEqual(firstTokens);
  });

  test('leaves its tokens, its status and its topics after an uninstall', async () => {
    await helmHere('uninstall', RELEASE, '--wait');

    const lists = await Promise.all([...COLLECTIONS, ...KNATIVE_COLLECTIONS, 'jobs'].map((one) => namespace.list(one)));
    const left = lists.flat().map(({ kind, metadata }) => `${kind} ${metadata.name}`);
    expect(left.filter((name) => name.includes(RELEASE))).toEqual([
      'Secret lakeline-gateway',
      'Secret lakeline-tokens',
      'ConfigMap lakeline-bootstrap-status',
    ]);
    const retention = await retentionByTopic(lake.topicPrefix);
    expect(retention).toHaveProperty([`${lake.topicPrefix}.${mode === 'plain' ? 'delta' : 'events'}`]);
    expect(new Set(Object.values(retention))).toEqual(new Set(['604800000']));
  });

  test("finds the gateway's token again in a new install", async () => {
    await helmHere('install', RELEASE, CHART, '--no-hooks', ...valuesArgs(lake.values, { mode }));
    expect(await tokens()).toEqual(firstTokens);
  });
});
