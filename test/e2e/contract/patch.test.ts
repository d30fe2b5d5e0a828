import { describe, expect, it } from 'vitest';
import { add, ifMatch, label, openFixture } from './fixture.ts';

const { bot, person, newTable } = await openFixture();

describe('PATCH', () => {
  it.each([
    ['fileFormat', 'parquet'],
    ['schemaDefinition', 'CREATE TABLE t'],
  ])('echoes a change of %s, but stores it only beside a tracked change', async (field, value) => {
    const { path, read } = await newTable();
    expect((await bot.patch(path, [add(`/${field}`, value)]))[field]).toEqual(value);
    expect((await read())[field]).toBeUndefined();

    await bot.patch(path, [add(`/${field}`, value), add('/description', 'Tracked')]);
    expect((await read())[field]).toEqual(value);
  });

  it('does not notice a new display type', async () => {
    const { path, read } = await newTable();
    await bot.patch(path, [add('/columns/0/dataTypeDisplay', 'integer')]);
    expect((await read()).columns).toMatchObject([{ dataTypeDisplay: 'int' }]);
  });

  it('stores a source hash, and whatever comes with it, without a version', async () => {
    const { path, read } = await newTable();
    await bot.patch(path, [add('/sourceHash', 'abc'), add('/fileFormat', 'parquet')]);
    expect(await read()).toMatchObject({ version: 0.1, sourceHash: 'abc', fileFormat: 'parquet' });
  });

  it('does not rewrite a label that is there already', async () => {
    const { path, read } = await newTable({ tags: [label('PII.None')] });
    await bot.patch(path, [add('/tags/0/labelType', 'Automated'), add('/description', 'Tracked')]);
    expect((await read()).tags).toMatchObject([{ labelType: 'Manual' }]);
  });

  it.each([
    ['a failed test', { op: 'test', path: '/columns/0/name', value: 'other' }],
    ['replacing an absent value', { op: 'replace', path: '/description', value: 'Text' }],
    ['a key of an absent extension', add('/extension/key', 'value')],
    ['an unknown field', add('/format', 'delta')],
    ['an unknown enum value', add('/tableType', 'Delta')],
  ])('answers 500 to %s', async (_, operation) => {
    const { path } = await newTable();
    expect((await bot.send('PATCH', path, [operation])).status).toBe(500);
  });

  it('fails a test of a whole version number', async () => {
    const { path, read } = await newTable();
    for (let step = 0; step < 9; step++) await (step % 2 ? bot : person).patch(path, [add('/description', `${step}`)]);
    expect((await read()).version).toBe(1);
    expect((await bot.send('PATCH', path, [{ op: 'test', path: '/version', value: 1 }])).status).toBe(500);
  });

  it('neither renames nor deletes a table, and wants its own content type', async () => {
    const { path, request, read } = await newTable();
    await bot.patch(path, [add('/name', 'other'), add('/description', 'Text')]);

    expect((await read()).name).toBe(request.name);
    expect((await bot.send('PATCH', path, [add('/deleted', true)])).status).toBe(400);
    expect((await bot.send('PATCH', path, [], { 'content-type': 'application/json' })).status).toBe(415);
  });

  it('records who wrote each description', async () => {
    const { path, read } = await newTable();
    await bot.patch(`${path}?changeSource=Automated`, [add('/description', 'Text')]);
    await person.patch(path, [add('/columns/0/description', 'Key')]);
    expect((await read()).changeDescription.changeSummary).toMatchObject({
      description: { changedBy: 'ingestion-bot', changeSource: 'Automated' },
      'columns.id.description': { changeSource: 'Manual' },
    });
  });
});

describe('If-Match', () => {
  it('refuses a stale version', async () => {
    const table = await newTable();
    await person.patch(table.path, [add('/description', 'Theirs')]);
    expect((await bot.send('PATCH', table.path, [add('/description', 'Ours')], ifMatch(table))).status).toBe(412);
  });

  it('loses a column tag even when a common field changes too', async () => {
    const table = await newTable();
    await bot.patch(
      table.path,
      [add('/columns/0/tags', [label('PII.None')]), add('/description', 'Text')],
      ifMatch(table),
    );
    expect(await table.read()).toMatchObject({ description: 'Text', columns: [{ tags: [] }] });
  });
});

describe('folding', () => {
  it("keeps the version on the same user's next patch, and takes it back when that undoes the first", async () => {
    const { path, read } = await newTable({ description: 'Zero' });
    const versions = [];
    for (const text of ['One', 'Two', 'Zero']) {
      await bot.patch(path, [add('/description', text)]);
      versions.push((await read()).version);
    }
    expect(versions).toEqual([0.2, 0.2, 0.1]);
  });

  it('happens neither across users nor under If-Match', async () => {
    const { path, read } = await newTable();
    await person.patch(path, [add('/description', 'One')]);
    await bot.patch(path, [add('/description', 'Two')]);
    await bot.patch(path, [add('/description', 'Three')], ifMatch(await read()));
    expect((await read()).version).toBe(0.4);
  });
});
