import { type Edge, entityKey } from '../catalog/entities.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import { writtenEntities } from './written.ts';
import { edgeKey, othersPart, writtenEdges } from './written-edge.ts';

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
