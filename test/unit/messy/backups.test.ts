import { cpSync, rmSync } from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { openStorage } from '../../../shared/storage/storage.ts';
import { commitName, DeltaLog, field } from '../../support/delta-log.ts';
import { NessieLake } from '../../support/nessie-lake.ts';
import { field as icebergField } from '../../support/nessie-metadata.ts';
import { columnLineage, edgesInto, hiveTable, lifecycle, Run, runsOf, withFacets } from '../../support/openlineage.ts';
import { fqnOf, type MessyWorld, messyWorld } from './world.ts';

const mapped = (ids: Record<string, number>) => ({
  fields: Object.entries(ids).map(([name, id]) => field(name, 'string', { id })),
});
const [EMAIL, NOTE] = ['An address PII.Sensitive', 'A note PII.NonSensitive'];

async function curatedOrders() {
  const world = messyWorld();
  const log = new DeltaLog(world.folder('sales.db/orders'), mapped({ id: 1, email: 2, note: 3 }));
  await world.sync();
  await world.curate('sales.orders', 'email', 'An address');
  await world.curate('sales.orders', 'note', 'A note', 'PII.NonSensitive');
  const [orders, mails] = [hiveTable('sales.orders', []), hiveTable('mart.mails', ['to'])];
  await world.send(
    new Run('mails').succeeds(0, {
      inputs: [orders],
      outputs: [withFacets(mails, columnLineage([orders, 'email', 'to']))],
    }),
  );
  const mappings = async () =>
    Object.values(await edgesInto((path) => world.person.get(path), 'table', fqnOf('mart.mails'))).flatMap(
      (edge) => edge.mappings,
    );
  return { ...world, log, mappings };
}

const CHANGES: [string, Record<string, number>[], Record<string, string>, string[]][] = [
  ['a rename', [{ id: 1, contact: 2, note: 3 }], { contact: EMAIL, note: NOTE }, ['contact > to']],
  ['a swap', [{ id: 1, note: 2, email: 3 }], { note: EMAIL, email: NOTE }, ['note > to']],
  [
    'two renames',
    [
      { id: 1, a: 2, note: 3 },
      { id: 1, b: 2, a: 3 },
    ],
    { b: EMAIL, a: NOTE },
    ['b > to'],
  ],
  [
    'a name given to a new column',
    [
      { id: 1, old: 2, note: 3 },
      { id: 1, old: 2, note: 3, email: 4 },
    ],
    { old: EMAIL, note: NOTE, email: '' },
    ['old > to'],
  ],
  [
    'a column dropped and added again',
    [
      { id: 1, note: 3 },
      { id: 1, note: 3, email: 4 },
    ],
    { note: NOTE, email: '' },
    [],
  ],
];

describe.each(CHANGES)('a backup from before %s', (_, steps, expected, mappings) => {
  async function changed(backUp: (world: MessyWorld) => () => void) {
    const world = await curatedOrders();
    const restore = backUp(world);
    for (const ids of steps) {
      world.log.alter(mapped(ids));
      await world.sync();
    }
    restore();
    return world;
  }

  async function expectRight(world: Awaited<ReturnType<typeof changed>>, flags: object, id = ''): Promise<void> {
    await world.heal(flags);
    expect(await world.curation('sales.orders')).toEqual({ '': '', id, ...expected });
    expect(await world.mappings()).toEqual(mappings);
    world.writes.length = 0;
    await world.heal(flags);
    expect(world.writes).toEqual([]);
  }

  it.each(['at once', 'after an edit', 'after a sync'])('of the catalog is mended by reassert, %s', async (when) => {
    const world = await changed(({ sandbox }) => sandbox.backUp());
    if (when === 'after an edit') await world.curate('sales.orders', 'id', 'The key', 'PII.None');
    if (when === 'after a sync') await world.sync();
    await expectRight(world, { reassert: true }, when === 'after an edit' ? 'The key PII.None' : '');
  });

  it.each(['at once', 'after its old claims are applied'])('of the ledger does no harm, %s', async (when) => {
    const world = await changed(({ backUpLedger }) => backUpLedger());
    if (when !== 'at once') {
      // Without `local`, no log is read.
      await world.command('reconcile', { all: true });
      expect(await world.curation('sales.orders')).toEqual({ '': '', id: '', ...expected });
    }
    await expectRight(world, {});
  });
});

it('follows a swap that came after the one which a restored ledger has missed', async () => {
  const world = await curatedOrders();
  const restore = world.backUpLedger();
  world.log.alter(mapped({ id: 1, note: 2, email: 3 }));
  await world.sync();
  restore();
  world.log.alter(mapped({ email: 1, note: 2, id: 3 }));
  await world.sync();
  expect(await world.curation('sales.orders')).toEqual({ '': '', email: '', note: EMAIL, id: NOTE });
});

it('removes a custom property that was first written after the backup of a restored ledger', async () => {
  const world = await curatedOrders();
  const shown = async () => (await world.person.table(fqnOf('sales.orders'))).extension;
  const restore = world.backUpLedger();
  world.log.append();
  await world.sync();
  restore();
  await world.heal({ reassert: true });
  expect(await shown()).toHaveProperty('deltaLastDataChangeAt');
  rmSync(world.log.folder, { recursive: true });
  new DeltaLog(world.log.folder, mapped({ id: 1 }));
  await world.sync();
  expect(await shown()).toHaveProperty('deltaVersion', 0);
  expect(await shown()).not.toHaveProperty('deltaLastDataChangeAt');
});

it.each([true, false])("does so on a connector's table that the backup lacks (read again: %s)", async (isRead) => {
  const world = messyWorld();
  await world.person.createTable(['hive', 'default', 'sales', 'orders'], [{ name: 'id', dataType: 'BIGINT' }]);
  const shown = async () => (await world.person.table(fqnOf('sales.orders'))).extension;
  const restore = world.backUpLedger();
  const log = new DeltaLog(world.folder('sales.db/orders'), mapped({ id: 1 }));
  log.append();
  await world.sync();
  restore();
  if (isRead) await world.sync();
  expect(await shown()).toHaveProperty('deltaLastDataChangeAt');
  rmSync(log.folder, { recursive: true });
  new DeltaLog(log.folder, mapped({ id: 1 }));
  for (const _ of ['removed', 'still removed']) {
    await world.sync();
    expect(await shown()).toHaveProperty('deltaVersion', 0);
    expect(await shown()).not.toHaveProperty('deltaLastDataChangeAt');
  }
});

it('does not take a cleared custom property for a restore', async () => {
  const world = await curatedOrders();
  world.log.alter(mapped({ id: 1, note: 2, email: 3 }));
  await world.sync();
  const { id } = await world.person.table(fqnOf('sales.orders'));
  await world.person.patch(`/tables/${id}`, [{ op: 'remove', path: '/extension/lakelineColumnIds' }]);
  await world.sync();
  expect(await world.curation('sales.orders')).toMatchObject({ note: EMAIL, email: NOTE });
  expect((await world.person.table(fqnOf('sales.orders'))).extension.lakelineColumnIds).toContain('col-2');
});

it('puts curation back in a catalog from between a drop and its RESTORE', async () => {
  const world = await curatedOrders();
  world.log.alter(mapped({ id: 1, note: 3 }));
  await world.sync();
  const restore = world.sandbox.backUp();
  world.log.alter(mapped({ id: 1, email: 2, note: 3 }));
  await world.sync();
  restore();
  await world.heal({ reassert: true });
  expect([await world.curation('sales.orders'), await world.mappings()]).toEqual([
    { '': '', id: '', email: EMAIL, note: NOTE },
    ['email > to'],
  ]);
});

it('believes a log that has gone back once it has held still, or has a new commit', async () => {
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  for (const then of ['holds still', 'commits']) {
    const { log, sync, curation, problems } = await curatedOrders();
    log.append().alter(mapped({ id: 1, email: 2, note: 3, more: 4 }));
    await sync();
    for (const version of [2, 1]) rmSync(log.logFile(commitName(version)));
    await sync();
    expect(await curation('sales.orders')).toHaveProperty('more');

    if (then === 'commits') Object.assign(log, { version: 0 }).append();
    else vi.setSystemTime(Date.now() + 16 * 60_000);
    await sync();
    expect([await curation('sales.orders'), await problems()]).toEqual([
      { '': '', id: '', email: EMAIL, note: NOTE },
      [],
    ]);
  }
});

it('keeps a column that a run added after the ledger was backed up, until a newer run drops it', async () => {
  const world = messyWorld();
  const run = (minute: number, ...columns: string[]) =>
    world.send(
      new Run('etl').succeeds(minute, { outputs: [withFacets(hiveTable('mart.t', columns), lifecycle('OVERWRITE'))] }),
    );
  await run(0, 'id');
  const restore = world.backUpLedger();
  await run(10, 'id', 'email');
  await world.curate('mart.t', 'email', 'An address');

  restore();
  await world.heal();
  expect(await world.curation('mart.t')).toEqual({ '': '', id: '', email: EMAIL });
  await run(20, 'id');
  expect(await world.curation('mart.t')).toEqual({ '': '', id: '' });
});

it.each(['another table', 'a copy for a while'])(
  'makes a move again in a restored catalog, though the old folder has had %s',
  async (what) => {
    const world = await curatedOrders();
    const [old, next] = [world.folder('sales.db/orders'), world.folder('sales.db/purchases')];
    const restore = world.sandbox.backUp();
    world.log.moveTo(next);
    await world.sync();
    if (what === 'another table') new DeltaLog(old, mapped({ id: 1, total: 2 }));
    else cpSync(next, old, { recursive: true });
    await world.sync();
    if (what !== 'another table') rmSync(old, { recursive: true });
    await world.sync();
    restore();
    await world.heal({ reassert: true });
    expect(await world.curation('sales.purchases')).toEqual({ '': '', id: '', email: EMAIL, note: NOTE });
  },
);

describe.each(['catalog', 'ledger'])('a %s from before a table', (which) => {
  const backUp = (world: MessyWorld) => (which === 'catalog' ? world.sandbox.backUp() : world.backUpLedger());
  const flags = { reassert: which === 'catalog' };

  it('moved, and had a column renamed', async () => {
    const world = await curatedOrders();
    const restore = backUp(world);
    world.log.moveTo(world.folder('sales.db/purchases'));
    await world.sync();
    world.log.alter(mapped({ id: 1, note: 2, email: 3 }));
    await world.sync();
    restore();
    await world.heal(flags);
    expect([await world.curation('sales.orders'), await world.curation('sales.purchases')]).toEqual([
      undefined,
      { '': '', id: '', note: EMAIL, email: NOTE },
    ]);
    expect(await world.mappings()).toEqual(['note > to']);
  });

  it('was renamed by a run', async () => {
    const world = messyWorld();
    await world.send(new Run('etl').succeeds(0, { outputs: [hiveTable('db.a', ['email'])] }));
    await world.curate('db.a', 'email', 'An address');
    const restore = backUp(world);
    await world.send(
      new Run('etl').succeeds(10, {
        outputs: [withFacets(hiveTable('db.b', ['email']), lifecycle('RENAME', hiveTable('db.a')))],
      }),
    );
    restore();
    await world.heal(flags);
    expect([await world.curation('db.a'), await world.curation('db.b')]).toEqual([undefined, { '': '', email: EMAIL }]);
    expect(await runsOf((path) => world.person.get(path), 'openlineage.jobs-etl')).toHaveLength(2);
  });

  it.each(['at once', 'after an edit'])('swapped names with another on Nessie, mended %s', async (when) => {
    const lake = await NessieLake.open();
    onTestFinished(() => lake.close());
    const { env } = lake.base.s3;
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    onTestFinished(() => void vi.unstubAllEnvs());
    const world = messyWorld(
      undefined,
      { NESSIE_URL: lake.nessie.url },
      { storage: openStorage({ endpoint: env.AWS_ENDPOINT_URL, region: 'us-east-1' }) },
    );
    const [a, b] = ['a', 'b'].map((name) => `iceberg-nessie.default.db.${name}`);
    for (const name of ['a', 'b'])
      lake.create(['db', name], { fields: [icebergField(1, 'id'), icebergField(2, 'text')] });
    await world.command('nessie');
    await world.curate(a, 'text', 'An address');
    await world.curate(b, 'text', 'A note', 'PII.NonSensitive');
    const restore = backUp(world);
    lake.swap(['db', 'a'], ['db', 'b']);
    await world.command('nessie');

    restore();
    if (when !== 'at once') await world.curate(a, 'id', 'The key', 'PII.None');
    await world.heal(flags);

    expect([(await world.curation(a))?.text, (await world.curation(b))?.text]).toEqual([NOTE, EMAIL]);
    world.writes.length = 0;
    await world.heal(flags);
    expect(world.writes).toEqual([]);
  });
});
