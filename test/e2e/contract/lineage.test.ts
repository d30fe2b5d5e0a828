import { describe, expect, it } from 'vitest';
import { add, column, openFixture } from './fixture.ts';

const { bot, person, newTable, newPipeline } = await openFixture();

/** Two tables with the columns `a` and `b`, and an edge that maps each to its namesake. */
async function linkedTables(details: object = {}) {
  const columns = [column('a'), column('b')];
  const [source, target] = [await newTable({ columns }), await newTable({ columns })];
  const mapping = (from: string, to = from) => ({
    fromColumns: [`${source.fqn}.${from}`],
    toColumn: `${target.fqn}.${to}`,
  });
  const columnsLineage = [mapping('a'), mapping('b')];
  await bot.putEdge(source.fqn, target.fqn, {
    source: 'OpenLineage',
    sqlQuery: 'select 1',
    columnsLineage,
    ...details,
  });
  const edge = () => bot.edge(source.fqn, target.fqn);
  const mappings = async () => (await edge()).columnsLineage ?? [];
  return { source, target, mapping, edge, mappings, path: `/lineage/table/${source.id}/table/${target.id}` };
}

describe('writing an edge', () => {
  it('replaces the details whole, whoever wrote them', async () => {
    const { source, target, edge, mappings } = await linkedTables();
    await person.putEdge(source.fqn, target.fqn);

    expect((await edge()).source).toBe('Manual');
    expect((await edge()).sqlQuery).toBeUndefined();
    expect(await mappings()).toEqual([]);
  });

  it('keeps a repeated mapping', async () => {
    const { source, target, mapping, mappings } = await linkedTables();
    await bot.putEdge(source.fqn, target.fqn, { columnsLineage: [mapping('a'), mapping('a')] });
    expect(await mappings()).toEqual([mapping('a'), mapping('a')]);
  });

  it('accepts a self edge', async () => {
    const { fqn } = await newTable();
    await bot.putEdge(fqn, fqn);
    expect(await bot.upstream(fqn)).toEqual([fqn]);
  });

  it('patches details, keeping the creator and filtering columns', async () => {
    const { path, mapping, edge } = await linkedTables();
    await person.patch(path, [add('/description', 'Checked'), add('/columnsLineage/-', mapping('missing'))]);
    const details = await edge();

    expect(details).toMatchObject({ description: 'Checked', source: 'OpenLineage', createdBy: 'ingestion-bot' });
    expect(details.updatedBy).not.toBe('ingestion-bot');
    expect(details.columnsLineage).toHaveLength(2);
  });
});

describe('deleting', () => {
  it("deletes an edge by the names of its ends, even a soft-deleted one's", async () => {
    const { source, target, edge } = await linkedTables();
    await bot.delete(source.path);
    await bot.delete(`/lineage/table/name/${source.fqn}/table/name/${target.fqn}`);
    expect(await edge()).toBeUndefined();
  });

  it("loses a hard-deleted table's edges for good", async () => {
    const { source, target } = await linkedTables();
    await bot.delete(`${source.path}?hardDelete=true`);
    await bot.post('/tables', source.request);
    expect(await bot.upstream(target.fqn)).toEqual([]);
  });

  it('deletes by source only the edges into the entity', async () => {
    const { source, target } = await linkedTables();
    const drawn = await newTable();
    await person.putEdge(drawn.fqn, target.fqn);
    await bot.putEdge(target.fqn, source.fqn, { source: 'OpenLineage' });
    await bot.delete(`/lineage/table/${target.id}/type/OpenLineage`);
    expect([await bot.upstream(target.fqn), await bot.upstream(source.fqn)]).toEqual([[drawn.fqn], [target.fqn]]);
  });

  it.each([
    ['by source', (id: string) => `/lineage/pipeline/${id}/type/PipelineLineage`],
    ['the pipeline', (id: string) => `/pipelines/${id}?hardDelete=true`],
  ])('takes even a manual edge that names a pipeline when deleting %s', async (_, pathOf) => {
    const { id, fullyQualifiedName } = await newPipeline();
    const { edge } = await linkedTables({ source: 'Manual', pipeline: { id, type: 'pipeline' } });
    expect((await edge()).pipeline).toMatchObject({ fullyQualifiedName });

    await bot.delete(pathOf(id));
    expect(await edge()).toBeUndefined();
  });
});

describe('reading a graph', () => {
  it('follows edges to the depth asked for, and no deeper than three', async () => {
    const { source, target } = await linkedTables();
    await bot.putEdge((await newTable()).fqn, source.fqn);
    const path = `/lineage/table/name/${target.fqn}?upstreamDepth=`;

    expect((await bot.get(`${path}1`)).upstreamEdges).toHaveLength(1);
    expect((await bot.get(`${path}2`)).upstreamEdges).toHaveLength(2);
    expect((await bot.send('GET', `${path}4`)).status).toBe(400);
  });
});

describe('when a table changes', () => {
  it("leaves the mappings of a dropped struct's children dangling", async () => {
    const { source, target, mapping, mappings } = await linkedTables();
    await person.patch(target.path, [add('/columns/-', column('s', 'STRUCT', { children: [column('x')] }))]);
    await bot.putEdge(source.fqn, target.fqn, { columnsLineage: [mapping('a', 's'), mapping('a', 's.x')] });
    await bot.patch(target.path, [{ op: 'remove', path: '/columns/2' }]);
    expect(await mappings()).toEqual([mapping('a', 's.x')]);
  });

  it("follows a change of letter case, and overwrites the SQL with the table's definition", async () => {
    const { target, mapping, edge } = await linkedTables();
    const columns = [column('A'), column('b')];
    await bot.put('/tables', { ...target.request, columns, description: 'Text', schemaDefinition: 'CREATE TABLE t' });
    expect(await edge()).toMatchObject({
      columnsLineage: [mapping('a', 'A'), mapping('b')],
      sqlQuery: 'CREATE TABLE t',
    });
  });
});
