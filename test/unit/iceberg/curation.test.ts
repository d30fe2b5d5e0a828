import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { COLUMNS, refusal } from '../../support/iceberg-stand-in.ts';
import { field } from '../../support/nessie-metadata.ts';
import { fqn, icebergWorld } from './world.ts';

async function curated(...names: string[]) {
  const catalogWrites = { areRefused: false };
  const transport = (inner) => ({
    ...inner,
    send: (call) =>
      catalogWrites.areRefused && call.method !== 'GET' ? { status: 400, body: '{}' } : inner.send(call),
  });
  const world = await icebergWorld(undefined, {}, { transport });
  for (const name of names) world.rest.create(name, { rows: 1 });
  await world.poll();
  for (const name of names) {
    await world.curate(fqn(name), '', `About ${name}`, 'Tier.Tier1');
    await world.curate(fqn(name), 'email', `Mail of ${name}`);
  }
  return { ...world, catalogWrites };
}

const written = (name: string, column = 'email') => ({
  '': `About ${name} Tier.Tier1`,
  id: '',
  [column]: `Mail of ${name} PII.Sensitive`,
});

it('carries curation through a rename of a table into another namespace, and of its column', async () => {
  const world = await curated('sales.orders');
  world.rest.rename('sales.orders', 'shop.purchases');
  world.rest.alter('shop.purchases', { fields: [COLUMNS[0], field(2, 'mail')] });
  await world.poll();
  expect(await world.live()).toEqual([fqn('shop.purchases')]);
  expect(await world.curation(fqn('shop.purchases'))).toEqual(written('sales.orders', 'mail'));
  expect(await world.problems()).toEqual([]);
});

it('tells a renamed table from a new one in its folder and under its old name', async () => {
  const world = await curated('sales.orders');
  world.rest.rename('sales.orders', 'sales.old');
  world.rest.create('sales.orders');
  await world.poll();
  expect(await world.curation(fqn('sales.old'))).toEqual(written('sales.orders'));
  expect(await world.curation(fqn('sales.orders'))).toEqual({ '': '', id: '', email: '' });
});

it('follows a rename that happens while the catalog is being listed', async () => {
  const world = await curated('sales.orders');
  world.rest.intercept = ({ url }) => {
    if (url.includes('/tables/orders') && world.rest.get('sales.orders'))
      world.rest.rename('sales.orders', 'shop.orders');
    return undefined;
  };
  await world.poll();
  expect(await world.curation(fqn('shop.orders'))).toEqual(written('sales.orders'));
});

/** Makes each batch of renames just before the first load of its name, in order. */
function renameAtLoads({ rest }, ...batches) {
  rest.intercept = ({ url }) => {
    if (!url.includes(`/tables/${batches[0]?.[0]}?`)) return;
    for (const [from, to] of batches.shift().slice(1)) rest.rename(`db.${from}`, `db.${to}`);
  };
  return batches;
}

it('does not take a table for dropped that is renamed again before a poll reads its new name', async () => {
  const world = await curated('db.a', 'db.b');
  world.rest.rename('db.a', 'db.aside');
  world.rest.rename('db.b', 'db.a');
  const left = renameAtLoads(world, ['aside', ['aside', 'c']]);
  await world.poll();
  expect([left, await world.live()]).toEqual([[], [fqn('db.a'), fqn('db.c')]]);
  expect([await world.curation(fqn('db.a')), await world.curation(fqn('db.c'))]).toEqual([
    written('db.b'),
    written('db.a'),
  ]);
});

it('does not take a table for two that goes back to its old name between the reads of both', async () => {
  const world = await curated('db.a');
  world.rest.rename('db.a', 'db.b');
  const left = renameAtLoads(world, ['b'], ['a', ['b', 'a']]);
  await world.poll();
  expect([left, await world.live(), await world.table('db.b')]).toEqual([[], [fqn('db.a')], undefined]);
});

it('finds a dropped table that is back under another name, before it gives its name to the next', async () => {
  const world = await curated('db.a');
  const dropped = world.rest.drop('db.a');
  await world.poll();
  world.rest.put('db.old', dropped);
  world.rest.create('db.a');
  await world.deliver('iceberg', { tables: [['db', 'a']] });
  await world.poll();
  expect([await world.curation(fqn('db.old')), await world.curation(fqn('db.a'))]).toEqual([
    written('db.a'),
    { '': '', id: '', email: '' },
  ]);
});

it('tells a restored ledger that two columns have swapped their names back', async () => {
  const world = await curated('db.a');
  world.rest.alter('db.a', {
    fields: [
      { ...COLUMNS[0], name: 'email' },
      { ...COLUMNS[1], name: 'id' },
    ],
  });
  await world.poll();
  const restore = world.backUpLedger();
  await world.curate(fqn('db.a'), '', 'Later', 'Tier.Tier1');
  world.rest.alter('db.a', { fields: COLUMNS });
  await world.poll();
  restore();
  await world.heal({ reassert: true });
  expect(await world.curation(fqn('db.a'))).toEqual({ ...written('db.a'), '': 'Later Tier.Tier1' });
});

describe.each([
  ['a new table', (rest) => rest.create('db.a')],
  ['a renamed table', (rest) => rest.rename('db.b', 'db.a')],
])('a dropped table whose name %s has taken', (_, takeName) => {
  async function replaced({ isWritten = true } = {}) {
    const world = await curated('db.a', 'db.b');
    const [table, text] = await Promise.all(
      ['table', 'string'].map((name) => world.person.get(`/metadata/types/name/${name}`)),
    );
    const propertyType = { id: text.id, type: 'type' };
    await world.person.put(`/metadata/types/${table.id}`, { name: 'steward', description: 'Steward', propertyType });
    for (const name of ['db.a', 'db.b']) {
      const { id } = await world.table(name);
      await world.person.patch(`/tables/${id}`, [{ op: 'add', path: '/extension/steward', value: `Of ${name}` }]);
    }
    const dropped = world.rest.drop('db.a');
    await world.poll();
    takeName(world.rest);
    world.catalogWrites.areRefused = !isWritten;
    await world.current().run('iceberg', {}, true);
    world.catalogWrites.areRefused = false;
    return { world, dropped };
  }

  it.each([true, false])('has its own curation when it returns under another name (written: %s)', async (isWritten) => {
    const { world, dropped } = await replaced({ isWritten });
    if (isWritten) await world.curate(fqn('db.a'), 'email', 'About the successor');
    const successor = await world.curation(fqn('db.a'));
    world.rest.put('db.restored', dropped);
    world.rest.alter('db.restored', { fields: [COLUMNS[0], field(2, 'mail')] });
    await world.poll();
    expect(await world.curation(fqn('db.restored'))).toEqual(written('db.a', 'mail'));
    expect((await world.table('db.restored')).extension.steward).toBe('Of db.a');
    if (isWritten) expect(await world.curation(fqn('db.a'))).toEqual(successor);
  });

  it('keeps what people change after its return, through commits and a rename', async () => {
    const { world, dropped } = await replaced();
    world.rest.put('db.restored', dropped);
    await world.poll();
    const { id } = await world.table('db.restored');
    await world.person.patch(`/tables/${id}`, [{ op: 'remove', path: '/columns/1/tags/0' }]);
    await world.curate(fqn('db.restored'), '', 'Newer', 'Tier.Tier2');
    world.rest.alter('db.restored', { rows: 2 });
    await world.poll();
    world.rest.rename('db.restored', 'db.final');
    await world.poll();
    expect(await world.curation(fqn('db.final'))).toEqual({ '': 'Newer Tier.Tier2', id: '', email: 'Mail of db.a' });
  });

  it('has its own curation when it returns to that name, which the other has left', async () => {
    const { world, dropped } = await replaced();
    world.rest.rename('db.a', 'db.aside');
    world.rest.put('db.a', dropped);
    await world.poll();
    expect(await world.curation(fqn('db.a'))).toEqual(written('db.a'));
    expect((await world.table('db.a')).extension.steward).toBe('Of db.a');
  });
});

it('drops a table though other names change hands during every pass', async () => {
  const world = await curated('db.a', 'db.t0');
  world.rest.drop('db.a');
  let turn = 0;
  world.rest.intercept = ({ url }) => {
    if (url.includes('/tables/a?')) world.rest.rename(`db.t${turn}`, `db.t${++turn}`);
  };
  await world.poll();
  expect((await world.table('db.a')).deleted).toBe(true);
  world.rest.intercept = undefined;
  await world.poll();
  expect(await world.curation(fqn(`db.t${turn}`))).toEqual(written('db.t0'));
});

it('drops nothing while a new name, which may be the missing table, fails to load', async () => {
  const world = await curated('sales.orders');
  world.rest.rename('sales.orders', 'sales.purchases');
  world.rest.intercept = ({ url }) => (url.includes('/purchases') ? refusal(500, 'RuntimeException') : undefined);
  await world.current().run('iceberg');
  expect(await world.live()).toEqual([fqn('sales.orders')]);
  world.rest.intercept = undefined;
  await world.poll();
  expect(await world.curation(fqn('sales.purchases'))).toEqual(written('sales.orders'));
});

it.each([
  ['sales.purchases', written('sales.orders')],
  ['sales.orders_backup', { '': '', id: '', email: '' }],
])('keeps a second name %s apart until the first is dropped', async (second, inherited) => {
  const world = await curated('sales.orders');
  world.rest.put(second, world.rest.get('sales.orders'));
  await world.poll();
  expect(await world.curation(fqn('sales.orders'))).toEqual(written('sales.orders'));
  expect(await world.curation(fqn(second))).toEqual({ '': '', id: '', email: '' });
  world.rest.drop('sales.orders');
  await world.poll();
  expect(await world.live()).toEqual([fqn(second)]);
  expect(await world.curation(fqn(second))).toEqual(inherited);
});

it("leaves curation on a model's name while dbt rebuilds it under scratch names", async () => {
  const world = await curated('sales.orders');
  world.rest.create('sales.orders__dbt_tmp');
  await world.poll();
  world.rest.rename('sales.orders', 'sales.orders__dbt_backup');
  await world.poll();
  world.rest.rename('sales.orders__dbt_tmp', 'sales.orders');
  await world.poll();
  world.rest.drop('sales.orders__dbt_backup');
  await world.poll();
  expect(await world.live()).toEqual([fqn('sales.orders')]);
  expect(await world.curation(fqn('sales.orders'))).toEqual(written('sales.orders'));
});

it('drops through the brake, and restores a table that is registered again', async () => {
  const world = await curated('sales.a', 'sales.b', 'sales.c');
  world.configure({ brake: { deletions: 1 } });
  const [a] = ['sales.a', 'sales.b', 'sales.c'].map((name) => world.rest.drop(name));
  await world.poll();
  expect(await world.live()).toHaveLength(2);
  await world.command('approve', { ids: [], all: true });
  expect(await world.live()).toEqual([]);
  world.rest.put('sales.a', a);
  await world.poll();
  expect(await world.curation(fqn('sales.a'))).toEqual(written('sales.a'));
});

it('deletes a dropped namespace after its tables, unless deletion is off', async () => {
  const world = await curated('sales.orders');
  world.configure({ deletion: { icebergRest: false } });
  world.rest.drop('sales.orders');
  world.rest.namespaces.clear();
  await world.poll();
  expect(await world.live()).toEqual([fqn('sales.orders')]);
  world.configure({});
  await world.heal();
  await world.heal();
  expect((await world.person.get(`/databaseSchemas/name/${fqn('sales')}?include=all`)).deleted).toBe(true);
});

it.each([{ tables: ['iceberg.default.scratch.*'] }, { locations: ['s3://lake/warehouse/scratch'] }])(
  'leaves out, takes back and brings back what %o excludes',
  async (exclude) => {
    const world = await icebergWorld();
    for (const name of ['sales.orders', 'scratch.early']) world.rest.create(name);
    await world.poll();
    world.configure({ exclude });
    world.rest.create('scratch.late');
    await world.poll();
    expect(await world.live()).toEqual([fqn('sales.orders')]);
    world.configure({});
    await world.poll();
    expect(await world.live()).toHaveLength(3);
  },
);

it('forgets a folder, or a whole catalog, and reads it anew afterwards', async () => {
  const world = await icebergWorld();
  for (const name of ['sales.orders', 'scratch.trial']) world.rest.create(name, { rows: 2 });
  await world.poll();
  await world.command('forget', { patterns: ['s3://lake/warehouse/scratch'], yes: true });
  expect(await world.live()).toEqual([fqn('sales.orders')]);
  await world.command('forget', { patterns: [world.rest.url], yes: true });
  expect([await world.live(), await world.problems()]).toEqual([[], []]);
  await world.poll();
  expect(await world.live()).toHaveLength(2);
});

it('mends a catalog that was restored from before a rename, and a ledger that was', async () => {
  const world = await curated('sales.orders');
  const restores = [world.sandbox.backUp(), world.backUpLedger()];
  world.rest.rename('sales.orders', 'sales.purchases');
  world.rest.alter('sales.purchases', { fields: [COLUMNS[0], field(2, 'mail')] });
  await world.poll();
  for (const restore of restores) {
    restore();
    await world.heal({ reassert: true });
    expect(await world.live()).toEqual([fqn('sales.purchases')]);
    expect(await world.curation(fqn('sales.purchases'))).toEqual(written('sales.orders', 'mail'));
  }
});

it('keeps each text with its table through any renames and swaps, whichever hints and polls come between', async () => {
  const names = ['a.one', 'a.two', 'b.one', 'b.two', 'b.three'];
  const place = fc.constantFrom(...names);
  const step = fc.record({
    from: place,
    to: place,
    next: fc.constantFrom('nothing', 'poll', 'old', 'new', 'all at once'),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 8 }), async (steps) => {
    const world = await curated(...names.slice(0, 3));
    const { rest } = world;
    const origins = new Map(names.slice(0, 3).map((name) => [rest.get(name).uuid, name]));
    const hint = (name: string) => world.deliver('iceberg', { tables: [name.split('.')] });
    for (const { from, to, next } of steps) {
      const [one, other] = [rest.drop(from), rest.drop(to)];
      if (one) rest.put(to, one);
      if (other) rest.put(from, other);
      if (one) rest.alter(to, { rows: one.shape.rows + 1 });
      if (next === 'poll') await world.poll();
      else if (next === 'all at once') await Promise.all([hint(from), hint(to), world.deliver('iceberg', {})]);
      else if (next !== 'nothing') await hint(next === 'old' ? from : to);
    }
    await world.poll();
    const held = names.filter((name) => rest.get(name));
    expect(await world.live()).toEqual(held.map((name) => fqn(name)).sort());
    for (const name of held) expect(await world.curation(fqn(name))).toEqual(written(origins.get(rest.get(name).uuid)));
  });
  await fc.assert(property, { seed: 17, numRuns: Number(process.env.RUNS ?? 8) });
});
