import { afterEach, describe, expect, it } from 'vitest';
import { field } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';
import { namesOf } from '../../support/lake-table.ts';

const lake = await sharedLake();
const { person, proxy } = lake.catalog;
afterEach(() => proxy.intercept());

const commented = (comment?: string, ...more: string[]) => ({
  description: comment,
  fields: [...more.map((name) => field(name)), field('id', 'long', { comment })],
});
const MINE = { description: 'By a person', tags: ['PII.Sensitive'] };

describe.each([
  ['the table', ''],
  ['a column', 'id'],
])('what a person does to %s', (_, path) => {
  it('survives a change of schema and comment, and the comment’s removal', async () => {
    const { table, log } = await lake.published(commented('From the log'));
    await table.curate(path, MINE);
    log.alter(commented('Newer', 'added'));
    expect(namesOf((await table.publish()).columns)).toEqual(['added', 'id']);
    expect(await table.curation(path)).toEqual(MINE);
    log.alter(commented());
    await table.publish();
    expect(await table.curation(path)).toEqual(MINE);
  });

  it('stands if it is the removal of our description', async () => {
    const { table, log } = await lake.published(commented('From the log'));
    await table.curate(path, { description: null });
    log.alter(commented('From the log', 'added'));
    await table.publish();
    await table.call();
    expect((await table.curation(path)).description).toBeUndefined();
  });

  it.each([
    ['a comment', commented('Newer')],
    ['a comment and the schema', commented('Newer', 'added')],
    ['the schema', commented('From the log', 'added')],
  ])('survives between our read and our patch of %s', async (_, change) => {
    const { table, log } = await lake.published(commented('From the log'));
    log.alter(change);
    proxy.intercept(async ({ method }) => {
      if (method !== 'PATCH') return undefined;
      proxy.intercept();
      await table.curate(path, MINE);
      return undefined;
    });
    const entity = await table.publish();
    expect([namesOf(entity.columns), entity.extension.deltaVersion]).toEqual([namesOf(change.fields), 1]);
    expect(await table.curation(path)).toEqual(MINE);
  });
});

it('carries an edit made between our read and our patch to the renamed column', async () => {
  const { table, log } = await lake.published({ fields: [field('a', 'string', { id: 1 })] });
  log.alter({ fields: [field('b', 'string', { id: 1 })] });
  proxy.intercept(async ({ method }) => {
    if (method !== 'PATCH') return undefined;
    proxy.intercept();
    await table.curate('a', MINE);
    return undefined;
  });
  await table.publish();
  expect(await table.curation('b')).toEqual(MINE);
});

it('keeps an owner and a display name', async () => {
  const { table, log } = await lake.published();
  const admin = await person.get('/users/name/admin');
  await person.patch(`/tables/${(await table.entity()).id}`, [
    { op: 'add', path: '/owners', value: [{ id: admin.id, type: 'user' }] },
    { op: 'add', path: '/displayName', value: 'Orders' },
    { op: 'add', path: '/columns/0/displayName', value: 'Order number' },
  ]);
  log.alter({ fields: [field('id', 'decimal(20,0)')] });
  expect(await table.publish()).toMatchObject({
    owners: [{ id: admin.id }],
    displayName: 'Orders',
    columns: [{ dataType: 'DECIMAL', displayName: 'Order number' }],
  });
});

it('puts back structure and a property that a person changed', async () => {
  const { table } = await lake.published();
  await person.patch(`/tables/${(await table.entity()).id}`, [
    { op: 'remove', path: '/columns/1' },
    { op: 'add', path: '/extension/deltaVersion', value: 99 },
  ]);
  await table.call();
  expect(await table.entity()).toMatchObject({
    columns: [{ name: 'id' }, { name: 'name' }],
    extension: { deltaVersion: 0 },
  });
});
