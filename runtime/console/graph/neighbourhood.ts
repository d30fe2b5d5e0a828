import pMap from 'p-map';
import type { Catalog } from '../../../shared/catalog/catalog.ts';
import type { Edge, EdgeEnd } from '../../../shared/catalog/entities.ts';
import { byText } from '../../../shared/util/collections.ts';

/** The most nodes drawn on each side of the centre, at each of the two hops. */
const MOST_IN_A_COLUMN = 10;
const AT_ONCE = 4;

export type Side = 'upstream' | 'downstream';

export interface Neighbour {
  side: Side;
  end: EdgeEnd;
  edge: Edge;
}

/** An entity or, if `more` is set, a placeholder for that many neighbours of `end` that are not drawn. */
export interface GraphNode {
  end: EdgeEnd;
  more?: number;
}

export interface Neighbourhood {
  nodes: Map<string, GraphNode>;
  /** Pairs of keys of nodes. */
  links: [from: string, to: string][];
}

/** The entities one edge away that are not deleted. Read from the catalog, so edges that people drew are included. */
export async function neighboursOf(catalog: Catalog, centre: EdgeEnd, only?: Side): Promise<Neighbour[]> {
  const edges = (await catalog.edgesOf(centre, only === 'upstream' ? 'in' : 'both')) ?? [];
  return edges
    .flatMap((edge): Neighbour[] => {
      if (edge.to.id === centre.id) return [{ side: 'upstream', end: edge.from, edge }];
      return edge.from.id === centre.id ? [{ side: 'downstream', end: edge.to, edge }] : [];
    })
    .filter(({ side, end }) => !end.deleted && side === (only ?? side))
    .sort((one, other) => byText(other.side, one.side) || byText(one.end.fqn, other.end.fqn));
}

/** Two hops each way, through the first few of `chosen`. Nodes and catalog calls stay bounded, even for a hub. */
export async function neighbourhoodOf(
  catalog: Catalog,
  centre: EdgeEnd,
  all: Neighbour[],
  chosen: Neighbour[],
): Promise<Neighbourhood> {
  const graph: Neighbourhood = { nodes: new Map([[centre.id, { end: centre }]]), links: [] };

  function attach(end: EdgeEnd, side: Side, drawn: Neighbour[], total: number): void {
    const others = drawn.map((one): [string, GraphNode] => [one.end.id, { end: one.end }]);
    if (total > drawn.length) others.push([`${side} of ${end.id}`, { end, more: total - drawn.length }]);
    for (const [key, node] of others) {
      graph.nodes.set(key, node);
      graph.links.push(side === 'upstream' ? [key, end.id] : [end.id, key]);
    }
  }

  for (const side of ['upstream', 'downstream'] as const) {
    const near = chosen.filter((one) => one.side === side).slice(0, MOST_IN_A_COLUMN);
    attach(centre, side, near, all.filter((one) => one.side === side).length);
    const beyond = await pMap(near, ({ end }) => neighboursOf(catalog, end, side), { concurrency: AT_ONCE });
    const share = Math.floor(MOST_IN_A_COLUMN / Math.max(1, beyond.filter((far) => far.length > 0).length));
    for (const [index, { end }] of near.entries()) {
      const far = beyond[index] ?? [];
      let room = share;
      const drawn = far.filter((one) => graph.nodes.has(one.end.id) || room-- > 0);
      attach(end, side, drawn, far.length);
    }
  }
  return graph;
}
