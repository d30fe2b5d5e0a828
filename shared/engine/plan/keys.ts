import { columnFinder } from '../../catalog/columns/column-index.ts';
import type { Entity, PartitionColumn } from '../../catalog/entities.ts';
import type { Draft } from '../../ownership/last-applied.ts';
import { sameJson } from '../../util/collections.ts';

// The server refuses a partition or constraint that names a column which the table lacks.

export function withConstraints(doc: Partial<Entity>, follow: (name: string) => string | undefined): Partial<Entity> {
  const tableConstraints = doc.tableConstraints?.flatMap((constraint) => {
    const columns = constraint.columns?.map(follow);
    return columns?.includes(undefined) ? [] : [{ ...constraint, columns: columns as string[] | undefined }];
  });
  return { ...doc, tableConstraints };
}

/** A partition type that a connector set stays, unless the source states one. */
export function withPartitions(doc: Partial<Entity>, stated: PartitionColumn[] | undefined): Partial<Entity> {
  const observed = doc.tablePartition?.columns ?? [];
  const columnNamed = columnFinder(doc.columns);
  const desired = (stated ?? observed).flatMap((partition) => {
    const columnName = columnNamed(partition.columnName)?.name;
    return columnName === undefined ? [] : [{ ...partition, columnName }];
  });
  if (
    observed.length === desired.length &&
    desired.every((one, index) => sameJson({ ...observed[index], ...one }, observed[index]))
  )
    return doc;
  const columns = desired.map((partition) => ({ intervalType: 'COLUMN-VALUE', ...partition }));
  return { ...doc, tablePartition: columns.length > 0 ? { columns } : undefined };
}

/** Sets the source's primary key. If the source has none, a key that somebody else declared stays. */
export function withPrimaryKey({ doc, lastApplied }: Draft, stated: string[] | undefined): Draft {
  if (stated === undefined || (stated.length === 0 && !lastApplied.keyed)) return { doc, lastApplied };
  const columnNamed = columnFinder(doc.columns);
  // The server sorts a constraint's columns.
  const columns = stated.flatMap((name) => columnNamed(name)?.name ?? []).sort();
  const next = { ...lastApplied, keyed: columns.length > 0 };
  const others = (doc.tableConstraints ?? []).filter(({ constraintType }) => constraintType !== 'PRIMARY_KEY');
  const observed = doc.tableConstraints?.find(({ constraintType }) => constraintType === 'PRIMARY_KEY')?.columns ?? [];
  if (sameJson(observed.toSorted(), columns)) return { doc, lastApplied: next };
  const key = columns.length > 0 ? [{ constraintType: 'PRIMARY_KEY', columns }] : [];
  return { doc: { ...doc, tableConstraints: [...others, ...key] }, lastApplied: next };
}
