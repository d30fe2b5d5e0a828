// Tables are renamed again and again, to names that they or others have had, across refused writes and restores.
import { expect, it } from 'vitest';
import { COLUMNS } from '../../support/iceberg-stand-in.ts';
import { edgesInto } from '../../support/openlineage.ts';
import { fqn, icebergWorld } from './world.ts';

async function curated() {
  const catalog = { takes: (_call): boolean => true };
  const transport = (inner) => ({
    ...inner,
    send: (call) => (call.method === 'GET' || catalog.takes(call) ? inner.send(call) : { status: 400, body: '{}' }),
  });
  const world = await icebergWorld(undefined, {}, { transport });
  for (const name of ['a', 'b']) world.rest.create(`db.${name}`);
  await world.poll();
  for (const name of ['a', 'b']) await world.curate(fqn(`db.${name}`), 'email', `Of ${name}`);
  return {
    ...world,
    catalog,
    /** Each is an old and a new name. One poll follows them all. */
    async rename(...pairs: string[]): Promise<void> {
      for (const pair of pairs) world.rest.rename(...pair.split(' ').map((name) => `db.${name}`));
      world.sandbox.advanceClock(2000);
      await world.current().run('iceberg', {}, true);
    },
    async textsAt(...names: string[]): Promise<string[]> {
      const all = await Promise.all(names.map((name) => world.curation(fqn(`db.${name}`))));
      return all.map((texts) => Object.values(texts).filter(Boolean).join().replaceAll(' PII.Sensitive', ''));
    },
  };
}

async function recover(world): Promise<void> {
  world.catalog.takes = () => true;
  await world.poll();
  await world.command('reconcile');
}

it.each(['c', 'd'])(
  'keeps the text of a table that comes back to its deleted entity, and leaves for %s',
  async (last) => {
    const world = await curated();
    world.catalog.takes = ({ method }) => method === 'DELETE';
    for (const pair of ['a c', 'c a', `a ${last}`]) await world.rename(pair);
    await recover(world);
    expect(await world.textsAt(last)).toEqual(['Of a']);
  },
);

it('keeps the texts of two tables that left one entity, and then swap their names', async () => {
  const world = await curated();
  const { id } = await world.table('db.a');
  world.catalog.takes = ({ path }) => path.includes(id);
  await world.rename('a c', 'b a');
  await world.rename('a d');
  await world.rename('c aside', 'd c', 'aside d');
  await recover(world);
  expect(await world.textsAt('c', 'd')).toEqual(['Of b', 'Of a']);
});

it('forwards an edit to the table that an entity shows, though another has passed through its name', async () => {
  const world = await curated();
  world.catalog.takes = () => false;
  await world.rename('a c', 'b a');
  await world.rename('a d');
  await world.curate(fqn('db.a'), 'id', 'Late');
  await recover(world);
  expect(await world.textsAt('c', 'd')).toEqual(['Late,Of a', 'Of b']);
});

it('tells the tables that left a name apart, in a catalog that is restored to when the first was dropped', async () => {
  const world = await curated();
  const dropped = world.rest.drop('db.a');
  await world.poll();
  const restore = world.sandbox.backUp();
  world.rest.put('db.a', dropped);
  await world.rename('a aside', 'b a', 'aside b');
  await world.rename('a c');
  restore();
  await world.heal({ reassert: true });
  expect(await world.textsAt('b', 'c')).toEqual(['Of a', 'Of b']);
});

it('gives a restored catalog nothing from an old entity, for the table that has its next name now', async () => {
  const world = await curated();
  await world.curate(fqn('db.a'), 'id', 'Key of a');
  world.catalog.takes = ({ method }) => method === 'DELETE';
  for (const pair of ['a c', 'c d']) await world.rename(pair);
  await recover(world);
  const restore = world.sandbox.backUp();
  await world.rename('b c');
  restore();
  await world.heal({ reassert: true });
  expect(await world.textsAt('d', 'c')).toEqual(['Key of a,Of a', 'Of b']);
});

it.each([
  ['is back at its old name', ['c a'], 'a'],
  ['is back at its old name, and another has its last', ['c a', 'b c'], 'a'],
  ['has moved on, and another has been away from its name', ['b d', 'c b', 'b e', 'd b'], 'e'],
])('keeps a later edit through a restore of the ledger, if its table %s', async (_, renames, last) => {
  const world = await curated();
  await world.rename('a c');
  const restore = world.backUpLedger();
  for (const pair of renames) await world.rename(pair);
  await world.curate(fqn(`db.${last}`), 'id', 'Later');
  await world.curate(fqn(`db.${last}`), 'email', 'Newer');
  restore();
  world.writes.length = 0;
  await world.heal({ reassert: true });
  expect(await world.textsAt(last)).toEqual(['Later,Newer']);
  expect(world.writes.filter(({ method }) => method === 'DELETE')).toEqual([]);
});

it('gives a table nothing from an entity that another had only after the backup of a restored ledger', async () => {
  const world = await curated();
  await world.curate(fqn('db.a'), 'id', 'Key of a');
  const restore = world.backUpLedger();
  for (const pair of ['a c', 'c d']) await world.rename(pair);
  restore();
  await world.heal({ reassert: true });
  await world.rename('b c');
  expect(await world.textsAt('d', 'c')).toEqual(['Key of a,Of a', 'Of b']);
});

it("returns a person's mapping to the table that it came from, which has left its next name to another", async () => {
  const world = await curated();
  world.rest.create('db.target');
  await world.poll();
  const columnsLineage = [{ fromColumns: [fqn('db.a.email')], toColumn: fqn('db.target.email') }];
  await world.person.putEdge(fqn('db.a'), fqn('db.target'), { source: 'Manual', columnsLineage });
  world.rest.alter('db.target', { fields: [COLUMNS[0]] });
  await world.poll();
  for (const pair of ['a c', 'c d', 'b c']) await world.rename(pair);
  world.rest.alter('db.target', { fields: COLUMNS });
  await world.poll();
  const edges = await edgesInto((path) => world.person.get(path), 'table', fqn('db.target'));
  expect(Object.entries(edges).map(([name, { mappings }]) => [name, mappings])).toEqual([
    [fqn('db.d'), ['email > email']],
  ]);
});
