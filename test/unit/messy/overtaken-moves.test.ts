// Tables on Nessie change again before Lakeline has written their last change.
import { expect, it, vi } from 'vitest';
import { nessie } from '../../../functions/nessie/index.ts';
import { buildContexts } from '../../../runtime/invocation/contexts.ts';
import { curated, fqn } from './nessie-tables.ts';

// A poll that fails is tried twice more, and need not wait for that here.
vi.mock('node:timers/promises', async (original) => {
  const timers = await original();
  return { ...timers, setTimeout: (ms, ...rest) => timers.setTimeout(Math.min(ms, 5), ...rest) };
});

it('keeps an edit that is made while a table is away, if it is back before it was written elsewhere', async () => {
  const world = await curated('a');
  world.rename('a', 'b');
  await world.pollWithout('POST', 'PATCH', 'DELETE');
  await world.curate(fqn('a'), 'x', 'later');
  world.rename('b', 'a');
  await world.poll();
  expect(await world.texts('a')).toEqual(['later', undefined]);
});

it("lets no other work write a name's next table before the rename of its last is applied", async () => {
  const world = await curated('a', 'b');
  const nothing = () => {};
  const callbacks = { report: nothing, fail: nothing, exclude: nothing, progress: nothing };
  const { env, maintenance } = buildContexts(world.current().services, callbacks, Date.now());
  const { engine } = maintenance;
  async function storeOnly(subject, find) {
    let found: unknown;
    await engine.stage(subject, async () => (found = await find()));
    return found;
  }
  world.hooks.before = async () => {
    world.hooks.before = async () => {};
    world.rename('b', 'old');
    world.write('b', ['y', 'x']);
    await nessie.run({}, { ...env, engine: { ...env.engine, apply: storeOnly } });
  };
  const entities = ['a', 'b'].map((name) => ({ type: 'table', fqn: fqn(name) }));
  await engine.revisit([], entities);
  await world.command('reconcile');
  expect([await world.texts('old'), await world.texts('b')]).toEqual([
    ['b', undefined],
    [undefined, undefined],
  ]);
});

it('keeps the ids of swapped columns through a name that the table left before its curation was there', async () => {
  const world = await curated('b');
  world.write('b', ['y', 'x']);
  await world.poll();
  const shown = (await world.person.table(fqn('b'))).extension.lakelineColumnIds;
  world.rename('b', 'a');
  await world.pollWithout('PATCH');
  world.rename('a', 'c');
  await world.poll();
  expect(shown).toContain('".y":"1"');
  expect((await world.person.table(fqn('c'))).extension.lakelineColumnIds).toBe(shown);
});

it('knows the columns of a catalog that is restored to before their ids had followed the table', async () => {
  const world = await curated('a');
  world.write('a', ['y', 'x']);
  await world.poll();
  world.rename('a', 'b');
  await world.pollWithout('PATCH');
  const restore = world.sandbox.backUp();
  await world.poll();
  restore();
  await world.curate(fqn('b'), 'x', 'second');
  await world.heal({ reassert: true });
  expect((await world.texts('b'))[1]).toBe('second');
});
