import type { Edge, Fields, Row } from '../model.ts';
import { referenceTo, type Store } from '../store.ts';

type End = 'from' | 'to';

export function graphAround(store: Store, root: Row, upstreamDepth: number, downstreamDepth: number): Fields {
  const upstream = walk(store, root, upstreamDepth, 'to', 'from');
  const downstream = walk(store, root, downstreamDepth, 'from', 'to');
  const nodes = new Set([...upstream.map(({ from }) => from), ...downstream.map(({ to }) => to)]);
  return {
    entity: referenceTo(root),
    nodes: [...nodes].map(referenceTo),
    upstreamEdges: upstream.map(shown),
    downstreamEdges: downstream.map(shown),
  };
}

/** Follows every path, so an edge can repeat. An edge that names a pipeline is shown as if that were its near end. */
function walk(store: Store, row: Row, depth: number, near: End, far: End): Edge[] {
  if (depth === 0) return [];
  return store.edges
    .touching(row)
    .filter((edge) => edge[near] === row || edge.details.pipeline?.id === row.entity.id)
    .flatMap((edge) => [{ ...edge, [near]: row }, ...walk(store, edge[far], depth - 1, near, far)]);
}

function shown({ from, to, details }: Edge): Fields {
  return { fromEntity: from.entity.id, toEntity: to.entity.id, lineageDetails: details };
}
