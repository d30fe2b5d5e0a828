import type { Edge } from '../catalog/entities.ts';
import { sameJson } from '../collections.ts';
import { describeFields } from './describe.ts';
import { mappingsOf } from './mappings.ts';
import type { Change, Session } from './session.ts';

export function edgeName({ from, to }: Pick<Edge, 'from' | 'to'>): string {
  return `${from.fqn} -> ${to.fqn}`;
}

/** Turns one state of an edge into another, where undefined is no edge. Equal states send nothing. An edge that `moves` is drawn again elsewhere. */
export async function sendEdge(
  session: Session,
  before: Edge | undefined,
  after: Edge | undefined,
  moves = false,
): Promise<void> {
  const edge = before ?? after;
  if (!edge || sameJson(before?.details, after?.details)) return;
  let action: Change['action'] = 'update';
  if (before && after) {
    await session.catalog.updateEdge(before, after.details);
  } else if (after) {
    action = 'create';
    await session.catalog.createEdge(after);
  } else {
    action = 'delete';
    await session.catalog.deleteEdge(edge);
  }
  const { details, diff } = describeFields(before ? valuesOf(before) : {}, after ? valuesOf(after) : {});
  const name = edgeName(edge);
  // An edge stays for as long as others have a part in it.
  const removes = after || moves ? undefined : [{ type: 'edge', name, curated: false }];
  session.report({ action, type: 'edge', name, details: after ? details : [], diff, removes });
}

function valuesOf(edge: Edge): Record<string, unknown> {
  const { source, sqlQuery, pipeline } = edge.details;
  const mappings = mappingsOf(edge).map(({ from, to }) => [`mapping ${from.slice(1)} -> ${to.slice(1)}`, '']);
  return {
    ...Object.fromEntries(mappings),
    source,
    sql: sqlQuery,
    pipeline: pipeline?.fullyQualifiedName ?? pipeline?.id,
  };
}
