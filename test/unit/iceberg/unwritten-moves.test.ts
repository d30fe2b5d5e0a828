// The catalog refuses writes while tables are renamed again and again, so their moves pile up in the ledger.
import { expect, it } from 'vitest';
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
