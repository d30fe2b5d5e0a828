import type { Message } from 'kafkajs';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { eventually } from '../../support/lakeline.ts';
import { commitNotification } from '../../support/minio-notification.ts';
import { render } from '../chart/helm.ts';
import { type Lakehouse, openLakehouse } from '../chart/lakehouse.ts';
import { named, secretOf } from '../chart/objects.ts';
import { Pod } from '../chart/pod.ts';
import { type DataPlane, type Delivery, startDataPlane } from './data-plane.ts';
import { openProducer } from './kafka.ts';

const RETRIES = 4;

let lake: Lakehouse;
let knative: DataPlane;
let gatewayToken: string;
let rawTopic: string;

beforeAll(async () => {
  lake = await openLakehouse();
  rawTopic = `${lake.topicPrefix}.raw`;
  const objects = await render(lake.values, { kafka: { sourceTopics: [rawTopic] }, knative: { retries: RETRIES } });
  const stored = [
    ...objects,
    ...lake.secrets,
    secretOf('lakeline-tokens', { OPENMETADATA_TOKEN: lake.catalog.botToken }),
  ];
  const find = async (kind: string, name: string) =>
    stored.find((object) => object.kind === kind && object.metadata.name === name);
  gatewayToken = atob(named(objects, 'Secret', 'gateway').data.LAKELINE_TOKEN);

  const hook = new Pod(named(objects, 'Job', 'topics').spec.template.spec, {
    find,
    urlOf: (name) => knative.urlOf(name),
  });
  if (!(await hook.complete())) throw new Error(hook.log);
  knative = await startDataPlane(objects, { find });
});

afterEach(async ({ task }) => {
  lake.catalog.proxy.up();
  knative.unreachable.clear();
  if (task.result?.state === 'fail') console.error(knative.logs());
  await eventually(() => expect(knative.deliveries.filter(({ fate }) => !fate)).toEqual([]));
  const dropped = knative.deliveries.splice(0).filter(({ fate }) => fate === 'dropped');
  expect(dropped).toEqual([]);
});

afterAll(async () => {
  await knative?.stop();
  await lake?.close();
});

function askGateway(path: string, body?: object, token = gatewayToken): Promise<Response> {
  return fetch(knative.urlOf('lakeline-gateway') + path, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
}

async function commit(): Promise<{ location: string; fqn: string }> {
  const table = await lake.addTable();
  expect((await askGateway('/s3', commitNotification(table.location))).status).toBe(202);
  return table;
}

async function produce(...messages: Message[]): Promise<void> {
  const producer = await openProducer();
  await producer.send({ topic: rawTopic, messages: messages.map((message) => ({ partition: 0, ...message })) });
  await producer.disconnect();
}

const deliveriesBy = (name: string) => knative.deliveries.filter(({ by }) => by === name);
const parked = async (): Promise<Json> => (await askGateway('/dead-letters')).json();
const appears = (fqn: string) => eventually(async () => expect(await lake.catalog.person.table(fqn)).toBeDefined());
const linked = (input: { fqn: string }, output: { fqn: string }) =>
  eventually(async () => expect(await lake.catalog.person.upstream(output.fqn)).toEqual([input.fqn]));

/** The first delivery by this Trigger or source, once it is over. */
function settled(name: string): Promise<Delivery> {
  return eventually(() => {
    const [delivery] = deliveriesBy(name);
    if (!delivery?.fate) throw new Error(`${name} has finished no delivery`);
    return delivery;
  });
}

test('a commit goes from the gateway through the Broker to the delta Service', async () => {
  const { location, fqn } = await commit();

  expect(await settled('delta')).toMatchObject({
    event: { attributes: { partitionkey: location } },
    statuses: [204],
    fate: 'delivered',
  });
  expect((await lake.catalog.person.latestProfile(fqn)).rowCount).toBe(3);
});

test('the gateway refuses a wrong token, and a commit that the Broker cannot take', async () => {
  const notification = commitNotification((await lake.addTable()).location);
  expect((await askGateway('/s3', notification, 'wrong')).status).toBe(401);
  knative.unreachable.add('kafka-broker-ingress');
  expect((await askGateway('/s3', notification)).status).toBe(503);
});

test('a run event reaches both the lineage and the marquez Service', async () => {
  const [input, output] = [await commit(), await commit()];
  const event = lake.runEvent(input, output);

  expect((await askGateway('/api/v1/lineage', event)).ok).toBe(true);

  await linked(input, output);
  expect(await settled('lineage')).toMatchObject({ statuses: [204] });
  expect(await settled('marquez')).toMatchObject({ statuses: [204] });
  expect(lake.marquez.events()).toEqual([event]);
});

test("a run event past the Broker's limit is applied all the same", async () => {
  const [input, output] = [await commit(), await commit()];
  const event = lake.runEvent(input, output);
  const fields = Array.from({ length: 3000 }, (_, index) => ({ name: `c${index}`, description: 'x'.repeat(400) }));
  event.inputs[0].facets = { schema: { fields } };

  expect((await askGateway('/api/v1/lineage', event)).ok).toBe(true);

  await linked(input, output);
  await eventually(() => expect(lake.marquez.events()).toContainEqual(event));
});

test('raw records from MinIO and OpenLineage go through the inbox to their functions', async () => {
  const [input, output] = [await lake.addTable(), await lake.addTable()];
  const records = [
    commitNotification(input.location),
    commitNotification(output.location),
    lake.runEvent(input, output),
  ];

  await produce(...records.map((record) => ({ value: JSON.stringify(record) })));

  await linked(input, output);
  await eventually(() => expect(deliveriesBy('delta').map(({ fate }) => fate)).toEqual(['delivered', 'delivered']));
});

test("the sweep's ping finds a table whose notification was missed", async () => {
  const { fqn } = await lake.addTable();

  expect(await knative.ping('sweep-0')).toBe(202);

  await appears(fqn);
  expect(await settled('sweep')).toMatchObject({ statuses: [204] });
});

test('a short outage is outlasted by retries', async () => {
  lake.catalog.proxy.down();
  const { fqn } = await commit();
  await eventually(() => expect(deliveriesBy('delta')[0]?.statuses).toContain(503));
  lake.catalog.proxy.up();

  await appears(fqn);
  expect(await settled('delta')).toMatchObject({ fate: 'delivered' });
  expect(await parked()).toEqual([]);
});

test('in a long outage an event is dead-lettered, fed back and parked, and is applied afterwards', async () => {
  lake.catalog.proxy.down();
  const { location, fqn } = await commit();

  expect(await settled('delta')).toMatchObject({ statuses: Array(RETRIES + 1).fill(503), fate: 'dead-lettered' });
  expect(await settled('undelivered')).toMatchObject({
    event: { attributes: { knativeerrorcode: '503' } },
    fate: 'delivered',
  });
  await knative.ping('reconcile');
  expect(await parked()).toMatchObject([
    { functionName: 'delta', about: location, invalid: false, reason: expect.stringContaining('catalog') },
  ]);

  lake.catalog.proxy.up();
  expect(await lake.catalog.person.table(fqn)).toBeUndefined();
  expect(await knative.ping('reconcile')).toBe(204);

  expect(await lake.catalog.person.table(fqn)).toBeDefined();
  expect(await parked()).toEqual([]);
  expect(deliveriesBy('delta')).toHaveLength(1);
});

test('a dead letter with no status waits for the inbox, and is parked too', async () => {
  knative.unreachable.add('lakeline-delta').add('lakeline-inbox');
  const { location, fqn } = await commit();
  await eventually(() => expect(deliveriesBy('undelivered')[0]?.statuses.length).toBeGreaterThan(RETRIES + 1));
  knative.unreachable.delete('lakeline-inbox');

  expect((await settled('undelivered')).event.attributes).not.toHaveProperty('knativeerrorcode');
  expect(await parked()).toMatchObject([{ about: location }]);
  expect(await knative.ping('reconcile')).toBe(204);
  expect(await lake.catalog.person.table(fqn)).toBeDefined();
});

test('odd records are applied or listed, and hold up no other', async () => {
  const tables = await Promise.all(Array.from({ length: 4 }, () => lake.addTable()));
  const [first, second, third, last] = tables.map(({ location }) => JSON.stringify(commitNotification(location)));
  const asEvent = {
    ce_specversion: '1.0',
    ce_id: '1',
    ce_type: 's3',
    ce_source: 'my job',
    'content-type': 'application/json',
  };

  await produce(
    { value: 'no JSON' },
    { value: JSON.stringify({ foreign: 'x'.repeat(1_200_000) }) },
    { value: first as string, key: 'a\u0001b', headers: { note: 'a\nb' } },
    { value: second as string, headers: { note: 'x'.repeat(9000) } },
    { value: third as string, headers: asEvent },
    { value: last as string },
  );

  for (const { fqn } of tables) await appears(fqn);
  expect(await parked()).toMatchObject([{ invalid: true }, { invalid: true }]);
});
