// Tables trade names again before their last moves are finished, while a person writes on whichever entity shows them.
import { expect, it, onTestFailed, vi } from 'vitest';
import { Unavailable } from '../../../shared/util/errors.ts';
import { History } from '../../campaign/history.ts';
import { field } from '../../support/nessie-metadata.ts';
import { seeds } from '../../support/seeds.ts';
import { fqn, icebergWorld } from '../iceberg/world.ts';
import { Dice } from '../lineage/histories.ts';

// Pauses before a retry would take most of the time.
vi.mock('node:timers/promises', async (original) => {
  const timers: typeof import('node:timers/promises') = await original();
  return { ...timers, setTimeout: (ms, ...rest) => timers.setTimeout(Math.min(ms, 1), ...rest) };
});

const NAMES = ['db.a', 'db.b', 'db.c', 'db.d', 'db.e'];
const COLUMNS = ['p', 'q', 'r', 's'];

async function check(seed: number, restored?: 'catalog' | 'ledger'): Promise<void> {
  const dice = new Dice(seed);
  const lines = [];
  const history = new History((line) => lines.push(line));
  onTestFailed(() => console.error(`The history of seed ${seed}\n${lines.join('\n')}`));

  /** The calls until an outage. Undefined while nothing disturbs the worker. */
  let callsLeft: number | undefined;
  /** In such an outage the catalog answers, so the worker goes on to the next renames. */
  let refusesOnlyWrites = false;
  async function disturbed(inner, call) {
    if (callsLeft !== undefined && dice.oneIn(6)) await edit();
    const isDown = callsLeft !== undefined && --callsLeft < 0;
    if (isDown && !refusesOnlyWrites) throw new Unavailable('A call was refused');
    if (isDown && call.method !== 'GET') return { status: 400, body: '{}' };
    const reply = await inner.send(call);
    history.call('worker', call, reply);
    if (callsLeft === 0 && dice.oneIn(2)) throw new Unavailable('A reply was lost');
    return reply;
  }
  // One call at a time, so that an entity does not change between the person's look and their edit.
  let last = Promise.resolve();
  const transport = (inner) => ({
    ...inner,
    send(call) {
      const reply = last.then(() => disturbed(inner, call));
      last = reply.catch(() => {});
      return reply;
    },
  });
  const world = await icebergWorld(undefined, {}, { transport });
  const tables = NAMES.slice(0, 1 + dice.below(3)).map((name, index) => ({
    name,
    truth: { '': `Table ${index}` },
    unedited: [...COLUMNS],
  }));
  for (const { name, truth } of tables) {
    const fields = COLUMNS.map((column, index) => field(index + 1, column));
    // Tables are applied in the order of their UUIDs.
    world.rest.create(name, { comment: truth[''], fields, extra: { 'table-uuid': `uuid of ${name}` } });
  }
  await world.poll();

  let [edits, isAway] = [0, false];
  async function write(name: string, { truth }, column: string): Promise<void> {
    const text = `Edit ${++edits}`;
    await world.curate(fqn(name), column, text);
    truth[column] = `${text} PII.Sensitive`;
    history.write('person', 'PATCH', await world.table(name));
  }
  async function edit(): Promise<void> {
    if (isAway) return;
    const name = dice.pick(NAMES);
    const shown = await world.table(name);
    const table = tables.find(({ truth }) => truth[''] === shown?.description && !shown.deleted);
    if (table?.unedited.length) await write(name, table, table.unedited.shift());
  }
  for (const table of tables) for (const column of COLUMNS) await write(table.name, table, column);

  async function tradeNames(leastRounds: number): Promise<void> {
    for (let rounds = leastRounds + dice.below(3); rounds > 0; rounds--) {
      const names = dice.shuffled(NAMES.slice(0, tables.length + 2));
      const stored = tables.map(({ name }) => world.rest.drop(name));
      for (const [index, table] of tables.entries()) {
        table.name = names[index];
        world.rest.put(table.name, stored[index]);
      }
      history.note(`The names are now ${tables.map(({ name }) => name)}`);
      callsLeft = dice.oneIn(4) ? Number.POSITIVE_INFINITY : dice.below(12 * tables.length);
      refusesOnlyWrites = dice.oneIn(2);
      world.sandbox.advanceClock(2000);
      await world
        .current()
        .run('iceberg', {}, true)
        .catch((error) => expect(error).toBeInstanceOf(Unavailable));
      callsLeft = undefined;
      if (dice.oneIn(2)) await edit();
    }
    await world.poll();
    await world.command('reconcile');
  }

  await tradeNames(restored ? 1 : 2);
  if (restored) {
    const name = dice.oneIn(3) ? dice.pick(tables).name : undefined;
    const dropped = name && world.rest.drop(name);
    if (dropped) await world.poll();
    const restore = restored === 'catalog' ? world.sandbox.backUp() : world.backUpLedger();
    history.note(`Backup of the ${restored}`);
    if (dropped) world.rest.put(name, dropped);
    // No restore of the catalog could keep what is written after its backup.
    isAway = restored === 'catalog';
    await tradeNames(1);
    restore();
    history.note('Restore');
    await world.heal({ reassert: true });
    isAway = false;
    if (dice.oneIn(2)) await tradeNames(1);
  }

  expect(await world.live()).toEqual(tables.map(({ name }) => fqn(name)).sort());
  for (const { name, truth } of tables) expect(await world.curation(fqn(name))).toEqual(truth);
}

it.each(seeds(30))('keeps each edit with its table, seed %i', (seed) => check(seed));
it.each(seeds(6))('does so through a restore of the catalog, seed %i', (seed) => check(seed, 'catalog'));
it.each(seeds(6))('does so through a restore of the ledger, seed %i', (seed) => check(seed, 'ledger'));
