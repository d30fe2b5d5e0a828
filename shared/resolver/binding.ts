import { type EntityName, entityKey } from '../catalog/entities.ts';
import type { Dataset } from '../claims/dataset.ts';
import { Collection } from '../ledger/collection.ts';

/** Strongest first. `moved` is a table's id seen at another location; `name` is what an engine calls it. */
export const EVIDENCE = ['rule', 'metastore', 'moved', 'name', 'symlink', 'catalog', 'convention', 'path'] as const;
export type Evidence = (typeof EVIDENCE)[number];

/** Which entity a dataset is, and why. */
export interface Binding {
  dataset: Dataset;
  entity: EntityName;
  evidence: Evidence;
  /** The evidence in words. */
  because: string;
  /** Set where we may create the entity: the type for its service, should that be missing too. */
  serviceType?: string;
  /** For what a dataset was before a rename: the time of the newest such rename. */
  renamedAt?: number;
}

export const bindings: Collection<Binding> = new Collection<Binding>(
  'bindings',
  (binding) => binding.dataset,
  (binding) => entityKey(binding.entity),
);
