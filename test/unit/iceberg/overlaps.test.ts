// A second change, with its event, comes while the answer to a read of the first is on its way. No poll follows.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { COLUMNS } from '../../support/iceberg-stand-in.ts';
import { field } from '../../support/nessie-metadata.ts';
import { fqn, icebergWorld } from './world.ts';

// Each makes a change, and returns the names that its events give.
const widen = (name) => (rest) => [rest.alter(`db.${name}`, { fields: [...COLUMNS, field(3, 'total')] }) && name];
const create = (name) => (rest) => [rest.create(`db.${name}`) && name];
const drop = (name) => (rest) => [rest.drop(`db.${name}`) && name];
const registerA = (rest, original) => [rest.put('db.a', original) && 'a'];
const rename = (from, to) => (rest) => {
  rest.rename(`db.${from}`, `db.${to}`);
  return [from, to];
};
const swap = (rest) => [rename('a', 'aside'), rename('b', 'a'), rename('aside', 'b')].flatMap((step) => step(rest));

const PLAIN = { '': '', id: '', email: '' };
const CURATED = { ...PLAIN, email: 'Mail PII.Sensitive' };
const wide = (columns) => ({ ...columns, total: '' });

/** Undefined if the first change takes fewer loads than `turn`. */
async function overlapped(first, second, turn: number, isPolled: boolean) {
  const world = await icebergWorld();
  const { rest } = world;
  const original = rest.create('db.a');
  rest.create('db.b');
  await world.poll();
  await world.curate(fqn('db.a'), 'email', 'Mail');
  const tell = (names) => world.deliver('iceberg', { tables: [...new Set(names)].map((name) => ['db', name]) });

  let [loads, told] = [0, undefined];
  rest.beforeReply = async ({ url }) => {
    if (!url.includes('/tables/') || ++loads !== turn) return;
    told = tell(second(rest, original));
    // It may wait for a lock of the first.
    await Promise.race([told, sleep(40)]);
  };
  const names = first(rest);
  await (isPolled ? world.poll() : tell(names));
  if (!told) return undefined;
  await told;
  const live = (await world.live()).map(async (name) => [name.split('.').at(-1), await world.curation(name)]);
  return Object.fromEntries(await Promise.all(live));
}

it.each([
  ['a commit to a new table', create('c'), widen('c'), { a: CURATED, b: PLAIN, c: wide(PLAIN) }],
  ['a commit to a renamed table', rename('a', 'c'), widen('c'), { b: PLAIN, c: wide(CURATED) }],
  ['a commit to a swapped table', swap, widen('b'), { a: PLAIN, b: wide(CURATED) }],
  ['the return of a renamed table', rename('a', 'c'), rename('c', 'a'), { a: CURATED, b: PLAIN }],
  ['the return of swapped tables', swap, swap, { a: CURATED, b: PLAIN }],
  ['the return of a dropped table', drop('a'), registerA, { a: CURATED, b: PLAIN }],
])('applies %s, whichever read of an event or a poll it overtakes', async (_, first, second, expected) => {
  for (const isPolled of [false, true]) {
    for (let turn = 1; ; turn++) {
      const end = await overlapped(first, second, turn, isPolled);
      if (!end && turn > 1) break;
      expect(end, `At load ${turn} of ${isPolled ? 'a poll' : 'an event'}`).toEqual(expected);
    }
  }
});
