import type { EntityName } from '../catalog/entities.ts';
import { type Edge, entityKey } from '../catalog/entities.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import { edgeSlots } from './edge-slots.ts';
import type { Move } from './move.ts';
import { removals } from './ownership.ts';
import type { Written } from './written.ts';
import { writtenEntities } from './written.ts';
import type { WrittenEdge } from './written-edge.ts';
import { currentMarks, edgeKey, othersPart, writtenEdges } from './written-edge.ts';

/** What other people wrote of these edges. Only our present marks can tell, so the edges must be fresh too. */
export async function othersEdges(ledger: LedgerReader, edges: Edge[]): Promise<Edge[]> {
  const ours = new Map((await ledger.getAll(writtenEdges, edges.map(edgeKey))).map((edge) => [edgeKey(edge), edge]));
  const endKeys = [...ours.values()].flatMap((edge) => [entityKey(edge.from), entityKey(edge.to)]);
  const known = new Map((await ledger.getAll(writtenEntities, endKeys)).map((written) => [written.id, written]));
  return edges.flatMap(
    (edge) =>
      othersPart(edge, ours.get(edgeKey(edge)), { from: known.get(edge.from.id), to: known.get(edge.to.id) }) ?? [],
  );
}

/** What people have removed of the edges that we drew at an entity, which shows these. */
export async function removedFromEdges(
  ledger: LedgerReader,
  written: Written,
  shown: Edge[],
): Promise<NonNullable<Move['removals']>> {
  const ours = await ourEdgesAt(ledger, written.entity);
  const endKeys = ours.flatMap((edge) => [entityKey(edge.from), entityKey(edge.to)]);
  const known = new Map((await ledger.getAll(writtenEntities, endKeys)).map((end) => [end.id, end]));
  const byKey = new Map(shown.map((edge) => [edgeKey(edge), edge]));
  return ours.flatMap((stored) => {
    const [from, to, edge] = [known.get(stored.from.id), known.get(stored.to.id), byKey.get(edgeKey(stored))];
    if (!from || !to) return [];
    const slots = edge ? edgeSlots(edge, { from, to }) : {};
    const marks = removals({ slots, marks: currentMarks(stored, { from, to }, slots) });
    return Object.keys(marks).length > 0 ? [{ from: from.entity, to: to.entity, marks }] : [];
  });
}

/** Our account of the edges into an entity, and out of it. */
export async function ourEdgesAt(ledger: LedgerReader, entity: EntityName): Promise<WrittenEdge[]> {
  const ours = await ledger.inGroups(writtenEdges, [entityKey(entity)]);
  for await (const edge of ledger.scan(writtenEdges, `${entityKey(entity)}\n`)) ours.push(edge);
  return ours;
}
