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
  expect(dropped.filter(({ statuses }) => statuses.at(-1) !== 400)).toEqual([]);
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

async function produce(...values: string[]): Promise<void> {
  const producer = await openProducer();
  await producer.send({ topic: rawTopic, messages: values.map((value) => ({ key: 'one', value })) });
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
  expect(lake.marquez.events()).toContainEqual(event);
});

test('raw records from MinIO and OpenLineage go through the inbox to their functions', async () => {
  const [input, output] = [await lake.addTable(), await lake.addTable()];
  const records = [
    commitNotification(input.location),
    commitNotification(output.location),
    lake.runEvent(input, output),
  ];

  await produce(...records.map((record) => JSON.stringify(record)));

  await linked(input, output);
  await eventually(() => expect(deliveriesBy('delta').map(({ fate }) => fate)).toEqual(['delivered', 'delivered']));
  expect(deliveriesBy('sources').map(({ statuses }) => statuses)).toEqual([[202], [202], [202]]);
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
  expect(await parked()).toMatchObject([{ functionName: 'delta', about: location, invalid: false }]);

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

test('a record that is no JSON is listed, and holds up no other', async () => {
  const { location, fqn } = await lake.addTable();

  await produce('no JSON', JSON.stringify(commitNotification(location)));

  await appears(fqn);
  // The 400 says that it is in the ledger. Fed back, it is refused once more and goes no further.
  expect(await settled('undelivered')).toMatchObject({ statuses: [400], fate: 'dropped' });
  expect(await parked()).toMatchObject([{ invalid: true }]);
});
