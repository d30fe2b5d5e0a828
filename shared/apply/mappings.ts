import type { ColumnLineage, Edge, EdgeDetails } from '../catalog/entities.ts';
import { byText, groupBy, sameJson, uniqueBy } from '../collections.ts';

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

export function pairOf({ from, to }: Mapping): string {
  return `${from}\n${to}`;
}

export function mappingsOf({ from, to, details }: Edge): Mapping[] {
  // The server also accepts, and stores, a bare column name.
  const suffix = (column: string, fqn: string): string =>
    column.startsWith(`${fqn}.`) ? column.slice(fqn.length) : `.${column}`;
  return (details.columnsLineage ?? []).flatMap((entry) =>
    (entry.fromColumns ?? []).map((column) => ({
      from: suffix(column, from.fqn),
      to: suffix(entry.toColumn, to.fqn),
      function: entry.function,
    })),
  );
}

/** The edge's details with these mappings; its own list if they are the ones it has. */
export function withMappings(edge: Edge, mappings: Mapping[]): EdgeDetails {
  const columnsLineage = entriesOf(edge, mappings);
  return sameJson(columnsLineage, entriesOf(edge, mappingsOf(edge)))
    ? edge.details
    : { ...edge.details, columnsLineage };
}

function entriesOf({ from, to }: Edge, mappings: Mapping[]): ColumnLineage[] {
  const sorted = uniqueBy(mappings, pairOf).sort(
    (one, other) => byText(one.to, other.to) || byText(one.from, other.from),
  );
  return [...groupBy(sorted, (mapping) => `${mapping.to}\n${mapping.function ?? ''}`).values()].map((group) => ({
    fromColumns: group.map((mapping) => from.fqn + mapping.from),
    toColumn: to.fqn + group[0].to,
    function: group[0].function,
  }));
}
