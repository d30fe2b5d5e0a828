import { describe, expect, it } from 'vitest';
import { column, label, openFixture, unique } from './fixture.ts';

const { bot, newTable, tableRequest } = await openFixture();

describe('creating a table', () => {
  const key = { constraint: 'PRIMARY_KEY' };
  const uniqueId = { constraintType: 'UNIQUE', columns: ['id'] };

  it.each([
    ['an unknown field', { format: 'delta' }],
    ['an unknown column field', { columns: [column('a', 'INT', { nullable: true })] }],
    ['an unknown data type', { columns: [column('a', 'INTEGER')] }],
    ['a repeated column', { columns: [column('a'), column('a')] }],
    ['a repeated child', { columns: [column('a', 'STRUCT', { children: [column('b'), column('b')] })] }],
    ['BINARY without a length', { columns: [column('a', 'BINARY')] }],
    ['ARRAY without an element type', { columns: [column('a', 'ARRAY')] }],
    ['STRUCT without children', { columns: [column('a', 'STRUCT')] }],
    ['a scale above the precision', { columns: [column('a', 'DECIMAL', { precision: 2, scale: 3 })] }],
    ['a length beyond 32 bits', { columns: [column('a', 'VARCHAR', { dataLength: 2 ** 31 })] }],
    ['two primary key columns', { columns: [column('a', 'INT', key), column('b', 'INT', key)] }],
    ['a partition on no column', { tablePartition: { columns: [{ columnName: 'day' }] } }],
    ['a constraint on no column', { tableConstraints: [{ constraintType: 'UNIQUE', columns: ['day'] }] }],
    ['a repeated constraint', { tableConstraints: [uniqueId, uniqueId] }],
    ['a quote in the name', { name: 'a"b' }],
    ['a quote in a column name', { columns: [column('a"b')] }],
    ['a double colon in the name', { name: 'a::b' }],
    ['a name of 257 characters', { name: 'a'.repeat(257) }],
    ['two exclusive tags', { tags: [label('PII.Sensitive'), label('PII.None')] }],
  ])('refuses %s', async (_, extra) => {
    expect((await bot.send('POST', '/tables', tableRequest(extra))).status).toBe(400);
  });

  it('checks only top-level columns, and lower-cases the display type', async () => {
    const children = [column('Raw', 'BINARY')];
    const table = await newTable({ columns: [column('s', 'STRUCT', { dataTypeDisplay: 'STRUCT<Raw>', children })] });
    expect((await table.read()).columns).toMatchObject([
      { dataTypeDisplay: 'struct<raw>', children: [{ fullyQualifiedName: `${table.fqn}.s.Raw` }] },
    ]);
  });
});

describe('reading', () => {
  it('shows the location unasked and all fields for a star, and refuses an unknown one', async () => {
    const { path } = await newTable({ schemaDefinition: 'CREATE TABLE t', locationPath: 's3://lake/t' });

    expect((await bot.get(path)).locationPath).toBe('s3://lake/t');
    expect((await bot.get(`${path}?fields=*`)).schemaDefinition).toBe('CREATE TABLE t');
    expect((await bot.send('GET', `${path}?fields=nonsense`)).status).toBe(400);
  });

  it('pages back through a list that is sorted by name, and ignores the service filter', async () => {
    const own = unique('list');
    await newTable();
    for (const name of ['c', 'a', 'b']) await bot.createTable([own, 'default', 'db', name], [column('id')]);
    const first = await bot.get(`/tables?database=${own}&limit=2`);
    const second = await bot.get(`/tables?database=${own}&limit=2&after=${encodeURIComponent(first.paging.after)}`);
    const back = await bot.get(`/tables?database=${own}&limit=2&before=${encodeURIComponent(second.paging.before)}`);

    expect([...first.data, ...second.data].map(({ name }) => name)).toEqual(['a', 'b', 'c']);
    expect(second.paging.after).toBeUndefined();
    expect(back.data).toEqual(first.data);
    expect((await bot.get(`/tables?service=${own}`)).paging.total).toBeGreaterThan(3);
  });

  it('gives ten hits of a search at most', async () => {
    const prefix = unique('Found');
    for (let index = 0; index < 11; index++) await newTable({ name: `${prefix}_${index}` });
    const query = `index=table_search_index&fieldName=fullyQualifiedName&fieldValue=*.${prefix.toLowerCase()}_*&size=50`;
    const search = async () => (await bot.get(`/search/fieldQuery?${query}`)).hits;

    await expect.poll(async () => (await search()).total.value, { timeout: 30_000, interval: 200 }).toBe(11);
    expect((await search()).hits).toHaveLength(10);
  });
});

describe('deleting', () => {
  it('deletes a parent only recursively, and a PUT of it brings back its children', async () => {
    const own = unique('tree');
    const table = await bot.createTable([own, 'default', 'db', 't'], [column('id')]);
    const path = `/databaseSchemas/${table.databaseSchema.id}`;
    expect((await bot.send('DELETE', path)).status).toBe(400);

    await bot.delete(`${path}?recursive=true`);
    expect(await bot.get(`/tables/${table.id}`)).toBeUndefined();

    await bot.put('/databaseSchemas', { name: 'db', database: `${own}.default` });
    expect(await bot.get(`/tables/${table.id}`)).toMatchObject({ deleted: false });
  });
});
