import type { ColumnLineage, Edge, EdgeDetails, EdgeEnd, Entity } from '../../../shared/catalog/entities.ts';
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
    const held = await read();
    await catalog.updateEdge(held, { ...held.details, ...changed });
  }
  return { source, target, sent, mapping, read, update };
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
      const held = await (await link(scratch)).read();
      must(held.details.updatedAt, 'the edge has no updatedAt');
      const stale = { ...held, details: { ...held.details, updatedAt: held.details.updatedAt - 1 } };
      const patch = scratch.catalog.updateEdge(stale, { ...stale.details, sqlQuery: 'select 2' });
      must(await isRefused(patch, 400, 500), 'it was accepted');
    },
  },
  {
    name: 'edge-delete',
    assumes: 'Deleting an edge removes it and no other, and can be repeated',
    otherwise: "Lineage that is no longer true stays, or other people's edges go",
    async run(scratch): Promise<void> {
      const { catalog } = scratch;
      const { sent } = await link(scratch);
      const other = { from: endOf(await scratch.table()), to: sent.to, details: { source: 'OpenLineage' } };
      await catalog.createEdge(other);
      await catalog.deleteEdge(sent);
      mustHold('the table', { edges: await catalog.edgesOf(sent.to, 'in') }, { edges: [other] });
      await catalog.deleteEdge(sent);
    },
  },
  {
    name: 'unknown-column',
    assumes: 'A mapping of a column that does not exist is dropped, and the rest of the edge is stored',
    otherwise: 'An edge is tried again when one of its columns has just been dropped',
    minor: true,
    async run(scratch): Promise<void> {
      const { mapping, read, update } = await link(scratch);
      await update({ columnsLineage: [mapping('a'), mapping('absent')] });
      mustHold('the edge', (await read()).details, { columnsLineage: [mapping('a')] });
    },
  },
  {
    name: 'retype-lineage',
    assumes: "Retyping a column drops its mappings and the edge's SQL, but no more, and both can be put back",
    otherwise: 'A change of type loses lineage',
    async run(scratch): Promise<string | undefined> {
      const { target, sent, mapping, read, update } = await link(scratch);
      await scratch.patch(target, [add('/columns', [column('a'), column('b', 'BIGINT')])]);
      const { columnsLineage = [], sqlQuery } = (await read()).details;
      mustHold("the other column's mapping", columnsLineage[0], mapping('a'));
      await update(sent.details);
      mustHold('the mended edge', (await read()).details, sent.details);
      const kept = [
        columnsLineage.length === 2 && 'its mappings',
        sqlQuery === sent.details.sqlQuery && "the edge's SQL",
      ];
      return kept.some(Boolean) ? `Retyping a column keeps ${kept.filter(Boolean).join(' and ')}` : undefined;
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
];
