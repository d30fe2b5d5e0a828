import type { EntityName } from '../../catalog/entities.ts';
import type { Dataset } from '../../claims/dataset.ts';
import { Shelf } from '../../ledger/table.ts';
import type { Withdrawal } from '../../ownership/last-applied.ts';

/** Datasets whose claims may not have reached the catalog. It is stored with the claims, and removed once they have. */
export interface Work {
  id: string;
  /** What the function was working on. Its next event takes up what is left. */
  subject: string;
  datasets: Dataset[];
  /** Entities that gained or lost one of them. */
  entities: EntityName[];
  /** Why the last attempt failed. */
  failure?: string;
  /** Better evidence is expected: the work is repeated until this time. */
  repeatUntil?: number;
  /** Claims on these datasets and entities were taken back. */
  withdrawn?: Withdrawal;
}

export const workItems: Shelf<Work> = new Shelf<Work>(
  'work',
  (work) => work.id,
  (work) => work.subject,
);
