// A person writes on an entity that a table has left, just before the patch that brings a table to it.
import { renameSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { DeltaLog, field } from '../../support/delta-log.ts';
import { fqn, icebergWorld } from '../iceberg/world.ts';
import { messyWorld } from './world.ts';

async function onIceberg(options) {
  const world = await icebergWorld(undefined, {}, options);
  return {
    world,
    nameOf: (table) => fqn(`db.${table}`),
    create: (table) => world.rest.create(`db.${table}`),
    rename: (from, to) => world.rest.rename(`db.${from}`, `db.${to}`),
    read: world.poll,
  };
}

async function onDelta(options) {
  const world = messyWorld(undefined, {}, options);
  const folderOf = (table) => world.folder(`db.db/${table}`);
  return {
    world,
    nameOf: (table) => `hive.default.db.${table}`,
    create: (table) => new DeltaLog(folderOf(table), { fields: [field('id', 'long'), field('email', 'string')] }),
    rename: (from, to) => renameSync(folderOf(from), folderOf(to)),
    read: world.sync,
  };
}

describe.each([
  ['Iceberg', onIceberg],
  ['Delta', onDelta],
])('with %s tables', (_, open) => {
  async function twoTables() {
    let edited: { id: string; name: string } | undefined;
    const transport = (inner) => ({
      ...inner,
      async send(call) {
        if (edited && call.method === 'PATCH' && call.path.includes(edited.id)) {
          await world.curate(edited.name, 'id', 'Late');
          edited = undefined;
        }
        return inner.send(call);
      },
    });
    const { world, nameOf, create, rename, read } = await open({ transport });
    for (const table of ['a', 'other']) create(table);
    await read();
    await world.curate(nameOf('other'), 'email', 'Of the other');
    return {
      describe: (table, text) => world.curate(nameOf(table), 'email', text),
      async move(from, to, { withEdit = false } = {}) {
        if (withEdit) edited = { id: (await world.person.table(nameOf(to))).id, name: nameOf(to) };
        rename(from, to);
        await read();
        await world.command('reconcile');
      },
      texts: async (table) => Object.values(await world.curation(nameOf(table))).filter(Boolean),
    };
  }

  it('a table brings its newer text to an old name, though an edit makes the first patch fail', async () => {
    const lake = await twoTables();
    await lake.describe('a', 'Written at a');
    await lake.move('a', 'b');
    await lake.describe('b', 'Written at b');
    await lake.move('b', 'a', { withEdit: true });
    expect(await lake.texts('a')).toEqual(['Late PII.Sensitive', 'Written at b PII.Sensitive']);
  });

  it.each([
    ['has moved once', ['b'], 'other'],
    ['has moved on twice', ['b', 'c', 'd'], 'other'],
    ['has left its next name to the table that now comes', ['b', 'c'], 'b'],
  ])('the edit reaches a table that %s', async (_, names, comesFrom) => {
    const lake = await twoTables();
    for (const [index, name] of names.entries()) await lake.move(names[index - 1] ?? 'a', name);
    if (comesFrom !== 'other') await lake.move('other', comesFrom);
    await lake.move(comesFrom, 'a', { withEdit: true });
    expect(await lake.texts(names.at(-1))).toEqual(['Late PII.Sensitive']);
    expect(await lake.texts('a')).toContain('Of the other PII.Sensitive');
  });
});
