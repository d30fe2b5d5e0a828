import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { type LakeTable, namesOf } from '../../support/lake-table.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { byName, completedRun, sharedNessieLake } from '../../support/nessie-lake.ts';
import { field } from '../../support/nessie-metadata.ts';
import type { Key } from '../../support/nessie-stand-in.ts';

const lake = await sharedNessieLake();
// The halves of a rename come on different pages.
lake.nessie.longestPage = 1;

const newKey = (): Key => ['sales', uniqueName()];
const address = (city: string) => field(2, 'address', { type: 'struct', fields: [field(3, city)] });
const PATHS = ['id', 'address.city'];

/** A table that a person has curated, and a check that another has it all. */
async function curated(text: string, tags: string[] = [], rows = 1) {
  const key = newKey();
  lake.create(key, { fields: [field(1, 'id'), address('city')], rows });
  await lake.sync();
  const table = lake.table(key);
  const curation = (path: string) => ({ description: `${text} ${path}`.trim(), tags });
  for (const path of ['', ...PATHS]) await table.curate(path, curation(path));
  const edges = await table.drawEdges(PATHS);
  async function expectAt(moved: LakeTable, paths = PATHS) {
    expect((await moved.entity()).deleted).toBe(false);
    expect(await moved.curation()).toEqual(curation(''));
    for (const [index, path] of paths.entries())
      expect(await moved.curation(path)).toEqual(curation(PATHS[index] ?? ''));
    expect(await edges.found(moved)).toEqual(edges.expected(moved, paths));
    expect(await lake.person.upstream(moved.fqn)).toEqual([edges.source]);
    expect((await lake.person.latestProfile(moved.fqn)).rowCount).toBe(rows);
  }
  return { key, table, expectAt };
}

const byPath = (key: Key) => ({ namespace: lake.base.root, name: lake.nessie.content(key).id });

it('carries curation and edges through a rename of the table and its columns, and back on a reset', async () => {
  const { key, table, expectAt } = await curated('Orders', ['PII.Sensitive']);
  const before = lake.nessie.head();
  const moved = ['archive', 'old', uniqueName()];
  lake.rename(key, moved);
  lake.alter(moved, { fields: [field(1, 'number'), address('town')] });

  await lake.sync();
  await expectAt(lake.table(moved), ['number', 'address.town']);
  expect((await table.entity()).deleted).toBe(true);

  lake.nessie.refs.set('main', before);
  await lake.sync();
  await expectAt(table);
  expect((await lake.table(moved).entity()).deleted).toBe(true);
});

it.each(['at once', 'step by step'])('swaps curation, edges and profiles with the names, seen %s', async (pace) => {
  const [one, other] = [await curated('One', ['PII.Sensitive'], 1), await curated('Other', [], 2)];
  const aside = newKey();
  for (const [from, to] of [
    [one.key, aside],
    [other.key, one.key],
    [aside, other.key],
  ] as [Key, Key][]) {
    lake.rename(from, to);
    if (pace === 'step by step') await lake.sync();
  }

  await lake.sync();

  await one.expectAt(other.table);
  await other.expectAt(one.table);
});

it('soft-deletes a dropped table, and finds its curation when a reset brings it back under an earlier name', async () => {
  const { key, table, expectAt } = await curated('Kept');
  const before = lake.nessie.head();
  const last = newKey();
  lake.rename(key, last);
  await lake.sync();
  lake.drop(last);
  await lake.sync();
  expect((await lake.table(last).entity()).deleted).toBe(true);

  lake.nessie.refs.set('main', before);
  await lake.sync();

  await expectAt(table);
});

it('matches the columns of a re-created table by name, since its field ids mean something else', async () => {
  const { key, table } = await curated('First');
  lake.drop(key);
  lake.create(key, { fields: [field(1, 'other'), field(2, 'id')] });

  await lake.sync();

  expect(namesOf((await table.entity()).columns)).toEqual(['other', 'id']);
  expect([(await table.curation('other')).description, (await table.curation('id')).description]).toEqual([
    undefined,
    'First id',
  ]);
  expect((await lake.person.latestProfile(table.fqn)).rowCount).toBe(0);
});

it("leaves a run's edge with the table that it wrote, named by key or by path, through swaps", async () => {
  const [first, second, one, other] = [newKey(), newKey(), newKey(), newKey()] as const;
  for (const key of [first, second, one, other]) lake.create(key);
  await lake.sync();
  await lake.send(completedRun([byName(first)], [byName(one)]));
  await lake.send(completedRun([byPath(second)], [byPath(other)]));
  const upstream = (key: Key) => lake.person.upstream(lake.table(key).fqn);
  expect([await upstream(one), await upstream(other)]).toEqual([[lake.table(first).fqn], [lake.table(second).fqn]]);

  for (const sources of [
    [second, first],
    [first, second],
    [second, first],
  ]) {
    lake.swap(one, other);
    await lake.sync();
    expect([await upstream(one), await upstream(other)]).toEqual(sources.map((key) => [lake.table(key).fqn]));
  }
});

it('moves a table whose newest file is unreadable with what was last known of it', async () => {
  const { key, expectAt } = await curated('Broken');
  const moved = newKey();
  lake.rename(key, moved);
  const { metadataLocation } = lake.nessie.content(moved);
  lake.store(metadataLocation, '{');

  expect((await lake.poll()).failures).toHaveLength(1);

  expect(await lake.table(moved).curation('id')).toEqual({ description: 'Broken id', tags: [] });
  lake.alter(moved, {});
  await lake.sync();
  await expectAt(lake.table(moved));
});

it('prefers what people wrote on a table to what they wrote on the dropped one whose name it takes', async () => {
  const [old, next] = [newKey(), newKey()];
  for (const key of [old, next]) lake.create(key);
  await lake.sync();
  for (const path of ['', 'id']) await lake.table(old).curate(path, { description: 'Old' });
  await lake.table(next).curate('', { description: 'Next' });
  lake.drop(old);
  lake.rename(next, old);

  await lake.sync();

  expect(await lake.table(old).entity()).toMatchObject({ description: 'Next', columns: [{ description: 'Old' }, {}] });
});

it('keeps two tables when a forced merge leaves one content id under two keys', async () => {
  const { key, table, expectAt } = await curated('Original');
  const [copy, moved] = [newKey(), newKey()];
  lake.nessie.commit([{ key: copy, content: lake.nessie.content(key) }]);
  await lake.sync();
  await expectAt(table);
  await lake.table(copy).curate('', { description: 'Copy' });

  lake.rename(copy, moved);
  await lake.sync();

  await expectAt(table);
  expect(await lake.table(moved).entity()).toMatchObject({ deleted: false, description: 'Copy' });
  expect(await lake.base.writesDuring(() => lake.sync({ full: true }))).toEqual([]);
});

it.each(['before', 'after', 'between'])('swaps once when runs report the renames too, %s the polls', async (order) => {
  const [one, other] = [await curated('One', ['PII.Sensitive'], 1), await curated('Other', [], 2)];
  const aside = newKey();
  const reports = [];
  for (const [from, to] of [
    [one.key, aside],
    [other.key, one.key],
    [aside, other.key],
  ] as [Key, Key][]) {
    lake.rename(from, to);
    const lifecycleStateChange = { lifecycleStateChange: 'RENAME', previousIdentifier: byName(from) };
    reports.push(completedRun([], [{ ...byName(to), facets: { lifecycleStateChange } }]));
    await sleep(2);
    if (order !== 'between') continue;
    await lake.sync();
    await lake.send(reports.pop());
  }

  if (order === 'after') await lake.sync();
  for (const report of reports) await lake.send(report);
  await lake.sync();

  await one.expectAt(other.table);
  await other.expectAt(one.table);
});

it("keeps a run's edge with its table through more swaps than the ledger keeps renames for", async () => {
  const [source, one, other] = [newKey(), newKey(), newKey()] as const;
  for (const key of [source, one, other]) lake.create(key);
  await lake.sync();
  await lake.send(completedRun([byName(source)], [byName(one)]));

  for (let night = 0; night < 25; night++) {
    lake.swap(one, other);
    await lake.sync();
  }

  const upstream = (key: Key) => lake.person.upstream(lake.table(key).fqn);
  expect([await upstream(one), await upstream(other)]).toEqual([[], [lake.table(source).fqn]]);
});

it('gives each table its own curation back when a reset undoes a replacement', async () => {
  const [old, next] = [newKey(), newKey()];
  for (const key of [old, next]) lake.create(key);
  await lake.sync();
  await lake.table(old).curate('id', { description: 'Old', tags: ['PII.Sensitive'] });
  await lake.table(next).curate('id', { description: 'Next', tags: ['PII.None'] });
  const before = lake.nessie.head();
  lake.drop(old);
  lake.rename(next, old);
  await lake.sync();

  lake.nessie.refs.set('main', before);
  await lake.sync();

  expect([await lake.table(old).curation('id'), await lake.table(next).curation('id')]).toEqual([
    { description: 'Old', tags: ['PII.Sensitive'] },
    { description: 'Next', tags: ['PII.None'] },
  ]);
});
