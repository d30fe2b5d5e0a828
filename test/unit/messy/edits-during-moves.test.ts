// A person edits a table under its old name, ahead of each write of its move in turn.
import { describe, expect, it, vi } from 'vitest';
import { Unavailable } from '../../../shared/util/errors.ts';
import { hiveTable, lifecycle, withFacets } from '../../support/openlineage.ts';
import { site } from '../lineage/site.ts';
import { curated, fqn } from './nessie-tables.ts';
import { add, people } from './people.ts';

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
  'the removal of every owner': [() => add('/owners', []), { owners: [] }],
};

/** Two curated tables that have swapped their names once. */
async function swapped(isLedgerRestored: boolean) {
  const world = await curated('a', 'b');
  const { refs, governed, edit, shown } = await people(world, fqn);
  for (const name of ['a', 'b']) await edit(name, add('/extension/steward', name), ...governed);
  function rename(renames: string[]): void {
    for (const pair of renames) world.rename(...pair.split(' '));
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

describe('during the rename of a table that only runs know', () => {
  const table = (name: string) => hiveTable(`sales.${name}`, ['x', 'y']);

  /** Edits just before the old entity is deleted. If `hasArrived`, the new one has been written by then. */
  async function shownAfter(hasArrived: boolean, edits) {
    let before = async (_call) => undefined;
    const transport = ({ send, close }) => ({ close, send: async (call) => (await before(call)) ?? send(call) });
    const lake = await site([], {}, { transport });
    await lake.copy([], [table('a')], 'create');
    const world = { ...lake, ...(await people(lake, (name) => `hive.default.sales.${name}`)) };
    const tag = { tagFQN: 'PII.Sensitive', source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
    const texts = [add('/description', 'a'), add('/columns/0/description', 'a'), add('/columns/0/tags', [tag])];
    await world.edit('a', add('/extension', { steward: 'a' }), ...texts, ...world.governed);
    const own = await world.shown('a');
    let isEdited = false;
    before = async ({ method, path }) => {
      if (method !== 'DELETE' || !path.startsWith('/tables') || isEdited) return;
      if (hasArrived && !(await lake.person.table('hive.default.sales.c'))?.description) return { status: 403 };
      await edits(world);
      isEdited = true;
    };
    await lake.copy([], [withFacets(table('c'), lifecycle('RENAME', table('a')))], 'rename').catch(() => {});
    if (hasArrived) await lake.run('reconcile', { all: true });
    expect([isEdited, await world.shown('a')]).toEqual([true, {}]);
    return { own, shown: await world.shown('c') };
  }

  describe.each([
    ['before', false],
    ['after', true],
  ])('%s the new entity is written', (_, hasArrived) => {
    it.each(Object.entries(EDITS))('%s follows it', async (_, [operation, change]) => {
      const { own, shown } = await shownAfter(hasArrived, ({ edit, refs }) => edit('a', operation(refs)));
      expect(shown).toEqual({ ...own, ...change });
    });

    it('what vanishes with a column of the old entity stays', async () => {
      const { own, shown } = await shownAfter(hasArrived, ({ edit }) =>
        edit('a', { op: 'remove', path: '/columns/0' }),
      );
      expect(shown).toEqual(own);
    });
  });

  it('a removal spares what somebody has written under the new name', async () => {
    const { own, shown } = await shownAfter(true, async ({ edit }) => {
      await edit('a', { op: 'remove', path: '/description' }, { op: 'remove', path: '/extension/steward' });
      await edit('c', add('/description', 'later'), add('/extension/steward', 'later'));
    });
    expect(shown).toEqual({ ...own, comment: 'later', steward: 'later' });
  });

  it('what Lakeline took off the old entity stays, as a restored ledger has forgotten that write', async () => {
    const { own, shown } = await shownAfter(true, async ({ bot, person, edit }) => {
      await bot.patch(`/tables/${(await person.table('hive.default.sales.a')).id}`, [add('/columns/0/tags', [])]);
      await edit('a', add('/description', 'later'));
    });
    expect(shown).toEqual({ ...own, comment: 'later' });
  });
});
