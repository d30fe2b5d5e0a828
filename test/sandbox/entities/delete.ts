import { badRequest } from '../errors.ts';
import { edgeKey } from '../lineage/edges.ts';
import type { Entity, Row } from '../model.ts';
import type { Call } from '../router.ts';
import type { Store } from '../store.ts';
import { copy } from '../values.ts';
import { flatten, partsOf } from './parts.ts';
import { update } from './update.ts';

const REFERRED_TO = ['tag', 'glossaryTerm', 'user', 'team', 'domain', 'dataProduct'];

export function remove(call: Call, row: Row, { hard, recursive }: { hard: boolean; recursive: boolean }): void {
  if (row.entity.provider === 'system') throw badRequest(`System entity ${row.entity.name} cannot be deleted`);
  const children = call.store.childrenOf(row);
  if (children.length > 0 && !recursive) throw badRequest(`${row.kind.type} is not empty`);
  for (const child of children) remove(call, child, { hard, recursive });
  if (row.kind.type === 'ingestionPipeline') row.isUnscheduled = true;
  if (hard) erase(call.store, row);
  else update(call, row, { ...copy(row.entity), deleted: true });
}

export function restore(call: Call, row: Row): void {
  for (const child of call.store.childrenOf(row)) restore(call, child);
  update(call, row, { ...copy(row.entity), deleted: false });
}

/** Takes along the entity's edges and, for a pipeline, every edge that names it. */
function erase(store: Store, row: Row): void {
  store.remove(row);
  if (REFERRED_TO.includes(row.kind.type)) for (const other of store.everything()) forget(store, other, row.entity);
  for (const { from, to } of store.edges.touching(row)) store.edges.delete(edgeKey(from.entity.id, to.entity.id));
}

/** Takes an erased tag, owner, domain or data product off an entity, without a new version. */
function forget(store: Store, row: Row, erased: Entity): void {
  const entity = copy(row.entity);
  for (const target of [entity, ...flatten(partsOf(entity))]) {
    target.tags &&= target.tags.filter(({ tagFQN }) => tagFQN !== erased.fullyQualifiedName);
  }
  for (const field of ['owners', 'domains', 'dataProducts'] as const) {
    entity[field] &&= entity[field].filter(({ id }) => id !== erased.id);
  }
  store.save(row, entity);
}
