import { toSourceColumns } from '../../shared/catalog/columns/source-column.ts';
import type { PropertyValues } from '../../shared/catalog/properties.ts';
import type { Claim, Fact, Structure } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { Rename } from '../../shared/claims/gather.ts';
import type { ProfileRecord } from '../../shared/claims/record.ts';
import type { IcebergTable } from '../../shared/sources/iceberg/table.ts';
import type { IcebergView } from '../../shared/sources/iceberg/view.ts';
import type { Commit } from '../../shared/sources/nessie/history.ts';
import { namespaceOf, type Ref } from '../../shared/sources/nessie/names.ts';
import type { Described } from '../../shared/sources/nessie/read.ts';
import { digest } from '../../shared/util/collections.ts';
import type { Entry, Seat } from './memory.ts';

export interface Version {
  ref: Ref;
  id: string;
  entry: Entry;
  commit?: Commit;
  at: number;
}

export function factsAbout(described: Described, { ref, id, entry, commit, at }: Version): Fact[] {
  const about = { dataset: entry.dataset, at };
  const text = described.description;
  const description: Fact[] = text?.trim() ? [{ ...about, kind: 'description', text }] : [];
  const exists = { ...about, kind: 'exists', commit: digest([entry.content, commit?.hash]), written: true } as const;
  if (described.kind === 'namespace') return [exists, ...description];
  const table = described.kind === 'table' ? described : undefined;
  return [
    { ...exists, format: 'iceberg', location: table?.location, identity: identityOf(ref, id) },
    { ...about, kind: 'structure', covers: 'whole', columns: toSourceColumns(described.fields), ...shapeOf(described) },
    { ...about, kind: 'properties', values: propertiesOf(ref, commit, table) },
    ...description,
  ];
}

/** Lets a run that gives only the path find the table. Outlasts a drop, or the path would be taken for plain files. */
export function aliasClaim(location: string, name: Dataset, at: number): Claim {
  return {
    scope: `nessie location ${location}`,
    source: 'storage',
    facts: [{ kind: 'alias', dataset: location, name, at }],
  };
}

/** A rename has its own lasting scope, so that what runs said of the old name keeps following the table. */
export function renameClaim(rename: Pick<Rename, 'dataset' | 'to' | 'at' | 'identity'>, turn: number): Claim {
  const facts: Fact[] = [{ kind: 'renamed', ...rename, turn }];
  return { scope: `nessie rename ${rename.dataset} ${rename.to} ${turn}`, source: 'storage', facts };
}

export function identityOf(ref: Ref, id: string): string {
  return `${namespaceOf(ref)} ${id}`;
}

function shapeOf(
  described: IcebergTable | IcebergView,
): Pick<Structure, 'tableType' | 'definition' | 'partitions' | 'primaryKey'> {
  if (described.kind === 'view')
    return { tableType: 'View', definition: described.sql, partitions: [], primaryKey: [] };
  const { partitions, identifierFields } = described;
  // The catalog takes only top-level columns, and a partial key would be wrong, so a nested field means no key.
  const primaryKey = identifierFields.every((path) => path.length === 1) ? identifierFields.flat() : [];
  return { tableType: 'Iceberg', partitions, primaryKey };
}

function propertiesOf(ref: Ref, commit: Commit | undefined, table: IcebergTable | undefined): PropertyValues {
  const list = (items: string[] = []): string | null => items.join(', ') || null;
  return {
    nessieRef: ref.name,
    nessieCommit: commit?.hash ?? null,
    nessieCommitAuthor: commit?.author ?? null,
    nessieCommitMessage: commit?.message ?? null,
    icebergSnapshotId: table?.snapshot?.id ?? null,
    icebergFormatVersion: table?.formatVersion ?? null,
    icebergPartitioning: list(table?.partitioning),
    icebergSortOrder: list(table?.sortOrder),
    icebergIdentifierFields: list(table?.identifierFields.map((path) => path.join('.'))),
  };
}

/** The catalog refuses a time of fewer than twelve digits. */
const EARLIEST_TIME = 1e11;

/** The table's profile, unless it is the last that was recorded under this name. */
export function nextProfile(
  { snapshot, fields }: IcebergTable,
  { entry, at }: Version,
  last: Seat['profile'],
): { record: ProfileRecord; mark: Seat['profile'] } | undefined {
  // A table that was never written is known to be empty.
  const { rowCount, sizeInBytes } = snapshot ?? { rowCount: 0, sizeInBytes: 0 };
  const table = { rowCount, columnCount: fields.length, sizeInByte: sizeInBytes };
  const current = digest([snapshot?.id, table]);
  if (current === last?.digest) return undefined;
  const taken = snapshot?.timestamp ?? 0;
  const isPlausible = Number.isSafeInteger(taken) && taken >= EARLIEST_TIME && taken <= Date.now();
  // The catalog shows the profile with the latest time, and a reset or a swap brings back an older snapshot.
  const timestamp = Math.max(isPlausible ? taken : at, EARLIEST_TIME, (last?.at ?? 0) + 1);
  return {
    record: { kind: 'profile', dataset: entry.dataset, timestamp, table, columns: [], changes: [] },
    mark: { digest: current, at: timestamp },
  };
}
