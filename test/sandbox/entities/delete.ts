import { badRequest } from '../errors.ts';
import type { Row } from '../model.ts';
import { authorize } from '../rights.ts';
import type { Call } from '../router.ts';
import type { Store } from '../store.ts';
import { copy } from '../values.ts';
import { update } from './update.ts';

export function remove(call: Call, row: Row, { hard, recursive }: { hard: boolean; recursive: boolean }): void {
  authorize(call.user, 'Delete');
  if (row.entity.provider === 'system') throw badRequest(`System entity ${row.entity.name} cannot be deleted`);
  const children = call.store.childrenOf(row);
  if (children.length > 0 && !recursive) throw badRequest(`${row.kind.type} is not empty`);
  for (const child of children) remove(call, child, { hard, recursive });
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
  for (const [key, { from, to, details }] of store.edges) {
    if (from === row || to === row || details.pipeline?.id === row.entity.id) store.edges.delete(key);
  }
}
