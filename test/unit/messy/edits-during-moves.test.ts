// A person edits a table under its old name, ahead of each write of its move in turn.
import { describe, expect, it, vi } from 'vitest';
import { Unavailable } from '../../../shared/util/errors.ts';
import { curated, fqn } from './nessie-tables.ts';

// A poll that fails is tried twice more, and need not wait for that here.
vi.mock('node:timers/promises', async (original) => {
  const timers = await original();
  return { ...timers, setTimeout: (ms, ...rest) => timers.setTimeout(Math.min(ms, 5), ...rest) };
});

const SWAP = ['a aside', 'b a', 'aside b'];

/** The renames, the table's name before and after them, and the new name of the other table. */
const MOVES = {
  'a rename': { renames: ['a c'], from: 'a', to: 'c', other: 'b' },
  'a swap, of the first name': { renames: SWAP, from: 'a', to: 'b', other: 'a' },
  'a swap, of the second name': { renames: SWAP, from: 'b', to: 'a', other: 'b' },
};

const add = (path: string, value: unknown) => ({ op: 'add', path, value });

/** An edit, and what it changes. `refs` gives the references to users or data products. */
const EDITS = {
  'a description': [() => add('/columns/0/description', 'later'), { text: 'later' }],
  'a custom property': [() => add('/extension/steward', 'later'), { steward: 'later' }],
  'a further owner': [(refs) => add('/owners', refs('ann', 'bo', 'cy')), { owners: ['ann', 'bo', 'cy'] }],
  'a further data product': [(refs) => add('/dataProducts', refs('p', 'q')), { products: ['p', 'q'] }],
  'the removal of a tag': [() => add('/columns/0/tags', []), { tags: 0 }],
  'the removal of a custom property': [() => ({ op: 'remove', path: '/extension/steward' }), { steward: undefined }],
  "the removal of the source's comment": [() => ({ op: 'remove', path: '/description' }), { comment: undefined }],
  'the removal of one owner': [(refs) => add('/owners', refs('bo')), { owners: ['bo'] }],
};

/** Two curated tables that have swapped their names once. */
async function swapped(isLedgerRestored: boolean) {
  const world = await curated('a', 'b');
  const { person } = world;
  const [table, text] = await Promise.all(
    ['table', 'string'].map((name) => person.get(`/metadata/types/name/${name}`)),
  );
  const propertyType = { id: text.id, type: 'type' };
  await person.put(`/metadata/types/${table.id}`, { name: 'steward', description: 'Steward', propertyType });
  const known = new Map();
  async function create(type: string, name: string, body: object): Promise<void> {
    known.set(name, { type, id: (await person.post(`/${type}s`, { name, description: name, ...body })).id });
  }
  for (const name of ['ann', 'bo', 'cy']) await create('user', name, { email: `${name}@example.com` });
  await create('domain', 'sales', { domainType: 'Aggregate' });
  for (const name of ['p', 'q']) await create('dataProduct', name, { domains: ['sales'] });
  const refs = (...names: string[]) => names.map((name) => known.get(name));
  async function edit(name: string, ...operations: object[]): Promise<void> {
    world.sandbox.advanceClock(10);
    await person.patch(`/tables/${(await person.table(fqn(name))).id}`, operations);
  }
  const governed = [add('/owners', refs('ann', 'bo')), add('/domains', refs('sales')), add('/dataProducts', refs('p'))];
  for (const name of ['a', 'b']) await edit(name, add('/extension/steward', name), ...governed);
  function rename(renames: string[]): void {
    for (const pair of renames) world.rename(...pair.split(' '));
  }
  async function shown(name: string) {
    const { columns, extension, deleted, description: comment, ...table } = await person.table(fqn(name));
    if (deleted) return {};
    const [owners, domains, products] = [table.owners, table.domains, table.dataProducts].map((list = []) =>
      list.map((one) => one.name).sort(),
    );
    const [{ description: text, tags }] = columns;
    return { comment, text, tags: tags.length, steward: extension.steward, owners, domains, products };
  }

  const restore = world.backUpLedger();
  rename(SWAP);
  await world.poll();
  if (isLedgerRestored) restore();
  await world.poll();
  return { ...world, refs, edit, rename, shown };
}

describe.each([
  ['', false, false],
  [' that an outage breaks off', false, true],
  [' after a restore of the ledger', true, false],
])('during a move%s', (_, isLedgerRestored, isBrokenOff) => {
  describe.each(Object.entries(EDITS))('%s', (_, [operation, change]) => {
    it.each(Object.entries(MOVES))('follows its table through %s', async (_, { renames, from, to, other }) => {
      for (let turn = 0; ; turn++) {
        const world = await swapped(isLedgerRestored);
        const [own, others] = [await world.shown(from), await world.shown(from === 'a' ? 'b' : 'a')];
        let [writes, isEdited] = [0, false];
        world.hooks.before = async ({ method }) => {
          if (method === 'GET' || writes++ !== turn || (await world.shown(from)).text !== own.text) return;
          await world.edit(from, operation(world.refs));
          isEdited = true;
          if (isBrokenOff) throw new Unavailable('The catalog is down');
        };
        world.rename(renames);
        await world.poll();
        if (!isEdited) return expect(turn).toBeGreaterThan(0);
        expect([turn, await world.shown(to), await world.shown(other)]).toEqual([turn, { ...own, ...change }, others]);
      }
    });
  });
});
