import { describe, expect, it } from 'vitest';
import { add, column, label, openFixture, tagNames, unique } from './fixture.ts';

const { bot, person, newTable, newPipeline, registerProperty, service } = await openFixture();

describe('PUT of an existing table', () => {
  it('makes no version when nothing differs', async () => {
    const { request, read } = await newTable({ description: 'Orders' });
    expect((await bot.send('PUT', '/tables', request)).status).toBe(200);
    expect((await read()).version).toBe(0.1);
  });

  it('keeps descriptions from a bot, but not from a person', async () => {
    const { request, read } = await newTable({
      description: 'Old',
      columns: [column('id', 'INT', { description: 'Old' })],
    });
    await bot.put('/tables', {
      ...request,
      description: 'New',
      columns: [column('id', 'INT', { description: 'New' })],
    });
    expect(await read()).toMatchObject({ description: 'Old', columns: [{ description: 'Old' }] });

    await person.put('/tables', { ...request, description: 'New', columns: [column('id')] });
    const table = await read();
    expect([table.description, table.columns[0].description]).toEqual(['New', undefined]);
  });

  it('wipes the display name and the dbt model, if it omits them', async () => {
    const { request, path, read } = await newTable();
    await person.patch(path, [add('/displayName', 'Orders')]);
    await bot.put(`${path}/dataModel`, { modelType: 'DBT', sql: 'select 1' });
    await bot.put('/tables', request);

    const { displayName, dataModel } = await read();
    expect([displayName, dataModel]).toEqual([undefined, undefined]);
  });

  it('unites tags, and refuses a union that clashes', async () => {
    const { request, read } = await newTable({ tags: [label('PII.Sensitive')] });
    await bot.put('/tables', { ...request, tags: [label('Tier.Tier1')] });
    expect(tagNames(await read())).toEqual(['PII.Sensitive', 'Tier.Tier1']);
    expect((await bot.send('PUT', '/tables', { ...request, tags: [label('PII.None')] })).status).toBe(400);
  });

  it("ignores a bot's custom property values, and takes a person's whole", async () => {
    const [first, second] = [
      await registerProperty(unique('a'), 'string'),
      await registerProperty(unique('b'), 'string'),
    ];
    const { request, read } = await newTable({ extension: { [first]: 'old' } });
    await bot.put('/tables', { ...request, extension: { [first]: 'new' } });
    expect((await read()).extension).toEqual({ [first]: 'old' });

    await person.put('/tables', { ...request, extension: { [second]: 'new' } });
    expect((await read()).extension).toEqual({ [second]: 'new' });
  });

  it('takes a retyped column for a new one that has only the old description', async () => {
    const curated = { description: 'Key', displayName: 'Id', tags: [label('PII.None')] };
    const { request, read } = await newTable({ columns: [column('id', 'INT', curated)] });
    await bot.put('/tables', { ...request, columns: [column('id', 'BIGINT')] });

    const { version, columns } = await read();
    expect(version).toBe(1.1);
    expect(columns[0]).toMatchObject({ description: 'Key', tags: [] });
    expect(columns[0].displayName).toBeUndefined();
  });

  it('sorts constraints and their columns', async () => {
    const { request, read } = await newTable({ columns: [column('b'), column('a')] });
    await bot.put('/tables', { ...request, tableConstraints: [{ constraintType: 'UNIQUE', columns: ['b', 'a'] }] });
    expect((await read()).tableConstraints[0].columns).toEqual(['a', 'b']);
  });

  it('moves life cycle times only forward', async () => {
    const { request, read } = await newTable({ lifeCycle: { updated: { timestamp: 1_700_000_002_000 } } });
    const earlier = { timestamp: 1_700_000_001_000 };
    await bot.put('/tables', { ...request, lifeCycle: { created: earlier, updated: earlier } });
    expect((await read()).lifeCycle).toEqual({ created: earlier, updated: { timestamp: 1_700_000_002_000 } });
  });

  it('restores a soft-deleted table', async () => {
    const { id, request, path, read } = await newTable();
    await person.delete(path);
    await bot.put('/tables', request);
    expect(await read()).toMatchObject({ id, deleted: false });
  });
});

describe('PUT of a data model', () => {
  it('erases constraints and the schema definition, adds tags and copies no description', async () => {
    const tableConstraints = [{ constraintType: 'UNIQUE', columns: ['id'] }];
    const { path, read } = await newTable({ tableConstraints, schemaDefinition: 'CREATE TABLE t' });
    const columns = [column('id', 'INT', { description: 'Key', tags: [label('PII.None')] })];
    await bot.put(`${path}/dataModel`, { modelType: 'DBT', sql: 'select 1', tags: [label('Tier.Tier1')], columns });

    const table = await read();
    expect(table).toMatchObject({ version: 0.1, dataModel: { sql: 'select 1' } });
    expect([tagNames(table), tagNames(table.columns[0])]).toEqual([['Tier.Tier1'], ['PII.None']]);
    expect([table.schemaDefinition, table.columns[0].description]).toEqual([undefined, undefined]);
    expect(table.tableConstraints ?? []).toEqual([]);
  });
});

describe('PUT of an existing pipeline', () => {
  it("replaces the tasks, but keeps a task's description from a bot", async () => {
    const { id, name } = await newPipeline({ tasks: [{ name: 'load', description: 'Old' }, { name: 'clean' }] });
    await bot.put('/pipelines', { name, service, tasks: [{ name: 'load', description: 'New' }] });

    expect((await bot.get(`/pipelines/${id}`)).tasks).toBeUndefined();
    expect((await bot.get(`/pipelines/${id}?fields=tasks`)).tasks).toMatchObject([
      { name: 'load', description: 'Old' },
    ]);
  });

  it('does not store a change of task order alone', async () => {
    const { id, name } = await newPipeline({ tasks: [{ name: 'load' }, { name: 'clean' }] });
    await bot.put('/pipelines', {
      name,
      service,
      tasks: [{ name: 'load', downstreamTasks: ['clean'] }, { name: 'clean' }],
    });
    expect((await bot.get(`/pipelines/${id}?fields=tasks`)).tasks[0].downstreamTasks ?? []).toEqual([]);
  });
});
