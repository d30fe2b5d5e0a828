import type { ColumnMoves } from '../../catalog/columns/column-index.ts';
import type { Entity } from '../../catalog/entities.ts';
import { type Config, propertyNameIn } from '../../config/schema.ts';
import type { Present } from '../../ownership/last-applied.ts';
import type { Plan } from '../plan/plan.ts';

/** A write that is about to be sent. */
export interface TableWrite {
  plan: Plan;
  /** Absent for a create. */
  before?: Present;
  /** The table afterwards. */
  doc: Partial<Entity>;
  moves?: ColumnMoves;
}

/** The Delta version or the Iceberg snapshot. */
export function versionOf(config: Config, { extension }: Partial<Entity>): string | undefined {
  return (['deltaVersion', 'icebergSnapshotId'] as const)
    .map((property) => extension?.[propertyNameIn(config, property) ?? '']?.toString())
    .find((version) => version !== undefined);
}
