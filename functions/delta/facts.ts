import { type SourceField, type SourceType, toSourceColumns } from '../../shared/catalog/columns/source-column.ts';
import type { PropertyValues } from '../../shared/catalog/properties.ts';
import type { Exists, Fact } from '../../shared/claims/claim.ts';
import type { DeltaFacts, DeltaField, DeltaType } from '../../shared/sources/delta/format/facts.ts';
import { unique } from '../../shared/util/collections.ts';

/** `shape` supplies the columns and description. It differs from `table` while a log that went back is in doubt. */
export function factsAbout(
  table: DeltaFacts,
  state: Pick<Exists, 'identity' | 'commit' | 'log'>,
  shape: DeltaFacts = table,
): Fact[] {
  const { location, description, partitionColumns } = shape;
  const about = { dataset: location, at: shape.lastCommit.timestamp };
  const columns = toSourceColumns(shape.schema.map(fieldOf));
  return [
    { ...about, kind: 'exists', format: 'delta', location, ...state, written: true },
    {
      ...about,
      kind: 'structure',
      covers: 'whole',
      columns,
      partitions: partitionColumns.map((columnName) => ({ columnName })),
    },
    { ...about, kind: 'properties', values: propertiesOf(table) },
    ...(description?.trim() ? [{ ...about, kind: 'description', text: description } as const] : []),
  ];
}

function propertiesOf(table: DeltaFacts): PropertyValues {
  const list = (names: string[]): string | null => names.join(', ') || null;
  return {
    deltaVersion: table.version,
    deltaMinReaderVersion: table.minReaderVersion,
    deltaMinWriterVersion: table.minWriterVersion,
    deltaFeatures: list(unique([...table.readerFeatures, ...table.writerFeatures]).sort()),
    deltaFileCount: table.numFiles,
    deltaSizeBytes: table.sizeInBytes,
    deltaRowCount: table.numRecords,
    deltaLastCommitAt: Math.round(table.lastCommit.timestamp),
    deltaLastOperation: table.lastCommit.operation,
    deltaPartitionColumns: list(table.partitionColumns),
    deltaZOrderColumns: list(table.zOrderBy),
    deltaClusteringColumns: list(table.clusteringColumns),
  };
}

function fieldOf({ name, type, nullable, metadata }: DeltaField): SourceField {
  const text = (key: string): string | undefined => {
    const value = metadata[key];
    return typeof value === 'string' && value.trim() !== '' ? value : undefined;
  };
  // Spark logs char(n) and varchar(n) as string, and notes the declared type beside it.
  const declared = type === 'string' ? text('__CHAR_VARCHAR_TYPE_STRING') : undefined;
  return {
    name,
    type: typeOf(declared ?? type),
    // Unlike the numeric id, the physical name stays the same across the commit that turns column mapping on.
    id: text('delta.columnMapping.physicalName'),
    required: !nullable,
    description: text('comment'),
  };
}

function typeOf(type: DeltaType): SourceType {
  if (typeof type === 'string') return { kind: 'scalar', text: type };
  if (type.type === 'struct') return { kind: 'struct', fields: type.fields.map(fieldOf) };
  if (type.type === 'array') return { kind: 'array', element: typeOf(type.elementType) };
  return { kind: 'map', key: typeOf(type.keyType), value: typeOf(type.valueType) };
}
