import { TooLarge } from '../../../events/errors.ts';
import { MOST_COLUMNS, TOO_MANY_COLUMNS } from '../../../events/limits.ts';
import type { ColumnType } from '../entities.ts';
import { safeName } from '../fqn.ts';

/** A type as a source states it, before it is put in the catalog's terms. */
export type SourceType =
  | { kind: 'scalar'; text: string }
  | { kind: 'struct'; fields: SourceField[] }
  | { kind: 'array'; element: SourceType }
  | { kind: 'map'; key: SourceType; value: SourceType };

export interface SourceField {
  name: string;
  type: SourceType;
  /** The source's id for the field, which survives a rename. */
  id?: string;
  /** Undefined when the source does not say. */
  required?: boolean;
  description?: string;
}

/** A column in the catalog's terms, with what only the source knows. */
export interface SourceColumn extends ColumnType, Omit<SourceField, 'type'> {
  children?: SourceColumn[];
}

/** The catalog's type for each name that engines use. The first name is the one displayed. */
const SCALARS: Record<string, string[]> = {
  TINYINT: ['tinyint', 'byte'],
  SMALLINT: ['smallint', 'short', 'int2'],
  INT: ['int', 'integer', 'int4', 'int32', 'serial'],
  BIGINT: ['bigint', 'long', 'int8', 'int64', 'bigserial'],
  FLOAT: ['float', 'real', 'float4'],
  DOUBLE: ['double', 'float8', 'float64', 'double precision'],
  DECIMAL: ['decimal', 'numeric', 'number'],
  STRING: ['string', 'text'],
  VARCHAR: ['varchar', 'character varying', 'nvarchar', 'varchar2'],
  CHAR: ['char', 'character'],
  BOOLEAN: ['boolean', 'bool'],
  BINARY: ['binary', 'bytes', 'bytea', 'varbinary', 'blob'],
  DATE: ['date'],
  TIME: ['time'],
  TIMESTAMP: ['timestamp', 'datetime', 'timestamp without time zone'],
  TIMESTAMPZ: ['timestamptz', 'timestamp with time zone', 'timestamp_tz', 'timestamp_ltz'],
  INTERVAL: ['interval'],
  UUID: ['uuid'],
  JSON: ['json', 'jsonb'],
  VARIANT: ['variant'],
  GEOMETRY: ['geometry'],
  GEOGRAPHY: ['geography'],
};

const DATA_TYPES = new Map(Object.entries(SCALARS).flatMap(([type, names]) => names.map((name) => [name, type])));
const INT32_MAX = 2 ** 31 - 1;

export function toSourceColumns(fields: SourceField[]): SourceColumn[] {
  if (countOf(fields) > MOST_COLUMNS) throw new TooLarge(TOO_MANY_COLUMNS);
  return converted(fields);
}

function countOf(fields: SourceField[]): number {
  return fields.reduce((count, { type }) => count + 1 + countOf(fieldsBelow(type)), 0);
}

function converted(fields: SourceField[]): SourceColumn[] {
  return fields.map(({ type, name, ...rest }) => {
    const children = converted(fieldsBelow(type));
    return {
      ...rest,
      name: safeName(name),
      ...columnType(type),
      ...((children.length > 0 || type.kind === 'struct') && { children }),
    };
  });
}

/** One spelling for every way of writing a type, for comparing displays. */
export function plainDisplay(display: string): string {
  return display
    .toLowerCase()
    .replace(/[a-z]\w*\b(?!`?\s*:)/g, (word) => SCALARS[DATA_TYPES.get(word) ?? '']?.[0] ?? word)
    .replace(/[\s`]/g, '');
}

/** An array shows its elements' fields as its own, as the official connectors do. */
function fieldsBelow(type: SourceType): SourceField[] {
  if (type.kind === 'scalar') return [];
  if (type.kind === 'struct') return type.fields;
  if (type.kind === 'array') return fieldsBelow(type.element);
  if (fieldsBelow(type.key).length + fieldsBelow(type.value).length === 0) return [];
  return [
    { name: 'key', type: type.key },
    { name: 'value', type: type.value },
  ];
}

function columnType(type: SourceType): ColumnType {
  if (type.kind === 'scalar') return scalarType(type.text);
  const shown = { dataType: type.kind.toUpperCase(), dataTypeDisplay: displayOf(type) };
  if (type.kind !== 'array') return shown;
  const { element } = type;
  const arrayDataType = element.kind === 'scalar' ? scalarType(element.text).dataType : element.kind.toUpperCase();
  return { ...shown, arrayDataType };
}

function displayOf(type: SourceType): string {
  if (type.kind === 'scalar') return scalarType(type.text).dataTypeDisplay;
  if (type.kind === 'array') return `array<${displayOf(type.element)}>`;
  if (type.kind === 'map') return `map<${displayOf(type.key)},${displayOf(type.value)}>`;
  return `struct<${type.fields.map((field) => `${field.name.toLowerCase()}:${displayOf(field.type)}`).join(',')}>`;
}

function scalarType(spelling: string): ColumnType & { dataTypeDisplay: string } {
  const text = spelling.trim().toLowerCase();
  const name = text.replace(/\([^()]*\)/, '').trim();
  const exact = DATA_TYPES.get(name);
  // `timestamp_ntz`, `interval day to second` and the like keep their own display.
  const dataType = exact ?? DATA_TYPES.get(name.split(/[ _]/)[0] ?? '') ?? 'UNKNOWN';
  const [size, scale] = (/\((\d+)\s*(?:,\s*(\d+))?\)/.exec(text)?.slice(1) ?? []).map((digits) =>
    digits !== undefined && Number(digits) <= INT32_MAX ? Number(digits) : undefined,
  );
  const sizes = [size, scale].filter((number) => number !== undefined).join(',');
  const dataTypeDisplay = exact ? `${SCALARS[exact]?.[0]}${sizes && `(${sizes})`}` : text || 'unknown';
  const type = { dataType, dataTypeDisplay };
  if (dataType === 'DECIMAL' && size !== undefined) {
    return { ...type, precision: size, ...((scale ?? 0) <= size && { scale: scale ?? 0 }) };
  }
  // The server insists on a length for these.
  if (dataType === 'BINARY') return { ...type, dataLength: size ?? 0 };
  if (dataType !== 'VARCHAR' && dataType !== 'CHAR') return type;
  return size === undefined ? { ...type, dataType: 'STRING' } : { ...type, dataLength: size };
}
