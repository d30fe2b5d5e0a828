import { type Edge, type EdgeDetails, endsOf } from '../../catalog/entities.ts';
import type { Problem } from '../../claims/problems.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEntities, endOf, type LastApplied, type Present } from '../../ownership/last-applied.ts';
import { isAmong, mappingsOf, type SavedEdge, withMappings } from '../../ownership/mappings.ts';
import { sameJson } from '../../util/collections.ts';
import { yieldIfDue } from '../../util/event-loop.ts';
import type { Session } from '../state/session.ts';
import { edgeName, sendEdge } from './send-edge.ts';

/** The entity's edges that have column mappings, read with both ends locked, and with owed repairs applied. */
export async function edgesAtRisk(session: Session, lock: Lock, { observed, lastApplied }: Present): Promise<Edge[]> {
  const owed = new Map(lastApplied.owedEdges?.map((saved) => [edgeName(saved.edge), saved]));
  for (;;) {
    const edges: Edge[] = [];
    for (const edge of (await session.catalog.edgesOf(endOf(lastApplied), 'both')) ?? []) {
      const saved = owed.get(edgeName(edge));
      edges.push(saved ? { ...edge, details: await repaired(edge, saved, observed.schemaDefinition) } : edge);
    }
    const mapped = edges.filter((edge) => edge.details.columnsLineage?.length);
    if (!(await lock.extend(endsOf(mapped)))) return mapped;
  }
}

/** Puts back the mappings and SQL that the server dropped with a change of columns, and notes what has to wait. */
export async function repairEdges(
  session: Session,
  { observed, lastApplied }: Present,
  saved: SavedEdge[],
): Promise<LastApplied> {
  const edges = await session.catalog.edgesOf(endOf(lastApplied), 'both');
  if (!edges) return { ...lastApplied, owedEdges: saved };
  const current = new Map(edges.map((edge) => [edgeName(edge), edge]));
  const owed: SavedEdge[] = [];
  for (const one of saved) {
    const edge = current.get(edgeName(one.edge));
    const details = edge && (await repaired(edge, one, observed.schemaDefinition));
    if (!edge || !details || sameJson(details, edge.details)) continue;
    if (edge.from.deleted || edge.to.deleted) owed.push(one);
    else await sendEdge(session, edge, { ...edge, details });
  }
  return { ...lastApplied, owedEdges: owed.length > 0 ? owed : undefined };
}

/** Makes the owed repairs of edges whose deleted end is restored. Those that still wait become problems. */
export async function repairOwedEdges(session: Session, lock: Lock, present: Present): Promise<Problem[]> {
  const { owedEdges } = present.lastApplied;
  if (!owedEdges) return [];
  await lock.extend(endsOf(owedEdges.map(({ edge }) => edge)));
  present.lastApplied = await repairEdges(session, present, owedEdges);
  await lock.commit([appliedEntities.put(present.lastApplied)]);
  return (present.lastApplied.owedEdges ?? []).map(({ edge }) => ({
    cause: 'waiting',
    message: `The mappings on ${edgeName(edge)} follow a change of columns once its deleted end is restored`,
  }));
}

async function repaired(edge: Edge, saved: SavedEdge, schemaDefinition: string | undefined): Promise<EdgeDetails> {
  await yieldIfDue();
  const isOutdated = isAmong(mappingsOf(saved.edge));
  const addedSince = mappingsOf(edge).filter((mapping) => !isOutdated(mapping));
  await yieldIfDue();
  const details = withMappings(edge, [...saved.mappings, ...addedSince]);
  // When it rewrites an edge's mappings, the server puts the table's definition in place of the SQL.
  const overwritten = details.sqlQuery === undefined || details.sqlQuery === schemaDefinition;
  return overwritten ? { ...details, sqlQuery: saved.edge.details.sqlQuery } : details;
}
