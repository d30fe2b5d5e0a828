import type { Operation } from 'fast-json-patch';
import { url } from '../../../shared/catalog/api.ts';
import type { ColumnLineage, Edge, EdgeDetails, EdgeEnd, Entity } from '../../../shared/catalog/entities.ts';
import { isPartOf } from '../../../shared/util/collections.ts';
import { isRefused, must, mustHold } from './assertions.ts';
import type { Probe } from './probe.ts';
import { add, column, type Scratch } from './scratch.ts';

interface Linked {
  source: Entity;
  target: Entity;
  sent: Edge;
  mapping(from: string, to?: string): ColumnLineage;
  read(): Promise<Edge>;
  /** Sends these details over those that the edge has, as the engine does. */
  update(details: EdgeDetails): Promise<void>;
}

const endOf = ({ id, fullyQualifiedName: fqn }: Entity): EdgeEnd => ({ id, type: 'table', fqn });

/** Two new tables, and an edge that maps each column to its namesake. */
async function link(scratch: Scratch, more: EdgeDetails = {}): Promise<Linked> {
  const { catalog } = scratch;
  const [source, target] = [await scratch.table(), await scratch.table()];
  const [from, to] = [endOf(source), endOf(target)];
  const mapping = (input: string, output = input): ColumnLineage => ({
    fromColumns: [`${from.fqn}.${input}`],
    toColumn: `${to.fqn}.${output}`,
  });
  const details = {
    source: 'OpenLineage',
    sqlQuery: 'select 1',
    columnsLineage: [mapping('a'), mapping('b')],
    ...more,
  };
  const sent = { from, to, details };
  await catalog.createEdge(sent);
  async function read(): Promise<Edge> {
    const edge = (await catalog.edgesOf(to, 'in'))?.find((one) => one.from.id === from.id);
    must(edge, 'the edge is not there');
    return edge;
  }
  async function update(changed: EdgeDetails): Promise<void> {
    const observed = await read();
    await catalog.updateEdge(observed, { ...observed.details, ...changed });
  }
  return { source, target, sent, mapping, read, update };
}

/** Changes the column `b` at each end of an edge in turn, and says whether its mappings or the edge's SQL survived. */
async function keptThrough(scratch: Scratch, change: Operation, mend = false): Promise<string> {
  const kept = new Set<string>();
  for (const end of ['target', 'source'] as const) {
    const { sent, mapping, read, update, [end]: table } = await link(scratch);
    await scratch.patch(table, [change]);
    const { columnsLineage = [], sqlQuery } = (await read()).details;
    mustHold("the other column's mapping", columnsLineage[0], mapping('a'));
    if (columnsLineage.length === 2) kept.add('its mappings');
    if (sqlQuery) kept.add("the edge's SQL");
    if (!mend) continue;
    await update(sent.details);
    mustHold('the mended edge', (await read()).details, sent.details);
  }
  return [...kept].join(' and ');
}

export const EDGE_PROBES: Probe[] = [
  {
    name: 'edge',
    assumes: 'An edge is stored with its source, SQL, pipeline and mappings, and both ends show it at once',
    otherwise: 'Lineage is missing, or written again at every event',
    async run(scratch): Promise<void> {
      const { id } = await scratch.pipeline('linking');
      const { sent, read } = await link(scratch, { pipeline: { id, type: 'pipeline' } });
      mustHold('the edge', (await read()).details, sent.details);
      mustHold('its source', { edges: await scratch.catalog.edgesOf(sent.from, 'both') }, { edges: [sent] });
    },
  },
  {
    name: 'nested-mapping',
    assumes: "An edge maps a container's column to a nested column of a table",
    otherwise: 'Column lineage from files, or into structs, is missing',
    async run(scratch): Promise<void> {
      const { catalog, name: service } = scratch;
      const fqn = `${service}.mapped`;
      const dataModel = { columns: [column('a')] };
      const { id } = await scratch.create('container', fqn, { name: 'mapped', service, dataModel });
      const to = endOf(await scratch.table({ columns: [column('s', 'STRUCT', { children: [column('a')] })] }));
      const columnsLineage = [{ fromColumns: [`${fqn}.a`], toColumn: `${to.fqn}.s.a` }];
      const sent: Edge = {
        from: { id, type: 'container', fqn },
        to,
        details: { source: 'OpenLineage', columnsLineage },
      };
      await catalog.createEdge(sent);
      mustHold('the edge', (await catalog.edgesOf(to, 'in'))?.[0]?.details, sent.details);
    },
  },
  {
    name: 'pipeline-graph',
    assumes: "A pipeline's graph lists the edges that only name it, and they can be told from its own",
    otherwise: "Lakeline takes an edge between two tables for one of the pipeline's",
    async run(scratch): Promise<string | undefined> {
      const { catalog } = scratch;
      const { id, fullyQualifiedName: fqn } = await scratch.pipeline('named');
      const { source, target } = await link(scratch, { pipeline: { id, type: 'pipeline' } });
      mustHold('the pipeline', { edges: await catalog.edgesOf({ id, type: 'pipeline', fqn }, 'both') }, { edges: [] });
      const listed = {
        upstreamEdges: [{ fromEntity: source.id, toEntity: id }],
        downstreamEdges: [{ fromEntity: id, toEntity: target.id }],
      };
      const graph = await catalog.get(url`/lineage/pipeline/${id}`);
      return isPartOf(listed, graph) ? undefined : "A pipeline's graph does not put it at one end of such an edge";
    },
  },
  {
    name: 'edge-patch',
    assumes: "A patch changes an edge's SQL and mappings, and leaves its description alone",
    otherwise: 'Column lineage goes stale, or what people wrote on an edge is lost',
    async run(scratch): Promise<void> {
      const { mapping, read, update } = await link(scratch, { description: 'Kept' });
      const changed = { sqlQuery: 'select 2', columnsLineage: [mapping('a', 'b')] };
      await update(changed);
      mustHold('the edge', (await read()).details, { ...changed, description: 'Kept', source: 'OpenLineage' });
    },
  },
  {
    name: 'stale-edge-patch',
    assumes: "A patch that tests an edge's updatedAt is refused once somebody else has written",
    otherwise: 'Lakeline can overwrite a mapping that a person has just drawn',
    async run(scratch): Promise<void> {
      const observed = await (await link(scratch)).read();
      must(observed.details.updatedAt, 'the edge has no updatedAt');
      const stale = { ...observed, details: { ...observed.details, updatedAt: observed.details.updatedAt - 1 } };
      const patch = scratch.catalog.updateEdge(stale, { ...stale.details, sqlQuery: 'select 2' });
      must(await isRefused(patch, 400, 500), 'it was accepted');
    },
  },
  {
    name: 'edge-delete',
    assumes: 'Deleting an edge removes it and no other, and can be repeated',
    otherwise: "Lineage that is no longer true stays, or other people's edges go",
    async run(scratch): Promise<string | undefined> {
      const { catalog } = scratch;
      const { sent } = await link(scratch);
      const other = { from: endOf(await scratch.table()), to: sent.to, details: { source: 'OpenLineage' } };
      await catalog.createEdge(other);
      await catalog.deleteEdge(sent);
      mustHold('the table', { edges: await catalog.edgesOf(sent.to, 'in') }, { edges: [other] });
      const again = catalog.write({ method: 'DELETE', path: url`/lineage/table/${sent.from.id}/table/${sent.to.id}` });
      return (await isRefused(again, 404)) ? undefined : 'Deleting an edge that is gone is not refused';
    },
  },
  {
    name: 'unknown-column',
    assumes: 'A mapping of a column that does not exist is dropped, and the rest of the edge is stored',
    otherwise: 'An edge is tried again when one of its columns has just been dropped',
    minor: true,
    async run(scratch): Promise<void> {
      const { sent, mapping, read, update } = await link(scratch);
      await update({ columnsLineage: [mapping('a'), mapping('absent')] });
      mustHold('the edge', (await read()).details, { columnsLineage: [mapping('a')] });
      const partlyKnown = { ...mapping('b'), fromColumns: [`${sent.from.fqn}.b`, `${sent.from.fqn}.absent`] };
      const columnsLineage = [mapping('A', 'a'), mapping('a', 'absent'), partlyKnown];
      await scratch.catalog.createEdge({ ...sent, details: { ...sent.details, columnsLineage } });
      mustHold('the edge that was put', (await read()).details, { columnsLineage: [mapping('b')] });
    },
  },
  {
    name: 'retype-lineage',
    assumes: "Retyping a column drops its mappings and the edge's SQL, but no more, and both can be put back",
    otherwise: 'A change of type loses lineage',
    async run(scratch): Promise<string | undefined> {
      const kept = await keptThrough(scratch, add('/columns', [column('a'), column('b', 'BIGINT')]), true);
      return kept ? `Retyping a column keeps ${kept}` : undefined;
    },
  },
  {
    name: 'rename-lineage',
    assumes: "Renaming or dropping a column drops its mappings and the edge's SQL, but no more",
    otherwise: "A change of one column loses the other columns' lineage",
    async run(scratch): Promise<string | undefined> {
      const renamed = await keptThrough(scratch, add('/columns', [column('a'), column('c')]));
      const dropped = await keptThrough(scratch, add('/columns', [column('a')]));
      if (renamed) return `Renaming a column keeps ${renamed}`;
      return dropped ? `Dropping a column keeps ${dropped}` : undefined;
    },
  },
  {
    name: 'folding',
    assumes: "A patch is folded into the last, which drops a new column's mappings, unless it has If-Match",
    otherwise: 'The lineage of a new column vanishes at the next commit',
    async run(scratch): Promise<string | undefined> {
      const survives = async (ifMatch: boolean): Promise<boolean> => {
        const { target, mapping, read, update } = await link(scratch);
        await scratch.patch(target, [add('/columns/-', column('c'))]);
        await update({ columnsLineage: [mapping('a', 'c')] });
        await scratch.patch(target, [add('/description', 'Unrelated')], { ifMatch });
        return (await read()).details.columnsLineage?.length === 1;
      };
      must(await survives(true), 'a patch with If-Match dropped the mapping');
      return (await survives(false)) ? "A patch of other fields keeps a new column's mappings" : undefined;
    },
  },
  {
    name: 'deleted-end',
    assumes: "A soft-deleted table's edges stay, with that end marked as deleted, and return with it",
    otherwise: 'Edges that people drew are lost when a table is dropped and made again',
    async run(scratch): Promise<void> {
      const { source, sent, read } = await link(scratch);
      await scratch.catalog.softDelete('table', source);
      mustHold('the deleted end', (await read()).from, { deleted: true });
      await scratch.catalog.restore('table', source);
      mustHold('the restored edge', (await read()).details, sent.details);
    },
  },
  {
    name: 'deleted-end-writes',
    assumes: 'A soft-deleted table has no graph, and its edges can be deleted but not written',
    otherwise: 'Lineage that is no longer true returns with a restored table',
    minor: true,
    async run(scratch): Promise<string | undefined> {
      const { catalog } = scratch;
      const { source, sent, update } = await link(scratch);
      await catalog.softDelete('table', source);
      const hasGraph = await catalog.edgesOf(sent.from, 'both');
      const refusals = [
        await isRefused(update({ sqlQuery: 'select 2' }), 404),
        await isRefused(catalog.createEdge(sent), 404),
      ];
      await catalog.deleteEdge(sent);
      mustHold('the live end', { edges: await catalog.edgesOf(sent.to, 'in') }, { edges: [] });
      if (refusals.includes(false)) return "A soft-deleted table's edges can be written";
      return hasGraph && 'A soft-deleted table has a graph';
    },
  },
];
