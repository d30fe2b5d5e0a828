// Writes Iceberg metadata as the format's specification describes it.
import { stringify } from 'lossless-json';
import type { Json } from './catalog.ts';

export interface TableShape {
  fields: Json[];
  /** Without it, the table has no snapshot. */
  rows?: number;
  comment?: string;
  /** Overrides members of the file. */
  extra?: Json;
}

export const field = (id: number, name: string, type: Json = 'string') => ({ id, name, type, required: false });

/** Past 2^53, and another for each count of rows. */
export const snapshotIdFor = (rows?: number) => (rows === undefined ? -1n : 9_000_000_000_000_000_001n + BigInt(rows));

export function tableMetadata(location: string, { fields, rows, comment, extra }: TableShape): string {
  const totals = { 'total-records': `${rows}`, 'total-files-size': `${100 * (rows ?? 0)}`, 'total-delete-files': '0' };
  const snapshot = { 'snapshot-id': snapshotIdFor(rows), 'timestamp-ms': Date.now(), summary: totals };
  return stringify({
    'format-version': 2,
    location,
    schemas: [{ type: 'struct', 'schema-id': 0, fields }],
    'current-schema-id': 0,
    'partition-specs': [{ 'spec-id': 0, fields: [] }],
    'default-spec-id': 0,
    'sort-orders': [{ 'order-id': 0, fields: [] }],
    'default-sort-order-id': 0,
    properties: { comment },
    'current-snapshot-id': snapshotIdFor(rows),
    snapshots: rows === undefined ? [] : [snapshot],
    ...extra,
  }) as string;
}

/** What Nessie stores of a table. */
export function tablePointer(id: string | undefined, metadataLocation: string, rows?: number): Json {
  const snapshotId = snapshotIdFor(rows);
  return { type: 'ICEBERG_TABLE', id, metadataLocation, snapshotId, schemaId: 0, specId: 0, sortOrderId: 0 };
}
