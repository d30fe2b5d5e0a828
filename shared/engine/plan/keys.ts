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

/** A connector's word on the kind of a partition stays, unless the source states one. */
export function withPartitions(doc: Partial<Entity>, stated: PartitionColumn[] | undefined): Partial<Entity> {
  const held = doc.tablePartition?.columns ?? [];
  const columnNamed = columnFinder(doc.columns);
  const wanted = (stated ?? held).flatMap((partition) => {
    const columnName = columnNamed(partition.columnName)?.name;
    return columnName === undefined ? [] : [{ ...partition, columnName }];
  });
  if (held.length === wanted.length && wanted.every((one, index) => sameJson({ ...held[index], ...one }, held[index])))
    return doc;
  const columns = wanted.map((partition) => ({ intervalType: 'COLUMN-VALUE', ...partition }));
  return { ...doc, tablePartition: columns.length > 0 ? { columns } : undefined };
}

/** A key that somebody declared where the source has none stays. */
export function withPrimaryKey({ doc, written }: Draft, stated: string[] | undefined): Draft {
  if (stated === undefined || (stated.length === 0 && !written.keyed)) return { doc, written };
  const columnNamed = columnFinder(doc.columns);
  // The server sorts a constraint's columns.
  const columns = stated.flatMap((name) => columnNamed(name)?.name ?? []).sort();
  const next = { ...written, keyed: columns.length > 0 };
  const others = (doc.tableConstraints ?? []).filter(({ constraintType }) => constraintType !== 'PRIMARY_KEY');
  const held = doc.tableConstraints?.find(({ constraintType }) => constraintType === 'PRIMARY_KEY')?.columns ?? [];
  if (sameJson(held.toSorted(), columns)) return { doc, written: next };
  const key = columns.length > 0 ? [{ constraintType: 'PRIMARY_KEY', columns }] : [];
  return { doc: { ...doc, tableConstraints: [...others, ...key] }, written: next };
}
