import { indexColumns } from '../../catalog/columns/column-index.ts';
import { signatureOf } from '../../catalog/columns/equivalence.ts';
import { type Edge, type EdgeDetails, type Entity, endsOf, entityKey } from '../../catalog/entities.ts';
import type { Problem } from '../../claims/problems.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEntities, endOf, type LastApplied, type Present } from '../../ownership/last-applied.ts';
import { isAmong, mappingsOf, type SavedEdge, withMappings } from '../../ownership/mappings.ts';
import { sameJson } from '../../util/collections.ts';
import { yieldIfDue } from '../../util/event-loop.ts';
import type { Target } from '../plan/entity.ts';
import type { Plan } from '../plan/plan.ts';
import { mayBeOurs } from '../read/versions.ts';
import type { Session } from '../state/session.ts';
import { edgeName, sendEdge } from './send-edge.ts';

const FIRST_VERSION = 0.1;

/**
 * Whether a patch without If-Match can cost a table mappings. The server may fold it into our last patch, and then drops
 * mappings even if no column changes.
 */
export async function mayDropMappings(
  session: Session,
  { observed, lastApplied }: Present,
  { doc, moves }: Target,
): Promise<boolean> {
  if (lastApplied.owedEdges || Object.keys(moves).length > 0) return true;
  const typed = ({ columns = [] }: Partial<Entity>): string[] =>
    indexColumns(columns).map(({ suffix, column }) => `${signatureOf(column)} ${suffix}`);
  const kept = new Set(typed(doc));
  if (!typed(observed).every((column) => kept.has(column))) return true;
  if (observed.version === FIRST_VERSION) return false;
  return mayBeOurs(session, observed);
}

/** The entity's edges that have column mappings, read with both ends locked, and with owed repairs applied. */
export async function edgesAtRisk(session: Session, lock: Lock, { observed, lastApplied }: Present): Promise<Edge[]> {
  const owed = new Map(lastApplied.owedEdges?.map((saved) => [edgeName(saved.edge), saved]));
  for (;;) {
    const edges: Edge[] = [];
    for (const edge of (await session.catalog.edgesOf(endOf(lastApplied), 'both')) ?? []) {
      const saved = owed.get(edgeName(edge));
      edges.push(saved ? { ...edge, details: await repaired(edge, saved, observed.schemaDefinition) } : edge);
    }
    if (await repairFromOtherEnds(session, lock, lastApplied, edges)) continue;
    const mapped = edges.filter((edge) => edge.details.columnsLineage?.length);
    if (!(await lock.extend(endsOf(mapped)))) return mapped;
  }
}

/** What the other ends owe is in this entity's present column names, so it is repaired before those change. */
async function repairFromOtherEnds(session: Session, lock: Lock, own: LastApplied, edges: Edge[]): Promise<boolean> {
  const isShared = ({ edge }: SavedEdge): boolean => edge.from.id === own.id || edge.to.id === own.id;
  const ends = await session.ledger.getAll(
    appliedEntities,
    endsOf(edges.filter(({ from, to }) => !from.deleted && !to.deleted)),
  );
  const other = ends.find(({ id, owedEdges }) => id !== own.id && owedEdges?.some(isShared));
  if (!other?.owedEdges) return false;
  if (await lock.extend([entityKey(other.entity)])) return true;
  const owed = other.owedEdges;
  const { owedEdges: left } = await repairEdges(session, { observed: {}, lastApplied: other }, owed.filter(isShared));
  if (left) return false;
  const rest = owed.filter((saved) => !isShared(saved));
  await lock.commit([appliedEntities.put({ ...other, owedEdges: rest.length > 0 ? rest : undefined })]);
  return true;
}

/** Puts back the mappings and SQL that the server dropped with a change of columns, and notes what has to wait. */
export async function repairEdges(
  session: Session,
  { observed, lastApplied }: { observed: Pick<Entity, 'schemaDefinition'>; lastApplied: LastApplied },
  saved: SavedEdge[],
): Promise<LastApplied> {
  const edges = await session.catalog.edgesOf(endOf(lastApplied), 'both');
  if (!edges) return { ...lastApplied, owedEdges: saved };
  const current = new Map(edges.map((edge) => [edgeName(edge), edge]));
  const owed: SavedEdge[] = [];
  const earlier = new Map(lastApplied.owedEdges?.map(({ edge }) => [edgeName(edge), edge]));
  for (const one of saved.map((each) => withOutdated(each, earlier.get(edgeName(each.edge))))) {
    const edge = current.get(edgeName(one.edge));
    const details = edge && (await repaired(edge, one, observed.schemaDefinition));
    if (!edge || !details || sameJson(details, edge.details)) continue;
    if (edge.from.deleted || edge.to.deleted) owed.push(one);
    else await sendEdge(session, edge, { ...edge, details });
  }
  return { ...lastApplied, owedEdges: owed.length > 0 ? owed : undefined };
}

/** An edge is saved as if its owed repair were made. What the catalog still shows from before that is outdated too. */
function withOutdated(saved: SavedEdge, unrepaired: Edge | undefined): SavedEdge {
  const { edge } = saved;
  if (!unrepaired) return saved;
  return { ...saved, edge: { ...edge, details: withMappings(edge, [edge, unrepaired].flatMap(mappingsOf)) } };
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

/**
 * Gives an edge with its mappings named as the ledger names the columns of its ends. The catalog's differ while a repair
 * is owed, or a write to an end is unfinished.
 */
export function inKnownColumns(ends: LastApplied[], unfinished: Plan[]): (edge: Edge) => Promise<Edge> {
  const undone = unfinished.flatMap(({ edges }) =>
    edges.map(({ edge, mappings }) => ({
      edge: { ...edge, details: withMappings(edge, mappings) },
      mappings: mappingsOf(edge),
    })),
  );
  const due = new Map(
    [...ends.flatMap(({ owedEdges = [] }) => owedEdges), ...undone].map((one) => [edgeName(one.edge), one]),
  );
  return async (edge) => {
    const saved = due.get(edgeName(edge));
    return saved ? { ...edge, details: await repaired(edge, saved, undefined) } : edge;
  };
}

/** Whether a repair of the edge between two live entities is still owed. */
export function isRepairDue(from: LastApplied | undefined, to: LastApplied): boolean {
  const owed = from?.live ? [from, to].flatMap(({ owedEdges = [] }) => owedEdges) : [];
  return owed.some(({ edge }) => edge.from.id === from?.id && edge.to.id === to.id);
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
