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

export function sameFamily(observed: ColumnType, source: ColumnType): boolean {
  return (
    familyOf(observed.dataType) === familyOf(source.dataType) &&
    familyOf(observed.arrayDataType) === familyOf(source.arrayDataType)
  );
}

export function sameDisplay(observed: ColumnType, source: ColumnType): boolean {
  return plainDisplay(observed.dataTypeDisplay ?? '') === plainDisplay(source.dataTypeDisplay ?? '');
}

/** Whether the catalog's type is only another spelling of the source's. */
export function equivalent(observed: ColumnType, source: ColumnType): boolean {
  if (!sameFamily(observed, source)) return false;
  if (source.precision !== undefined && observed.precision !== undefined) {
    return observed.precision === source.precision && (observed.scale ?? 0) === (source.scale ?? 0);
  }
  // What is inside a collection, or an unstated precision, shows only in the display.
  const shownOnly = source.dataType === 'MAP' || source.arrayDataType === 'ARRAY' || source.precision !== undefined;
  return !shownOnly || sameDisplay(observed, source);
}

/** The server takes a column whose signature changes for a new one, and drops its tags and lineage. */
export function signatureOf(column: ColumnType): string {
  return column.arrayDataType ? `${column.dataType}<${column.arrayDataType}>` : column.dataType;
}
