import { describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { arrayOf, field, struct } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';
import { namesOf, tagsOf } from '../../support/lake-table.ts';
import { uniqueName } from '../../support/lakeline.ts';

const lake = await sharedLake();
const { person } = lake.catalog;
const mapped = (name: string, id: number, type = 'string') => field(name, type, { id });

describe('a folder whose key is no name for the catalog', () => {
  it.each(['a"b', 'a::b', 'a>b', 'a*b?', 'a#b;c', 'back\\slash', ' spaced ', `${'long/'.repeat(70)}end`])(
    'gets one table: %j',
    async (key) => {
      const { table } = lake.create({}, lake.at(`odd/${key}`));
      const created = (await table.call()).changes.find(({ type }) => type === 'table');
      expect((await person.table(created.name)).locationPath).toBe(table.location);
      expect(await lake.writesDuring(() => table.call())).toEqual([]);
    },
  );
});

describe('a large schema', () => {
  it('of 2,000 columns is written, and then changed', async () => {
    const fields = Array.from({ length: 2000 }, (_, index) => mapped(`c${index}`, index + 1));
    const { table, log } = await lake.published({ fields });
    await table.curate('c1999', { description: 'The last' });
    log.alter({ fields: fields.slice(1) });
    expect(namesOf((await table.publish()).columns)).toEqual(namesOf(fields.slice(1)));
    expect((await table.curation('c1999')).description).toBe('The last');
  });

  it('of 20 levels has children down to the last', async () => {
    const levels = Array.from({ length: 20 }, (_, index) => `l${index}`);
    const nested = levels.reduceRight(
      (inner, name, index) => field(name, index % 2 ? struct(inner) : arrayOf(struct(inner))),
      field('leaf', 'date'),
    );
    const { table } = await lake.published({ fields: [nested] });
    expect((await table.column(`${levels.join('.')}.leaf`)).dataType).toBe('DATE');
  });
});

describe('a renamed column', () => {
  async function renaming(from = 'a', to = 'b') {
    const { table, log } = await lake.published({ fields: [mapped('key', 1), mapped(from, 2)] });
    const rename = () => {
      log.alter({ fields: [mapped('key', 1), mapped(to, 2)] });
      return table.publish();
    };
    return { table, log, rename, id: (await table.entity()).id };
  }

  it('keeps its mapping when its names hold a dot and a slash', async () => {
    const { table, rename } = await renaming('a.x', 'b.y/~0');
    const edges = await table.drawEdges(['"a.x"']);
    await rename();
    expect(await edges.found(table)).toEqual(edges.expected(table, ['"b.y/~0"']));
  });

  it('keeps the edge’s pipeline, description, source and function', async () => {
    const { table, rename } = await renaming();
    const { source } = await table.drawEdges(['a']);
    const service = uniqueName('jobs');
    await person.post('/services/pipelineServices', { name: service, serviceType: 'CustomPipeline' });
    const pipeline = { id: (await person.post('/pipelines', { name: 'load', service })).id, type: 'pipeline' };
    const details = (column: string) => ({
      pipeline,
      description: 'Nightly',
      source: 'QueryLineage',
      columnsLineage: [{ fromColumns: [`${source}.c0`], toColumn: `${table.fqn}.${column}`, function: 'upper(c0)' }],
    });
    await person.putEdge(source, table.fqn, details('a'));
    await rename();
    expect(await person.edge(source, table.fqn)).toMatchObject(details('b'));
  });

  it('keeps its place among several sources of one column', async () => {
    const { table, rename } = await renaming();
    const { target } = await table.drawEdges(['a']);
    const mapping = (column: string) => ({
      fromColumns: [`${table.fqn}.${column}`, `${table.fqn}.key`],
      toColumn: `${target}.c0`,
    });
    await person.putEdge(table.fqn, target, { columnsLineage: [mapping('a')] });
    await rename();
    const { columnsLineage } = await person.edge(table.fqn, target);
    const sorted = columnsLineage.map((one: Json) => ({ ...one, fromColumns: one.fromColumns.toSorted() }));
    expect(sorted).toEqual([mapping('b')]);
  });

  it('is applied though a neighbour is soft-deleted, whose mapping returns with it', async () => {
    const { table, rename } = await renaming();
    const edges = await table.drawEdges(['a']);
    const { id } = await person.table(edges.target);
    await person.delete(`/tables/${id}`);
    expect(namesOf((await rename()).columns)).toEqual(['key', 'b']);
    await person.put('/tables/restore', { id });
    await (await lake.server()).post('/functions/reconcile');
    expect(await edges.found(table)).toEqual(edges.expected(table, ['b']));
  });

  it('keeps its mapping when the table at the other end is renamed at the same time', async () => {
    const [from, to] = [await renaming(), await renaming('x', 'y')];
    const mapping = (source: string, target: string) => [
      { fromColumns: [`${from.table.fqn}.${source}`], toColumn: `${to.table.fqn}.${target}` },
    ];
    await person.putEdge(from.table.fqn, to.table.fqn, { sqlQuery: 'select a', columnsLineage: mapping('a', 'x') });
    await Promise.all([from.rename(), to.rename()]);
    expect(await person.edge(from.table.fqn, to.table.fqn)).toMatchObject({
      sqlQuery: 'select a',
      columnsLineage: mapping('b', 'y'),
    });
  });

  it('stays in a person’s constraint, which goes when the column is dropped', async () => {
    const { table, log, rename, id } = await renaming();
    const value = [{ constraintType: 'UNIQUE', columns: ['a'] }];
    await person.patch(`/tables/${id}`, [{ op: 'add', path: '/tableConstraints', value }]);
    expect((await rename()).tableConstraints).toMatchObject([{ constraintType: 'UNIQUE', columns: ['b'] }]);
    log.alter({ fields: [mapped('key', 1)] });
    expect((await table.publish()).tableConstraints ?? []).toEqual([]);
  });

  it('keeps a glossary term', async () => {
    const { rename, id } = await renaming();
    const glossary = uniqueName('glossary');
    await person.post('/glossaries', { name: glossary, description: 'Words' });
    await person.post('/glossaryTerms', { name: 'Customer', glossary, description: 'Who buys' });
    const value = { tagFQN: `${glossary}.Customer`, source: 'Glossary', labelType: 'Manual', state: 'Confirmed' };
    await person.patch(`/tables/${id}`, [{ op: 'add', path: '/columns/1/tags/-', value }]);
    expect((await rename()).columns[1].tags).toMatchObject([value]);
  });

  it('keeps its tag when column mapping is turned on only for the rename', async () => {
    const { table, log } = await lake.published({ fields: [field('a', 'string')] });
    await table.curate('a', { tags: ['PII.Sensitive'] });
    const metadata = { 'delta.columnMapping.id': 1, 'delta.columnMapping.physicalName': 'a' };
    log.commit('UPGRADE PROTOCOL', [{ protocol: { minReaderVersion: 2, minWriterVersion: 5 } }]);
    log.alter({ fields: [{ ...field('b', 'string'), metadata }] });
    expect(tagsOf((await table.publish()).columns[0])).toEqual(['PII.Sensitive']);
  });
});

describe('what a person deletes for good', () => {
  it('comes back whole at the next commit, if it is a table', async () => {
    const { table, log } = await lake.published({ description: 'From the log' });
    await person.delete(`/tables/${(await table.entity()).id}?hardDelete=true`);
    log.append(3);
    expect(await table.publish()).toMatchObject({ description: 'From the log', extension: { deltaRowCount: 3 } });
    expect(await table.history()).toMatchObject([{ rowCount: 3 }]);
  });

  it('is made again for a new table, if it is a schema', async () => {
    const inSchema = (name: string) => lake.at(`gone.db/${name}`, lake.hiveName('gone', name));
    const { table } = await lake.published({}, inSchema('first'));
    await person.delete(`/databaseSchemas/${(await table.entity()).databaseSchema.id}?hardDelete=true&recursive=true`);
    expect((await lake.create({}, inSchema('second')).table.publish()).deleted).toBe(false);
  });
});
