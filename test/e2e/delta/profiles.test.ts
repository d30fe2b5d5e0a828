import { describe, expect, it } from 'vitest';
import { copyFixtureLog, expectedOf } from '../../support/delta-fixtures.ts';
import { field } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';

const lake = await sharedLake();
const withBounds = await sharedLake({ profile: { minMax: true } });
const { person, proxy } = lake.catalog;

const STATS = {
  nullCount: { id: 0, name: 2 },
  minValues: { id: 4, name: 'Ada' },
  maxValues: { id: 9, name: 'Zed' },
};

it('records one profile for each commit, however often it is told', async () => {
  const { table, log } = await lake.published();
  for (const rows of [3, 4]) {
    log.append(rows);
    await table.publish();
    await table.publish();
    await table.call();
  }
  expect(await table.history()).toMatchObject([
    { rowCount: 0, sizeInByte: 0 },
    { rowCount: 3, sizeInByte: 100 },
    { rowCount: 7, sizeInByte: 200 },
  ]);
});

it('does not double a profile whose reply was lost', async () => {
  const { table, log } = await lake.published();
  log.append(3);
  proxy.intercept(({ method, path }) => {
    if (method !== 'PUT' || !path.endsWith('/tableProfile')) return undefined;
    proxy.intercept();
    return 'drop-reply';
  });
  await table.publish();
  expect(await table.history()).toMatchObject([{ rowCount: 0 }, { rowCount: 3 }]);
});

it('records the rows that each commit changed, at that commit’s time', async () => {
  const table = lake.place();
  copyFixtureLog('spark_dml', table.folder, 0);
  await table.publish();
  copyFixtureLog('spark_dml', table.folder);
  await table.publish();
  const changes = await table.history('systemProfile');
  expect(changes.map(({ timestamp, operation, rowsAffected }) => [timestamp, operation, rowsAffected]).sort()).toEqual([
    [1798177899066, 'INSERT', 30],
    [1798177902382, 'DELETE', 1],
    [1798177903873, 'UPDATE', 1],
    [1798177906072, 'INSERT', 5],
    [1798177906072, 'UPDATE', 2],
  ]);
});

it('leaves out a change of more rows than 32 bits hold, and keeps the total', async () => {
  const { table, log } = await lake.published();
  log.append(2 ** 31 - 1).append(2 ** 31);
  expect((await table.publish()).extension.deltaRowCount).toBe(2 ** 32 - 1);
  expect((await person.latestProfile(table.fqn)).rowCount).toBe(2 ** 32 - 1);
  expect(await table.history('systemProfile')).toMatchObject([{ rowsAffected: 2 ** 31 - 1 }]);
});

it('gives the null counts that a scan gives', async () => {
  const table = lake.place();
  copyFixtureLog('spark_all_types', table.folder);
  await table.publish();
  const scanned = expectedOf('spark_all_types', 'column-stats.json');
  const profiles = await person.latestColumnProfiles(table.fqn);
  for (const name of ['l', 'dec', 'str', 'dt', 'ts']) expect(profiles[name].nullCount).toBe(scanned[name].nullCount);
});

describe('minimum and maximum values', () => {
  it('are not sent unless asked for', async () => {
    const { table, log } = lake.create();
    log.append(5, STATS);
    await table.publish();
    const { name } = await person.latestColumnProfiles(table.fqn);
    expect([name.nullCount, name.min, name.max]).toEqual([2, undefined, undefined]);
  });

  it('are sent when asked for, but never for a column tagged PII', async () => {
    const { table, log } = await withBounds.published();
    await table.curate('name', { tags: ['PII.Sensitive'] });
    log.append(5, STATS);
    await table.publish();
    const { id, name } = await withBounds.catalog.person.latestColumnProfiles(table.fqn);
    expect(id).toMatchObject({ min: 4, max: 9 });
    expect([name.nullCount, name.min, name.max]).toEqual([2, undefined, undefined]);
  });

  it('are not sent for a PII column in the commit that renames it', async () => {
    const { table, log } = await withBounds.published({ fields: [field('email', 'string', { id: 1 })] });
    await table.curate('email', { tags: ['PII.Sensitive'] });
    log.append(5, { nullCount: { 'col-1': 1 }, minValues: { 'col-1': 'a@b.c' }, maxValues: { 'col-1': 'x@y.z' } });
    log.alter({ fields: [field('contact', 'string', { id: 1 })] });
    await table.publish();
    const { contact } = await withBounds.catalog.person.latestColumnProfiles(table.fqn);
    expect([contact.nullCount, contact.min, contact.max]).toEqual([1, undefined, undefined]);
  });

  it.each([
    ['before', true],
    ['after', false],
  ])('are not sent for a PII column whose log moves, when the removal is told %s the new log', async (_, isFirst) => {
    const { table, log } = await withBounds.published();
    await table.curate('name', { tags: ['PII.Sensitive'] });
    const moved = withBounds.place();
    log.append(5, STATS).moveTo(moved.folder);
    for (const told of isFirst ? [table, moved] : [moved, table]) await told.publish();
    const { name } = await withBounds.catalog.person.latestColumnProfiles(moved.fqn);
    expect([name.nullCount, name.min, name.max]).toEqual([2, undefined, undefined]);
  });
});
