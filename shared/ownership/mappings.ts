import type { ColumnLineage, Edge, EdgeDetails } from '../catalog/entities.ts';
import { byText, groupBy, memoized, sameJson, uniqueBy } from '../util/collections.ts';

/** One column feeding another, each as its FQN less its entity's. */
export interface Mapping {
  from: string;
  to: string;
  function?: string;
}

/** An edge as it was before a write, with the mappings that it should have afterwards. */
export interface SavedEdge {
  edge: Edge;
  mappings: Mapping[];
}

export function mappingsOf({ from, to, details }: Edge): Mapping[] {
  // The server also accepts, and stores, a bare column name.
  const suffix = (column: string, fqn: string): string =>
    column.startsWith(`${fqn}.`) ? column.slice(fqn.length) : `.${column}`;
  const sourceOf = memoized((column: string) => suffix(column, from.fqn));
  const mappings: Mapping[] = [];
  for (const entry of details.columnsLineage ?? []) {
    const target = suffix(entry.toColumn, to.fqn);
    for (const column of entry.fromColumns ?? [])
      mappings.push({ from: sourceOf(column), to: target, function: entry.function });
  }
  return mappings;
}

/** Returns a test for whether a mapping joins the same two columns as any of `mappings`. */
export function isAmong(mappings: Mapping[]): (mapping: Mapping) => boolean {
  const byTarget = groupBy(mappings, ({ to }) => to);
  const sourcesOf = memoized((to: string) => new Set(byTarget.get(to)?.map(({ from }) => from)));
  return ({ from, to }) => sourcesOf(to).has(from);
}

/** The edge's details with these mappings; `edge.details` itself if they are unchanged. */
export function withMappings(edge: Edge, mappings: Mapping[]): EdgeDetails {
  const columnsLineage = entriesOf(edge, mappings);
  return sameJson(columnsLineage, entriesOf(edge, mappingsOf(edge)))
    ? edge.details
    : { ...edge.details, columnsLineage };
}

function entriesOf({ from, to }: Edge, mappings: Mapping[]): ColumnLineage[] {
  const sourceOf = memoized((suffix: string) => from.fqn + suffix);
  const byTarget = [...groupBy(mappings, (mapping) => mapping.to)].sort(([one], [other]) => byText(one, other));
  return byTarget.flatMap(([target, own]) => {
    const sorted = uniqueBy(own, (mapping) => mapping.from).sort((one, other) => byText(one.from, other.from));
    return [...groupBy(sorted, (mapping) => mapping.function ?? '').values()].map((group) => ({
      fromColumns: group.map((mapping) => sourceOf(mapping.from)),
      toColumn: to.fqn + target,
      function: group[0].function,
    }));
  });
}
