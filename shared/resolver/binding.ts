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
  /** Set if we may create the entity: the type to give its service, if that is missing too. */
  serviceType?: string;
  /** For a `former` dataset: the time of the newest rename that it stands for. */
  renamedAt?: number;
}

export const bindings: Collection<Binding> = new Collection<Binding>(
  'bindings',
  (binding) => binding.dataset,
  (binding) => entityKey(binding.entity),
);
