import { expect, it } from 'vitest';
import { eventually } from '../../support/lakeline.ts';
import { FIELDS, type NessieLake, ownNessieLake } from '../../support/nessie-lake.ts';
import { tableMetadata, tablePointer } from '../../support/nessie-metadata.ts';

const ORDERS = ['sales', 'orders'];
const REFUNDS = ['sales', 'refunds'];

const isLive = async (lake: NessieLake, key: string[], database?: string) =>
  (await lake.table(key, database).entity())?.deleted === false;

it('lists each unreadable table, applies the rest, and tries again with no new commit', async () => {
  const lake = await ownNessieLake();
  lake.configure({ buckets: [lake.base.bucket], nessie: { everySeconds: 0.1 } });
  const late = `${lake.base.root}/late.metadata.json`;
  const locations = { late, elsewhere: 's3://other/t.metadata.json', local: `file://${lake.base.folder('t.json')}` };
  lake.store('s3://other/t.metadata.json', tableMetadata('s3://other', { fields: FIELDS }));
  lake.nessie.commit(
    Object.entries(locations).map(([name, file]) => ({ key: ['sales', name], content: tablePointer(name, file) })),
  );
  lake.create(['sales', 'future'], { extra: { 'format-version': 4 } });
  lake.create(ORDERS);

  const result = await lake.base.run(['nessie', '--json']);

  expect(result.code).toBe(1);
  expect(
    result
      .json()
      .problems.map(({ message }: { message: string }) => message)
      .sort(),
  ).toEqual([
    expect.stringMatching(/^sales.elsewhere on main .* not among those that the config file lists/),
    expect.stringMatching(/^sales.future on main .* format 4 is not supported/),
    expect.stringMatching(/^sales.late on main .* does not exist/),
    expect.stringMatching(/^sales.local on main .* not at an s3:\/\/ location/),
  ]);
  expect(await isLive(lake, ORDERS)).toBe(true);
  expect(lake.base.s3.reads.filter((read) => read.startsWith('other/'))).toEqual([]);

  lake.store(late, tableMetadata(`${lake.base.root}/late`, { fields: FIELDS }));
  lake.drop(['sales', 'local']);
  await lake.base.server();
  await eventually(async () => expect(await isLive(lake, ['sales', 'late'])).toBe(true));
  await eventually(async () => expect(await lake.base.problemsAbout('could not be read')).toHaveLength(2));
});

it('retires nothing for a wrong URL, a page that is not Nessie, or what access rules hide', async () => {
  const lake = await ownNessieLake({ nessie: { refs: ['dev'] } });
  lake.create(ORDERS);
  lake.nessie.refs.set('dev', lake.create(REFUNDS));
  await lake.sync();
  const server = await lake.base.server();

  const wrong = await lake.base.run(['nessie', '--full'], { NESSIE_URL: `${lake.nessie.url}/nowhere` });
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringContaining('answered 404. Check NESSIE_URL') });
  for (const answer of [[404], [200, {}]] as [number, object?][]) {
    lake.nessie.intercept = ({ url }) => (url?.includes('/entries') ? answer : undefined);
    expect((await server.post('/functions/nessie', { full: true })).status).toBe(500);
  }
  lake.nessie.intercept = undefined;
  for (const name of ['dev', 'sales.refunds', 'history']) lake.nessie.forbidden.add(name);
  lake.alter(ORDERS, { rows: 5 });
  await lake.sync();

  expect([await isLive(lake, REFUNDS), await isLive(lake, ORDERS, 'dev')]).toEqual([true, true]);
  expect((await lake.person.latestProfile(lake.table(ORDERS).fqn)).rowCount).toBe(5);
  expect(await lake.base.problemsAbout('hide sales.refunds on main')).toHaveLength(1);
  expect(await lake.base.problemsAbout('hide the ref dev')).toHaveLength(1);
  lake.nessie.forbidden.clear();
  await lake.sync({ full: true });
  expect(await lake.base.problemsAbout('access rules')).toEqual([]);
});

it('takes back what a broken-off pass applied, when the ref has since returned to the last hash', async () => {
  const lake = await ownNessieLake();
  const start = lake.create(ORDERS);
  await lake.sync();
  lake.nessie.longestPage = 1;
  lake.create(['sales', 'a']);
  lake.create(['sales', 'b']);
  lake.nessie.intercept = ({ url = '' }) => (/(diff|entries).*page-token/.test(url) ? [503] : undefined);
  expect((await (await lake.base.server()).post('/functions/nessie', {})).status).toBe(500);
  expect(await isLive(lake, ['sales', 'a'])).toBe(true);
  lake.nessie.intercept = undefined;
  lake.nessie.refs.set('main', start);

  await lake.sync();

  expect([await isLive(lake, ['sales', 'a']), await isLive(lake, ORDERS)]).toEqual([false, true]);
});

it('finishes a swap that an outage of the catalog interrupted', async () => {
  const lake = await ownNessieLake();
  const { proxy } = lake.base.catalog;
  for (const key of [ORDERS, REFUNDS]) lake.create(key);
  await lake.sync();
  for (const key of [ORDERS, REFUNDS]) await lake.table(key).curate('id', { description: key[1] });
  lake.swap(ORDERS, REFUNDS);
  let patches = 0;
  proxy.intercept(({ method }) => ((method === 'PATCH' ? ++patches : patches) > 1 ? 503 : undefined));
  expect((await (await lake.base.server()).post('/functions/nessie', {})).status).toBe(503);
  proxy.intercept();

  await lake.sync();

  const curations = [await lake.table(ORDERS).curation('id'), await lake.table(REFUNDS).curation('id')];
  expect(curations.map(({ description }) => description)).toEqual(['refunds', 'orders']);
});

it('goes on past a table that the catalog refuses, and leaves it to reconcile', async () => {
  const lake = await ownNessieLake();
  const { proxy } = lake.base.catalog;
  await lake.sync();
  for (const key of [ORDERS, REFUNDS]) lake.create(key);
  proxy.intercept(({ method, body }) => (method !== 'GET' && body.includes('"name":"orders"') ? 400 : undefined));

  expect((await lake.poll()).failures).toMatchObject([{ subject: 'sales.orders on main' }]);

  expect(await isLive(lake, REFUNDS)).toBe(true);
  proxy.intercept();
  await (await lake.base.server()).post('/functions/reconcile', {});
  expect(await isLive(lake, ORDERS)).toBe(true);
});

it('exits with 2 without NESSIE_URL', async () => {
  const lake = await ownNessieLake();
  const result = await lake.base.run(['nessie'], { NESSIE_URL: undefined });
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Set NESSIE_URL') });
});
