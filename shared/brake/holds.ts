import { type EntityName, entityKey } from '../catalog/entities.ts';
import type { Dataset } from '../claims/dataset.ts';
import { Shelf } from '../ledger/shelf.ts';

/** A deletion or a move that the brake stopped. It goes once it is approved, or no longer wanted. */
export interface Hold {
  id: string;
  action: 'delete' | 'move';
  entity: EntityName;
  /** Where it would move. */
  to?: EntityName;
  /** Why it would be deleted or moved. */
  reason: string;
  /** What is applied again on approval. */
  datasets: Dataset[];
  since: string;
  approved?: true;
}

export const holds: Shelf<Hold> = new Shelf<Hold>(
  'holds',
  (hold) => hold.id,
  (hold) => entityKey(hold.entity),
);
