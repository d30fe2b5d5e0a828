import { ignoring } from '../../catalog/api.ts';
import { type ColumnMoves, keyOfSuffix, WHOLE } from '../../catalog/columns/column-index.ts';
import { type Edge, type EdgeDetails, type EdgeEnd, type EntityName, entityKey } from '../../catalog/entities.ts';
import type { Problem } from '../../claims/problems.ts';
import type { LedgerReader, Lock } from '../../ledger/ledger.ts';
import { columnAt, type Layout, refTo } from '../../ownership/column-ref.ts';
import {
  appliedEntities,
  type End,
  type EndColumn,
  edgeKey,
  endOf,
  type KeptEdge,
  type LastApplied,
} from '../../ownership/last-applied.ts';
import { mappingsOf, withMappings } from '../../ownership/mappings.ts';
import type { CarriedEdge } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { lockDestination } from './destination.ts';
import { look } from './finish.ts';
import { othersEdges } from './others-edges.ts';
import { sendEdge } from './send-edge.ts';

const LONGEST_CHAIN = 20;

/** Converts an edge to its kept form. `own` gives one end's layout, in place of the last applied one. */
export async function keptEdge(
  ledger: LedgerReader,
  { from, to, details, mappings, columns }: Omit<CarriedEdge, 'details'> & Pick<KeptEdge, 'details'>,
  own: { entity: EntityName; layout: Layout },
): Promise<KeptEdge> {
  const layoutOf = async (end: End): Promise<Layout> =>
    entityKey(end) === entityKey(own.entity)
      ? own.layout
      : ((await ledger.get(appliedEntities, entityKey(end))) ?? { columns: {} });
  const [source, target] = [await layoutOf(from), await layoutOf(to)];
  const columnOf = (suffix: string, end: 'from' | 'to', layout: Layout): EndColumn => ({
    ...(columns?.[end][suffix] ?? refTo(keyOfSuffix(suffix, layout.columns), layout)),
    suffix,
  });
  return {
    from,
    to,
    details,
    mappings: mappings.map((one) => ({
      ...one,
      from: columnOf(one.from, 'from', source),
      to: columnOf(one.to, 'to', target),
    })),
  };
}

/** Other people's mappings of the columns that these moves drop. */
export async function mappingsToKeep(
  ledger: LedgerReader,
  lastApplied: LastApplied,
  moves: ColumnMoves,
  edges: Edge[],
): Promise<KeptEdge[]> {
  if (!Object.values(moves).includes(null)) return [];
  const kept: KeptEdge[] = [];
  for (const edge of await othersEdges(ledger, edges)) {
    const mappings = mappingsOf(edge).filter((mapping) =>
      (['from', 'to'] as const).some(
        (end) => edge[end].id === lastApplied.id && moves[keyOfSuffix(mapping[end], lastApplied.columns)] === null,
      ),
    );
    const own = { entity: lastApplied.entity, layout: lastApplied };
    if (mappings.length > 0) kept.push(await keptEdge(ledger, { from: edge.from, to: edge.to, mappings }, own));
  }
  return kept;
}

/** Draws a live, locked entity's kept edges whose columns are back. Lists those that still wait as problems. */
export async function drawKeptEdges(session: Session, lock: Lock, lastApplied: LastApplied): Promise<Problem[]> {
  const isDue = (edge: KeptEdge): boolean =>
    edge.details !== undefined ||
    edge.mappings.some((mapping) =>
      (['from', 'to'] as const).every(
        (end) => entityKey(edge[end]) !== entityKey(lastApplied.entity) || columnAt(mapping[end], lastApplied),
      ),
    );
  const due = lastApplied.keptEdges?.filter(isDue) ?? [];
  if (due.length === 0) return [];
  const left = await drawEdges(session, lock, lastApplied, due);
  const keptEdges = [...(lastApplied.keptEdges ?? []).filter((edge) => !due.includes(edge)), ...left];
  lastApplied.keptEdges = keptEdges.length > 0 ? keptEdges : undefined;
  await lock.commit([appliedEntities.put(lastApplied)]);
  return left.filter(isDue).map(({ from, to }) => ({
    cause: 'waiting',
    message: `What people wrote on ${from.fqn} -> ${to.fqn} is kept until that edge, and both of its ends, can take it`,
  }));
}

/** Draws these edges at a live, locked entity, and returns what cannot be drawn yet. Idempotent. */
export async function drawEdges(
  session: Session,
  lock: Lock,
  lastApplied: LastApplied,
  edges: KeptEdge[],
): Promise<KeptEdge[]> {
  if (edges.length === 0) return [];
  const existing = new Map(
    ((await session.catalog.edgesOf(endOf(lastApplied), 'both')) ?? []).map((edge) => [edgeKey(edge), edge]),
  );
  const left: KeptEdge[] = [];
  for (const kept of edges) {
    const [from, to] = [
      await locate(session, lock, kept.from, lastApplied),
      await locate(session, lock, kept.to, lastApplied),
    ];
    if (from && from.end.id === to?.end.id) continue;
    const observed = from && to && existing.get(edgeKey({ from: from.end, to: to.end }));
    if (!from || !to || !(observed || kept.details)) {
      left.push(kept);
      continue;
    }
    const spelled = kept.mappings.map((mapping) => ({
      ...mapping,
      from: from.spell(mapping.from),
      to: to.spell(mapping.to),
    }));
    const base: Edge = { from: from.end, to: to.end, details: { ...kept.details, ...observed?.details } };
    const details = withMappings(base, [...mappingsOf(base), ...spelled.filter((one) => one.from && one.to)]);
    const isDrawn = await draw(session, observed, { ...base, details });
    const mappings = kept.mappings.filter((_, index) => !spelled[index]?.from || !spelled[index].to);
    if (!isDrawn) left.push(kept);
    else if (mappings.length > 0) left.push({ ...kept, details: undefined, mappings });
    // The write has changed the edge's `updatedAt`, so the next patch must not test the old value.
    if (isDrawn) existing.set(edgeKey(base), { ...base, details: { ...details, updatedAt: undefined } });
  }
  return left;
}

/** A 404 means that the edge's pipeline or other end was deleted since, so try again without that pipeline. */
async function draw(session: Session, observed: Edge | undefined, edge: Edge): Promise<boolean> {
  const send = (details: EdgeDetails): Promise<boolean | undefined> =>
    sendEdge(session, observed, { ...edge, details }).then(() => true, ignoring(404));
  if (await send(edge.details)) return true;
  return (
    edge.details.pipeline !== undefined &&
    (await send({ ...edge.details, pipeline: observed?.details.pipeline })) === true
  );
}

/** Finds and locks an edge's end, following its moves. `spell` gives a column's current suffix there. */
export async function locate(
  session: Session,
  lock: Lock,
  end: End,
  own: LastApplied,
): Promise<{ end: EdgeEnd; lastApplied?: LastApplied; spell(column: EndColumn): string } | undefined> {
  const { ledger } = session;
  let known = entityKey(end) === entityKey(own.entity) ? own : await ledger.get(appliedEntities, entityKey(end));
  for (let hops = 0; known?.movedTo && !known.live && hops < LONGEST_CHAIN; hops++) {
    known = await ledger.get(appliedEntities, entityKey(await lockDestination(session, lock, known, known.movedTo)));
  }
  await lock.extend([entityKey(known?.entity ?? end)]);
  if (!known) return end.id === undefined ? undefined : { end: { ...end, id: end.id }, spell: ({ suffix }) => suffix };
  const lastApplied = known.id === own.id ? own : (await look(session, lock, known.entity))?.lastApplied;
  if (!lastApplied?.live) return undefined;
  return {
    end: endOf(lastApplied),
    lastApplied,
    spell: (column) => lastApplied.columns[columnAt(column, lastApplied) ?? WHOLE]?.suffix ?? '',
  };
}
