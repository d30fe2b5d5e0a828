import type { ColumnType } from '../entities.ts';
import { plainDisplay } from './source-column.ts';

/** Spellings that connectors use for one type. */
const FAMILIES = [
  ['TINYINT', 'BYTEINT'],
  ['BIGINT', 'LONG'],
  ['DECIMAL', 'NUMERIC', 'NUMBER'],
  ['STRING', 'TEXT', 'VARCHAR', 'CHAR', 'MEDIUMTEXT'],
  ['BINARY', 'VARBINARY', 'BYTES', 'BYTEA', 'BLOB'],
  ['TIMESTAMP', 'TIMESTAMPZ', 'DATETIME'],
  ['STRUCT', 'RECORD'],
  ['UNKNOWN', 'NULL'],
];

function familyOf(dataType: string | undefined): string | undefined {
  return FAMILIES.find((family) => family.includes(dataType ?? ''))?.[0] ?? dataType;
}

export function sameFamily(held: ColumnType, source: ColumnType): boolean {
  return (
    familyOf(held.dataType) === familyOf(source.dataType) &&
    familyOf(held.arrayDataType) === familyOf(source.arrayDataType)
  );
}

export function sameDisplay(held: ColumnType, source: ColumnType): boolean {
  return plainDisplay(held.dataTypeDisplay ?? '') === plainDisplay(source.dataTypeDisplay ?? '');
}

/** Whether the catalog's type is only another spelling of the source's. */
export function equivalent(held: ColumnType, source: ColumnType): boolean {
  if (!sameFamily(held, source)) return false;
  if (source.precision !== undefined && held.precision !== undefined) {
    return held.precision === source.precision && (held.scale ?? 0) === (source.scale ?? 0);
  }
  // What is inside a collection, or an unstated precision, shows only in the display.
  const shownOnly = source.dataType === 'MAP' || source.arrayDataType === 'ARRAY' || source.precision !== undefined;
  return !shownOnly || sameDisplay(held, source);
}

/** The server takes a column whose signature changes for a new one, and drops its tags and lineage. */
export function signatureOf(column: ColumnType): string {
  return column.arrayDataType ? `${column.dataType}<${column.arrayDataType}>` : column.dataType;
}
