import type { ColumnMoves } from '../../catalog/columns/column-index.ts';
import type { Edge, EntityName } from '../../catalog/entities.ts';
import type { Dataset } from '../../claims/dataset.ts';
import type { Config } from '../../config/schema.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { appliedEntities, type KeptEdge, type Present, type Withdrawal } from '../../ownership/last-applied.ts';
import { partsOf } from '../../ownership/slots.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { othersProperties } from '../plan/carried.ts';
import { othersCuration } from '../plan/kept.ts';
import { isCuratedTask } from '../plan/structure.ts';
import type { Change, Removal, Session } from '../state/session.ts';
import { settledLastApplied } from './finish.ts';
import { edgeName } from './send-edge.ts';

export function carriesPeoplesWork(config: Config, { observed, lastApplied }: Present, othersEdges: Edge[]): boolean {
  const values = {
    ...othersCuration({ doc: observed, lastApplied }).slots,
    ...othersProperties(config, observed, lastApplied),
    ...lastApplied.replaced?.slots,
  };
  return Object.keys(values).length > 0 || othersEdges.length > 0 || (observed.tasks ?? []).some(isCuratedTask);
}

/** What deleting an entity removes. Nothing if its table has moved, since everything is then at the new name. */
export function removedEntity(
  config: Config,
  present: Present,
  edges: { all: Edge[]; others: Edge[] },
): Removal[] | undefined {
  const { entity, movedTo } = present.lastApplied;
  if (movedTo) return undefined;
  const curated = new Set(edges.others.map(edgeName));
  const visible = edges.all.filter(({ from, to }) => !from.deleted && !to.deleted).map(edgeName);
  return [
    { type: entity.type, name: entity.fqn, curated: carriesPeoplesWork(config, present, edges.others) },
    ...visible.map((name) => ({ type: 'edge', name, curated: curated.has(name) })),
  ];
}

/** The columns that these moves drop. `mapped` has other people's mappings of them. */
export function removedColumns(
  { observed, lastApplied }: Present,
  moves: ColumnMoves,
  mapped: KeptEdge[],
): Removal[] | undefined {
  const dropped = Object.keys(moves).filter((key) => moves[key] === null);
  if (dropped.length === 0) return undefined;
  const curated = new Set([
    ...Object.keys(othersCuration({ doc: observed, lastApplied }).slots).map((slot) => partsOf(slot).column),
    ...mapped.flatMap(({ from, mappings }) =>
      mappings.map((one) => (from.id === lastApplied.id ? one.from : one.to).key),
    ),
  ]);
  return dropped.map((key) => ({
    type: 'column',
    name: lastApplied.entity.fqn + (lastApplied.columns[key]?.suffix ?? key),
    curated: curated.has(key),
  }));
}

/** For each kind: how many are removed, and how many of those carry people's work. */
export type Removed = Record<'tables' | 'columns' | 'edges' | 'others', { count: number; curated: number }>;

/** Everything that these changes remove, once each, except what a later change brings back. */
export function removalsIn(changes: Change[]): Removal[] {
  const all = new Map<string, Removal>();
  for (const { action, type, name, removes = [] } of changes) {
    if (action === 'create' || action === 'restore') all.delete(`${type} ${name}`);
    for (const one of removes)
      if (!all.get(`${one.type} ${one.name}`)?.curated) all.set(`${one.type} ${one.name}`, one);
  }
  return [...all.values()];
}

export function removedBy(changes: Change[]): Removed {
  const kinds = groupBy(removalsIn(changes), ({ type }) =>
    ['table', 'column', 'edge'].includes(type) ? `${type}s` : 'others',
  );
  const tally = (kind: keyof Removed): Removed[keyof Removed] => {
    const own = kinds.get(kind) ?? [];
    return { count: own.length, curated: own.filter(({ curated }) => curated).length };
  };
  return { tables: tally('tables'), columns: tally('columns'), edges: tally('edges'), others: tally('others') };
}

/** Records that claims on a locked entity were withdrawn. The records of `stale` datasets never belonged to it. */
export async function withdrawalWrites(
  session: Session,
  lock: Lock,
  entity: EntityName,
  withdrawn: Withdrawal,
  stale: Dataset[],
): Promise<Write[]> {
  const lastApplied = await settledLastApplied(session, lock, entity);
  if (!lastApplied) return [];
  const staleRecords = unique([...(lastApplied.staleRecords ?? []), ...stale]);
  return [appliedEntities.put({ ...lastApplied, withdrawn, staleRecords, reached: undefined })];
}
