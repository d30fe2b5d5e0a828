// A sweep reads the catalog in pages, and must still notice all that a read of each table would.
import { join } from 'node:path';
import { expect, it } from 'vitest';
import type { Call, Reply } from '../../../shared/catalog/transport.ts';
import { configSchema } from '../../../shared/config/schema.ts';
import { DeltaLog, field } from '../../support/delta-log.ts';
import { inProcess } from '../../support/in-process.ts';
import { namesOf } from '../../support/lake-table.ts';
import { hiveTable, Run } from '../../support/openlineage.ts';
import { tempFolder } from '../../support/temp.ts';

const COLUMNS = [{ name: 'id', dataType: 'BIGINT' }];
const ORDERS = 'hive.default.sales.orders';
const isList = ({ path }: Call) => path.startsWith('/tables?');

/** A lake that has been synced: `orders`, a table that only its path names, and `more` in three schemas. */
async function synced(more = 0) {
  const world = inProcess();
  const root = tempFolder();
  const orders = new DeltaLog(join(root, 'sales.db/orders'), { partitionColumns: ['name'] }).append(5);
  const clicks = new DeltaLog(join(root, 'raw/clicks'));
  for (let n = 0; n < more; n++) new DeltaLog(join(root, `db${n % 3}.db/t${n}`));
  /** Gives the calls that it made. `after` may act once a call is answered, or replace the answer. */
  const sweep = async (after?: (call: Call) => Promise<Reply | undefined>, config = {}) => {
    const calls: Call[] = [];
    const { run } = world.worker({
      config: configSchema.parse(config),
      transport: (inner) => ({
        ...inner,
        async send(call) {
          calls.push(call);
          const reply = await inner.send(call);
          return (await after?.(call)) ?? reply;
        },
      }),
    });
    expect((await run('sweep', { root: `file://${root}` }, true)).failures).toEqual([]);
    return calls;
  };
  await sweep();
  const table = await world.person.table(ORDERS);
  return { ...world, orders, clicks, sweep, table, now: () => world.person.table(ORDERS) };
}

it('makes no call for a table that has not changed', async () => {
  const { sweep } = await synced(30);

  const calls = (await sweep()).filter(({ path }) => !path.startsWith('/metadata/types/'));

  // The whole catalog for locations, and then each of the two databases.
  expect(calls.map(isList)).toEqual([true, true, true]);
});

it('creates a table again that was deleted for good, and lists one that a person deleted', async () => {
  const { sweep, person, table, now, problems } = await synced();
  await person.delete(`/tables/${table.id}?hardDelete=true&recursive=true`);
  await sweep();
  const again = await now();
  expect(again.id).not.toBe(table.id);

  await person.delete(`/tables/${again.id}?recursive=true`);
  await sweep();
  expect(await problems()).toMatchObject([{ cause: 'overruled', message: expect.stringContaining(ORDERS) }]);
});

it.each([
  ['as it is', undefined],
  ['when lists fail', { status: 500, body: '{}' }],
  ['when lists are not found', { status: 404, body: '{}' }],
])("mends a connector's overwrite, %s", async (_, failure) => {
  const { sweep, bot, table, now } = await synced();
  await bot.put('/tables', { name: 'orders', databaseSchema: 'hive.default.sales', columns: COLUMNS });

  await sweep(async (call) => (isList(call) ? failure : undefined));

  const { columns, locationPath, tablePartition } = await now();
  expect([namesOf(columns), locationPath, tablePartition]).toEqual([
    ['id', 'name'],
    table.locationPath,
    table.tablePartition,
  ]);
});

it('writes what only a change of the config asks for', async () => {
  const { sweep, now } = await synced();

  await sweep(undefined, { properties: { deltaRowCount: 'rows' } });

  expect((await now()).extension.rows).toBe(5);
});

it.each([0, 50])('takes the name of a table that now records the location, beside %i others', async (others) => {
  const { sweep, person, clicks, sandbox } = await synced();
  for (let n = 0; n < others; n++) await person.createTable(['glue', 'main', 'web', `a${n}`], COLUMNS);
  await person.createTable(['glue', 'main', 'web', 'clicks'], COLUMNS, { locationPath: `file://${clicks.folder}/` });
  sandbox.advanceClock(2000);

  await sweep();

  expect(namesOf((await person.table('glue.main.web.clicks')).columns)).toEqual(['id', 'name']);
});

it('reads a table afresh for a missed commit, and keeps what was written since it was listed', async () => {
  const { sweep, person, orders, table, now } = await synced();
  orders.alter({ fields: [field('id'), field('name', 'string'), field('more')] });

  const calls = await sweep(async ({ path }) => {
    if (path.includes('databaseSchema=hive'))
      await person.patch(`/tables/${table.id}`, [{ op: 'add', path: '/columns/0/description', value: 'Key' }]);
    return undefined;
  });

  expect((await now()).columns).toMatchObject([{ description: 'Key' }, { name: 'name' }, { name: 'more' }]);
  expect(calls.filter(({ method }) => method === 'PATCH')).toHaveLength(1);
});

it('still compares the edges into an unchanged table', async () => {
  const { sweep, person, worker, table, problems } = await synced();
  const event = new Run('etl').event('COMPLETE', 1, {
    inputs: [hiveTable('sales.raw')],
    outputs: [hiveTable('sales.orders')],
  });
  await worker().run('lineage', event);
  await sweep();
  const raw = await person.table('hive.default.sales.raw');
  await person.delete(`/lineage/table/${raw.id}/table/${table.id}`);

  await sweep();

  expect(await problems()).toMatchObject([{ message: expect.stringContaining('Somebody removed the edge') }]);
});
