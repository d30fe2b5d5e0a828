import { toSourceColumns } from '../../shared/catalog/columns/source-column.ts';
import type { PropertyValues } from '../../shared/catalog/properties.ts';
import type { Exists, Fact } from '../../shared/claims/claim.ts';
import type { DeltaFacts } from '../../shared/sources/delta/format/facts.ts';
import { fieldOf } from '../../shared/sources/delta/format/source-fields.ts';
import { unique } from '../../shared/util/collections.ts';
import { isCatalogTime } from './profile.ts';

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
    deltaLastDataChangeAt: isCatalogTime(table.lastDataChangeAt ?? 0) ? table.lastDataChangeAt : null,
    deltaLastOperation: table.lastCommit.operation,
    deltaPartitionColumns: list(table.partitionColumns),
    deltaZOrderColumns: list(table.zOrderBy),
    deltaClusteringColumns: list(table.clusteringColumns),
  };
}
