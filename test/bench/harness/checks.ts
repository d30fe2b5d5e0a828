import assert from 'node:assert/strict';
import pMap from 'p-map';
import { groupBy } from '../../../shared/util/collections.ts';
import type { CatalogClient, Json } from '../../support/catalog.ts';
import { CALLS_AT_ONCE } from './catalog.ts';

export interface TrueEdge {
  from: string;
  to: string;
  /** Each maps to the column of the same name. */
  columns: string[];
}

export async function checkEach<Item>(items: Iterable<Item>, check: (item: Item) => Promise<void>): Promise<void> {
  await pMap(items, check, { concurrency: CALLS_AT_ONCE });
}

/** Every table has the true edges from tables and no other, each with the true mappings and no other. */
export function checkEdges(
  client: CatalogClient,
  service: string,
  { tables, edges }: { tables: { name: string }[]; edges: TrueEdge[] },
): Promise<void> {
  const into = groupBy(edges, ({ to }) => to);
  return checkEach(tables, async ({ name }) => {
    const graph = await client.get(`/lineage/table/name/${service}.${name}?upstreamDepth=1&downstreamDepth=0`);
    assert(graph, `The catalog lacks ${name}`);
    const nodes = new Map<string, Json>([graph.entity, ...(graph.nodes ?? [])].map((node) => [node.id, node]));
    const found = (graph.upstreamEdges ?? [])
      .filter((edge: Json) => nodes.get(edge.fromEntity).type === 'table')
      .flatMap((edge: Json) => [
        nodes.get(edge.fromEntity).fullyQualifiedName,
        ...(edge.lineageDetails?.columnsLineage ?? []).flatMap(({ fromColumns, toColumn }: Json) =>
          fromColumns.map((from: string) => `${from} > ${toColumn}`),
        ),
      ]);
    const wanted = (into.get(name) ?? []).flatMap(({ from, columns }) => [
      `${service}.${from}`,
      ...columns.map((column) => `${service}.${from}.${column} > ${service}.${name}.${column}`),
    ]);
    const missing = wanted.filter((line) => !found.includes(line));
    const untrue = found.filter((line: string) => !wanted.includes(line));
    assert(missing.length + untrue.length === 0, `Lineage into ${name} lacks [${missing}] and wrongly has [${untrue}]`);
  });
}
