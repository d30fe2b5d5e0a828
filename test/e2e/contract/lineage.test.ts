import { describe, expect, it } from 'vitest';
import { add, column, ifMatch, openFixture } from './fixture.ts';

const { bot, person, service, newTable, newPipeline } = await openFixture();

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

  it('drops unknown columns without a word, by exact case', async () => {
    const { source, target, mapping, mappings } = await linkedTables();
    const partlyKnown = { ...mapping('a'), fromColumns: [`${source.fqn}.a`, `${source.fqn}.missing`] };
    const columnsLineage = [partlyKnown, mapping('B', 'b'), mapping('b', 'missing'), mapping('a')];
    await bot.putEdge(source.fqn, target.fqn, { columnsLineage });
    expect(await mappings()).toEqual([mapping('a'), mapping('a')]);
  });

  it("maps a container's columns to nested ones", async () => {
    await bot.put('/services/storageServices', { name: service, serviceType: 'S3' });
    const bucket = await bot.put('/containers', { name: 'lake', service });
    const parent = { id: bucket.id, type: 'container' };
    await bot.put('/containers', { name: 'raw', service, parent, dataModel: { columns: [column('a')] } });
    const target = await newTable({ columns: [column('s', 'STRUCT', { children: [column('a')] })] });
    const columnsLineage = [{ fromColumns: [`${service}.lake.raw.a`], toColumn: `${target.fqn}.s.a` }];
    await bot.putEdge(`${service}.lake.raw`, target.fqn, { columnsLineage });
    expect(await bot.edge(`${service}.lake.raw`, target.fqn)).toMatchObject({ columnsLineage });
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
  it('answers 404 for an edge that is already gone', async () => {
    const { path, edge } = await linkedTables();
    await bot.delete(path);
    expect(await edge()).toBeUndefined();
    expect((await bot.send('DELETE', path)).status).toBe(404);
  });

  it("keeps a soft-deleted table's edges, which can be deleted but not written", async () => {
    const { source, target, path, edge } = await linkedTables();
    await bot.delete(source.path);

    expect((await bot.get(`/lineage/table/${target.id}`)).nodes).toMatchObject([{ id: source.id, deleted: true }]);
    expect(await bot.upstream(target.fqn)).toEqual([]);
    expect(await bot.get(`/lineage/table/${source.id}`)).toBeUndefined();
    await expect(bot.putEdge(source.fqn, target.fqn)).rejects.toThrow('404');
    await expect(bot.patch(path, [add('/description', 'Text')])).rejects.toThrow('404');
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

  it('puts a pipeline in place of one end of the edges that name it', async () => {
    const { id } = await newPipeline();
    const { source, target } = await linkedTables({ pipeline: { id, type: 'pipeline' } });
    expect(await bot.get(`/lineage/pipeline/${id}`)).toMatchObject({
      upstreamEdges: [{ fromEntity: source.id, toEntity: id }],
      downstreamEdges: [{ fromEntity: id, toEntity: target.id }],
    });
  });
});

describe('when a table changes', () => {
  it.each([
    ['dropped', { op: 'remove', path: '/columns/1' }],
    ['renamed', add('/columns/1/name', 'c')],
    ['widened', add('/columns/1/dataType', 'BIGINT')],
  ])('loses the SQL and the mapping of a %s column, at either end', async (_, operation) => {
    for (const end of ['source', 'target'] as const) {
      const tables = await linkedTables();
      await bot.patch(tables[end].path, [operation]);
      expect(await tables.mappings()).toEqual([tables.mapping('a')]);
      expect((await tables.edge()).sqlQuery).toBeUndefined();
    }
  });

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

  it.each([
    ['loses', false, 0],
    ['keeps, under If-Match,', true, 1],
  ])("%s a new column's mapping on the same user's next patch", async (_, guarded, expected) => {
    const { source, target, mapping, mappings } = await linkedTables();
    const widened = await bot.patch(target.path, [add('/columns/-', column('c'))]);
    await bot.putEdge(source.fqn, target.fqn, { columnsLineage: [mapping('a', 'c')] });
    await bot.patch(target.path, [add('/description', 'Unrelated')], guarded ? ifMatch(widened) : {});
    expect(await mappings()).toHaveLength(expected);
  });
});
