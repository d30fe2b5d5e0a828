import { LRUCache } from 'lru-cache';
import type { SchemaField } from '../../../events/openlineage-facets.ts';
import {
  type SourceColumn,
  type SourceField,
  type SourceType,
  toSourceColumns,
} from '../../../shared/catalog/columns/source-column.ts';
import { parseTypeText } from '../../../shared/catalog/columns/type-text.ts';
import { uniqueBy } from '../../../shared/util/collections.ts';

/** Metadata columns that engines add to the schemas of their inputs. */
const METADATA_COLUMN = /^_(file|pos|spec_id|partition|deleted|metadata|row_id|last_updated_sequence_number)$/;

/** Cached, since every run repeats its tables' schemas. Size is measured in characters of the key. */
const converted = new LRUCache<string, SourceColumn[]>({
  maxSize: 1_000_000,
  sizeCalculation: (_columns, key): number => key.length,
});

/** The result is cached and shared, so callers must not change it. */
export function columnsIn(fields: SchemaField[]): SourceColumn[] {
  const key = JSON.stringify(fields);
  const columns =
    converted.get(key) ?? toSourceColumns(fieldsOf(fields.filter(({ name }) => !METADATA_COLUMN.test(name))));
  converted.set(key, columns);
  return columns;
}

function fieldsOf(fields: SchemaField[]): SourceField[] {
  return uniqueBy(fields, ({ name }) => name).map((field) => ({
    name: field.name,
    type: typeOf(field),
    description: field.description?.trim() || undefined,
  }));
}

/** Spark gives a bare `array`, `map` or `struct`, and what is inside as fields. Others spell the whole type out. */
function typeOf({ type = '', fields }: SchemaField): SourceType {
  const parsed = parseTypeText(type);
  const [first, second] = fields;
  if (!first) return parsed;
  if (parsed.kind === 'map' && second) return { kind: 'map', key: typeOf(first), value: typeOf(second) };
  const struct: SourceType = { kind: 'struct', fields: fieldsOf(fields) };
  if (parsed.kind !== 'array') return struct;
  return { kind: 'array', element: first.name === '_element' ? typeOf(first) : struct };
}
