import { expect, it } from 'vitest';
import { namesOf } from '../../support/lake-table.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { sharedNessieLake } from '../../support/nessie-lake.ts';
import { field } from '../../support/nessie-metadata.ts';

const lake = await sharedNessieLake();

it.each(['nested', 'dotted'])(
  'gives one entity to one of two keys, and lists the other, when the %s is first',
  async (first) => {
    const top = uniqueName();
    const keys = { nested: [top, 'eu', 't'], dotted: [`${top}.eu`, 't'] };
    for (const kind of first === 'nested' ? (['nested', 'dotted'] as const) : (['dotted', 'nested'] as const)) {
      lake.create(keys[kind], { fields: [field(1, kind)] });
      await lake.sync();
    }
    const table = lake.table(keys.nested);

    expect(namesOf((await table.entity()).columns)).toEqual(['nested']);
    expect(await lake.base.problemsAbout(top)).toMatchObject([
      { cause: 'clash', message: expect.stringContaining(`${JSON.stringify(keys.dotted)} on main is left out`) },
    ]);

    lake.drop(keys.nested);
    await lake.sync();
    expect(await table.entity()).toMatchObject({ deleted: false, columns: [{ name: 'dotted' }] });
    expect(await lake.base.problemsAbout(top)).toEqual([]);
  },
);

it('keeps keys apart that differ in letter case, quotes or other odd characters', async () => {
  const top = uniqueName();
  const names = ['t', 'T', '"t"', 'a"b.c', 'a::b', '100% ü/x', 'a > b'];
  for (const name of names) lake.create([top, name], { comment: `Table ${names.indexOf(name)}` });
  lake.create([top], { comment: 'In no namespace' });

  await lake.sync();

  const { data } = await lake.person.get(`/tables?databaseSchema=${lake.service}.default.${top}&limit=100`);
  expect(data.map(({ description }: { description: string }) => description).sort()).toEqual(
    names.map((_, index) => `Table ${index}`),
  );
  expect((await lake.table([top]).entity()).description).toBe('In no namespace');
});

it("follows a namespace's comment, soft-deletes its schema after a drop, and passes over other kinds of content", async () => {
  const key = [uniqueName(), 'eu', 'north'];
  const namespace = (comment: string) => ({ type: 'NAMESPACE', id: key[0], elements: key, properties: { comment } });
  lake.nessie.commit([{ key: [...key, 'f'], content: { type: 'UDF', id: 'function' } }]);
  for (const comment of ['First', 'Second']) {
    lake.nessie.commit([{ key, content: namespace(comment) }]);
    await lake.sync();
    expect((await lake.schema(key.join('.'))).description).toBe(comment);
  }

  lake.drop(key);
  await lake.sync();

  expect((await lake.schema(key.join('.'))).deleted).toBe(true);
  expect(await lake.table([...key, 'f']).entity()).toBeUndefined();
  expect(await lake.base.problemsAbout(key[0] as string)).toEqual([]);
});

it('drops the partitions, key and snapshot of a table when a view takes its name', async () => {
  const key = [uniqueName(), 't'];
  const schemas = [{ 'schema-id': 0, 'identifier-field-ids': [1], fields: [{ ...field(1, 'id'), required: true }] }];
  const specs = [{ 'spec-id': 0, fields: [{ transform: 'identity', 'source-id': 1 }] }];
  lake.create(key, { rows: 1, extra: { schemas, 'partition-specs': specs } });
  await lake.sync();
  const metadataLocation = `${lake.base.root}/view.metadata.json`;
  const versions = [
    { 'version-id': 1, 'schema-id': 0, representations: [{ sql: 'SELECT 1 AS id', dialect: 'dremio' }] },
  ];
  lake.store(metadataLocation, JSON.stringify({ 'format-version': 1, schemas, 'current-version-id': 1, versions }));
  lake.nessie.commit([{ key, content: { type: 'ICEBERG_VIEW', id: uniqueName(), metadataLocation, sqlText: '-' } }]);

  await lake.sync();

  const view = await lake.table(key).entity();
  expect(view).toMatchObject({ tableType: 'View', schemaDefinition: 'SELECT 1 AS id' });
  expect([view.tablePartition, view.tableConstraints?.[0], view.extension.icebergSnapshotId]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

it('deletes a dropped namespace after its tables, and restores it without those that are still dropped', async () => {
  const name = uniqueName();
  const [early, late] = [
    [name, 'early'],
    [name, 'late'],
  ];
  lake.nessie.commit([{ key: [name], content: { type: 'NAMESPACE', id: name, elements: [name] } }]);
  for (const key of [early, late]) lake.create(key);
  await lake.sync();
  const withLateOnly = lake.drop(early);
  for (const key of [late, [name]]) lake.drop(key);
  const settled = async () => {
    await lake.sync();
    const entities = [await lake.schema(name), await lake.table(early).entity(), await lake.table(late).entity()];
    return entities.map(({ deleted }) => deleted);
  };
  expect(await settled()).toEqual([true, true, true]);

  lake.nessie.refs.set('main', withLateOnly);

  expect(await settled()).toEqual([false, true, false]);
  expect(await lake.base.problemsAbout(name)).toEqual([]);
});
