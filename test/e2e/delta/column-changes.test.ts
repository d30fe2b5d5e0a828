// The server drops a renamed or retyped column's tags and mappings, and the SQL of its edges.
import { expect, it } from 'vitest';
import { copyFixtureLog } from '../../support/delta-fixtures.ts';
import { arrayOf, type Field, field, struct } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';
import { type LakeTable, namesOf } from '../../support/lake-table.ts';

const lake = await sharedLake();
const { proxy } = lake.catalog;

const CURATIONS = [
  { description: 'The first, by a person', tags: ['PII.Sensitive'] },
  { description: 'The second, by a person', tags: ['PII.NonSensitive'] },
];
const NOTHING = { description: undefined, tags: [] };

const mapped = (name: string, id: number, type: unknown = 'string') => field(name, type, { id });
const KEY = mapped('key', 100, 'long');

/** Gives each column a description, a tag and a mapping each way. */
async function curate(table: LakeTable, paths: string[]) {
  for (const [index, path] of paths.entries()) await table.curate(path, CURATIONS[index]);
  const edges = await table.drawEdges(paths);
  /** Checks that what each column had is now at its path, or gone for null. */
  return async function expectAt(now: (string | null)[]) {
    for (const [index, path] of now.entries()) {
      if (path !== null) expect(await table.curation(path), path).toEqual(CURATIONS[index]);
    }
    expect(await edges.found(table)).toEqual(edges.expected(table, now));
  };
}

const CHANGES: [title: string, before: Field[], after: Field[], pathsBefore: string[], pathsAfter: string[]][] = [
  ['a renamed column', [mapped('a', 1)], [mapped('b', 1)], ['a', 'key'], ['b', 'key']],
  ['a change of letter case', [mapped('name', 1)], [mapped('NAME', 1)], ['name'], ['NAME']],
  ['swapped names', [mapped('a', 1), mapped('b', 2)], [mapped('b', 1), mapped('a', 2)], ['a', 'b'], ['b', 'a']],
  ['a chain of renames', [mapped('a', 1), mapped('b', 2)], [mapped('b', 1), mapped('c', 2)], ['a', 'b'], ['b', 'c']],
  ['a widened type', [mapped('n', 1, 'integer')], [mapped('n', 1, 'long')], ['n', 'key'], ['n', 'key']],
  ['a rename with a wider type', [mapped('n', 1, 'integer')], [mapped('m', 1, 'long')], ['n'], ['m']],
  ['a widened array', [mapped('n', 1, arrayOf('integer'))], [mapped('n', 1, arrayOf('long'))], ['n'], ['n']],
  [
    'a renamed member of a struct',
    [mapped('s', 1, struct(mapped('a', 2), mapped('z', 3)))],
    [mapped('s', 1, struct(mapped('b', 2), mapped('z', 3)))],
    ['s.a', 's.z'],
    ['s.b', 's.z'],
  ],
  [
    'a renamed struct',
    [mapped('s', 1, struct(mapped('in', 2, struct(mapped('a', 3)))))],
    [mapped('t', 1, struct(mapped('in', 2, struct(mapped('a', 3)))))],
    ['s', 's.in.a'],
    ['t', 't.in.a'],
  ],
  [
    'a widened member of an array of structs',
    [mapped('s', 1, arrayOf(struct(mapped('n', 2, 'short'))))],
    [mapped('s', 1, arrayOf(struct(mapped('n', 2, 'long'))))],
    ['s.n'],
    ['s.n'],
  ],
];

it.each(CHANGES)('keeps descriptions, tags, mappings and SQL through %s', async (_, before, after, from, to) => {
  const { table, log } = await lake.published({ fields: [KEY, ...before] });
  const expectAt = await curate(table, from);
  log.alter({ fields: [KEY, ...after] });
  await table.publish();
  await expectAt(to);
  expect(await lake.writesDuring(() => table.call())).toEqual([]);

  // The server may fold these patches into the one that changed the column, and replay its losses.
  log.append();
  await table.publish();
  await expectAt(to);
  log.alter({ fields: [KEY, ...after, mapped('extra', 101)] });
  await table.publish();
  await expectAt(to);
});

it('keeps the mappings that a person draws on a column that was just added', async () => {
  const { table, log } = await lake.published({ fields: [KEY] });
  log.alter({ fields: [KEY, mapped('a', 1)] });
  await table.publish();
  const edges = await table.drawEdges(['a']);
  for (const commit of [() => log.append(), () => log.alter({ fields: [KEY, mapped('a', 1), mapped('b', 2)] })]) {
    commit();
    await table.publish();
    expect(await edges.found(table)).toEqual(edges.expected(table, ['a']));
  }
});

it('takes a dropped column’s mappings, and leaves the other mappings and the SQL', async () => {
  const { table, log } = await lake.published({ fields: [KEY, mapped('a', 1)] });
  const expectAt = await curate(table, ['a', 'key']);
  log.alter({ fields: [KEY] });
  expect(namesOf((await table.publish()).columns)).toEqual(['key']);
  await expectAt([null, 'key']);
});

it.each([
  ['one commit at a time', true],
  ['both commits at once', false],
])('gives nothing to a name that is dropped and added again, seeing %s', async (_, seesTheDrop) => {
  const { table, log } = await lake.published({ fields: [KEY, mapped('a', 1)] });
  const expectAt = await curate(table, ['a', 'key']);
  log.alter({ fields: [KEY] });
  if (seesTheDrop) await table.publish();
  log.alter({ fields: [KEY, mapped('a', 2)] });
  await table.publish();
  expect(await table.curation('a')).toEqual(NOTHING);
  await expectAt([null, 'key']);
});

it('gives nothing to a new column that takes a renamed one’s old name', async () => {
  const { table, log } = await lake.published({ fields: [mapped('a', 1)] });
  const expectAt = await curate(table, ['a']);
  log.alter({ fields: [mapped('a', 2), mapped('old_a', 1)] });
  await table.publish();
  await expectAt(['old_a']);
  expect(await table.curation('a')).toEqual(NOTHING);
});

it('follows Spark’s own renames, drop and re-adding', async () => {
  const table = lake.place();
  copyFixtureLog('spark_column_mapping', table.folder, 1);
  await table.publish();
  const expectAt = await curate(table, ['region', 'tmp']);
  copyFixtureLog('spark_column_mapping', table.folder);
  expect((await table.publish()).tablePartition.columns).toMatchObject([{ columnName: 'area' }]);
  await expectAt(['area', null]);
  expect(await table.curation('tmp')).toEqual(NOTHING);
});

it('follows Spark’s own widening, without column mapping', async () => {
  const table = lake.place();
  copyFixtureLog('spark_variant_widening', table.folder, 1);
  await table.publish();
  const expectAt = await curate(table, ['id', 'd']);
  copyFixtureLog('spark_variant_widening', table.folder);
  await table.publish();
  expect((await table.column('id')).dataType).toBe('BIGINT');
  expect(await table.column('d')).toMatchObject({ precision: 12, scale: 4 });
  await expectAt(['id', 'd']);
});

it('restores the mappings of a rename after being killed between the patch and the repair', async () => {
  const { table, log } = await lake.published({ fields: [KEY, mapped('a', 1)] });
  const expectAt = await curate(table, ['a']);
  const server = await lake.server();
  log.alter({ fields: [KEY, mapped('b', 1)] });
  proxy.intercept(async ({ method, path }) => {
    if (method === 'GET' || !path.includes('/lineage')) return undefined;
    proxy.intercept();
    await server.kill();
    return 503;
  });
  await expect(table.notify()).rejects.toThrow();
  expect(namesOf((await table.entity()).columns)).toEqual(['key', 'b']);

  await lake.stopServer();
  expect((await lake.run(['reconcile'])).code).toBe(0);
  await expectAt(['b']);
});
