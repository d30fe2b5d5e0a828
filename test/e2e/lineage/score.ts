// Compares a catalog with a scenario's expected.json. An edge is `a > b`, and a mapping `a:x > b:y`.
import type { Json } from '../../support/catalog.ts';

export interface Score {
  /** How many the events carry. */
  carried: number;
  missing: string[];
  false: string[];
}

/** Renames that Spark reports in no form that names a table. */
const UNREPORTED_RENAMES = ['nessie:sales.eu.totals'];

/** `nameOf` gives an entity's name as expected.json has it, or undefined for a pipeline. */
export function score(
  state: Record<string, Json>,
  expected: Json,
  nameOf: (fqn: string) => string | undefined,
): Record<'edges' | 'mappings', Score> {
  const { renames = [], drops = [], gapsInEvents: gaps } = expected;
  const final = (name: string): string =>
    (!UNREPORTED_RENAMES.includes(name) && renames.find(({ from }: Json) => from === name)?.to) ||
    name.replace(/(\/[^/]+=[^/]*|\/\d{4}-\d\d-\d\d)+$/, '');
  const remaining = (edges: Json[] = []) =>
    edges
      .map((edge) => ({ ...edge, from: final(edge.from), to: final(edge.to) }))
      .filter(({ from, to }) => !drops.includes(from) && !drops.includes(to));
  const truth = textsOf(remaining(expected.edges));
  const inlined = textsOf(remaining(expected.edgesWithViewsInlined));
  const found = textsOf(edgesIn(state, nameOf));
  return {
    edges: compare(found.edges, truth.edges, gaps.missingEdges, [...inlined.edges, ...(gaps.extraEdges ?? [])]),
    mappings: compare(found.mappings, truth.mappings, gaps.missingColumns, [
      ...inlined.mappings,
      ...(gaps.extraColumns ?? []),
    ]),
  };
}

function edgesIn(state: Record<string, Json>, nameOf: (fqn: string) => string | undefined): Json[] {
  const edges = Object.entries(state).flatMap(([target, entity]) =>
    Object.entries<Json>(entity.edges).map(([source, { mappings }]) => ({
      from: nameOf(source),
      to: nameOf(target),
      columns: mappings.map((text: string) => ({ from: text.split(' > ')[0], to: text.split(' > ')[1] })),
    })),
  );
  return edges.filter(({ from, to }) => from && to);
}

/** Spark's column lineage names top-level columns only. */
function textsOf(edges: Json[]): { edges: string[]; mappings: string[] } {
  const top = (column: string) => column.split('.')[0];
  return {
    edges: edges.map(({ from, to }) => `${from} > ${to}`),
    mappings: edges.flatMap(({ from, to, columns }) =>
      columns.map((column: Json) => `${from}:${top(column.from)} > ${to}:${top(column.to)}`),
    ),
  };
}

function compare(found: string[], truth: string[], notCarried: string[] = [], excused: string[] = []): Score {
  const without = (some: string[], others: string[]) => {
    const known = new Set(others.map((text) => text.toLowerCase()));
    return [...new Set(some.map((text) => text.toLowerCase()))].filter((text) => !known.has(text));
  };
  const carried = without(truth, notCarried);
  return { carried: carried.length, missing: without(carried, found), false: without(found, [...truth, ...excused]) };
}
