import { expect, it } from 'vitest';
import { namesOf } from '../../support/lake-table.ts';
import { eventually, startServer, tempLedger } from '../../support/lakeline.ts';
import { fixtureBytes } from '../../support/nessie-fixtures.ts';
import { FIELDS, ownNessieLake } from '../../support/nessie-lake.ts';
import { field } from '../../support/nessie-metadata.ts';

const ORDERS = ['sales', 'orders'];
const REFUNDS = ['sales', 'refunds'];
const EVENTS = fixtureBytes('events.jsonl').toString().trim().split('\n');

it('reads one file and names its commit after an append, and makes one request when idle', async () => {
  const lake = await ownNessieLake();
  const { s3, catalog } = lake.base;
  for (const key of [ORDERS, REFUNDS]) lake.create(key);
  await lake.sync();
  s3.reads.length = 0;
  const hash = lake.alter(ORDERS, { rows: 7 }, 'main', { authors: ['Ann <ann@example.com>'], message: 'Load March' });

  await lake.sync();

  expect(s3.reads).toHaveLength(1);
  expect((await lake.table(ORDERS).entity()).extension).toMatchObject({
    nessieRef: 'main',
    nessieCommit: hash,
    nessieCommitAuthor: 'Ann <ann@example.com>',
    nessieCommitMessage: 'Load March',
    icebergSnapshotId: '9000000000000000008',
  });
  await lake.base.stopServer();
  lake.nessie.requests.length = 0;
  catalog.proxy.clear();
  expect((await lake.base.run(['nessie'])).stdout).toBe('1 ref on Nessie: nothing to write\n');
  expect([lake.nessie.requests, catalog.proxy.calls, s3.reads.length]).toEqual([['/api/v2/trees'], [], 1]);
});

it("polls on Nessie's events, on CloudEvents and on its timer", async () => {
  const lake = await ownNessieLake();
  const server = await lake.base.server();
  const envelope = (type: string) => ({ 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': 'test', 'ce-type': type });
  const hints: [string, unknown, Record<string, string>?][] = [
    ['/nessie', EVENTS[0]],
    ['/nessie', `[${EVENTS.join(',')}]`],
    ['/', EVENTS.find((line) => line.includes('"MERGE"')), envelope('dev.knative.kafka.event')],
    ['/', {}, envelope('io.lakeline.nessie.ref.changed')],
  ];
  for (const [index, [path, body, headers]] of hints.entries()) {
    lake.create(['sales', `t${index}`]);
    expect((await server.post(path, body, headers)).status).toBe(202);
    expect(await lake.table(['sales', `t${index}`]).entity()).toBeDefined();
  }
  expect((await server.post('/nessie', { type: 'PING' })).status).toBe(400);

  await lake.base.stopServer();
  lake.configure({ nessie: { everySeconds: 0.1 } });
  await lake.base.server();
  for (const key of [ORDERS, REFUNDS]) {
    lake.create(key);
    await eventually(async () => expect(await lake.table(key).entity()).toBeDefined());
  }
});

it('keeps a database for each further ref, and retires its tables with the ref', async () => {
  const lake = await ownNessieLake({ nessie: { refs: ['etl/*', 'v1.0', 'default'] } });
  const base = lake.create(ORDERS);
  for (const name of ['etl/daily', 'v1.0', 'v100', 'default']) lake.nessie.refs.set(name, base);
  lake.alter(ORDERS, { fields: [...FIELDS, field(3, 'channel')] }, 'etl/daily');
  const columnsOn = async (database: string) => namesOf((await lake.table(ORDERS, database).entity())?.columns);

  await lake.sync();

  expect(await Promise.all(['default', 'etl/daily', 'v1.0', 'v100'].map(columnsOn))).toEqual([
    ['id', 'name'],
    ['id', 'name', 'channel'],
    ['id', 'name'],
    [],
  ]);
  expect(await lake.base.problemsAbout('ref default')).toMatchObject([{ cause: 'clash' }]);
  lake.nessie.merge('etl/daily', base);
  lake.nessie.refs.delete('etl/daily');
  await lake.sync();
  expect((await lake.table(ORDERS, 'etl/daily').entity()).deleted).toBe(true);
  expect(await lake.table(ORDERS).entity()).toMatchObject({ deleted: false, columns: { length: 3 } });
  lake.nessie.requests.length = 0;
  await lake.sync();
  expect(lake.nessie.requests).toEqual(['/api/v2/trees']);
});

it('finds renames and drops when Nessie no longer knows the last hash', async () => {
  const lake = await ownNessieLake();
  for (const key of [ORDERS, REFUNDS, ['sales', 'still']]) lake.create(key);
  const start = lake.nessie.head();
  const forgotten = lake.nessie.commit([]);
  await lake.sync();
  await lake.table(ORDERS).curate('id', { description: 'By a person' });
  lake.nessie.refs.set('main', start);
  lake.rename(ORDERS, ['sales', 'sold']);
  lake.drop(REFUNDS);
  lake.nessie.commits.delete(forgotten);
  lake.base.s3.reads.length = 0;

  await lake.sync();

  expect((await lake.table(['sales', 'sold']).curation('id')).description).toBe('By a person');
  expect((await lake.table(REFUNDS).entity()).deleted).toBe(true);
  expect(lake.base.s3.reads).toHaveLength(1);
});

it('writes nothing in a dry run, nor again after the ledger is lost', async () => {
  const lake = await ownNessieLake();
  lake.create(ORDERS, { rows: 3, comment: 'One row per order' });
  const run = async (args: string[], env = {}) => (await lake.base.run(['nessie', '--json', ...args], env)).json();

  expect((await run(['--dry-run'])).changes).toContainEqual(expect.objectContaining({ name: lake.table(ORDERS).fqn }));
  expect(lake.base.catalog.proxy.writes()).toEqual([]);
  await run([]);
  expect(await lake.table(ORDERS).entity()).toMatchObject({ description: 'One row per order' });
  expect((await run([], { LAKELINE_LEDGER: tempLedger() })).changes).toEqual([]);
});

it('never lets a worker that was slow to hear of a head undo a newer one', async () => {
  const lake = await ownNessieLake();
  lake.create(ORDERS, { rows: 1 });
  await lake.sync();
  const slow = await startServer({ ...lake.base.env });
  const hash = lake.alter(ORDERS, { rows: 2 });
  lake.nessie.intercept = async ({ url }) => {
    if (url !== '/api/v2/trees') return undefined;
    lake.nessie.intercept = undefined;
    lake.alter(ORDERS, { rows: 3 });
    await lake.sync();
    return [200, { references: [{ name: 'main', hash }] }];
  };
  await slow.post('/functions/nessie', {});
  expect((await lake.person.latestProfile(lake.table(ORDERS).fqn)).rowCount).toBe(3);

  lake.create(REFUNDS);
  await lake.sync();
  await lake.table(ORDERS).curate('', { description: 'Orders' });
  lake.swap(ORDERS, REFUNDS);
  await Promise.all([lake.sync(), slow.post('/functions/nessie', {}), lake.sync(), slow.post('/functions/nessie', {})]);
  await slow.stop();

  const texts = [await lake.table(ORDERS).curation(), await lake.table(REFUNDS).curation()];
  expect(texts.map(({ description }) => description)).toEqual([undefined, 'Orders']);
});
