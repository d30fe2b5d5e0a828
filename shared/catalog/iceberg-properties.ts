import type { PropertyDefinition } from './properties.ts';

/** The custom properties of Iceberg tables and views on Nessie. */
export const ICEBERG_PROPERTIES = {
  nessieRef: { type: 'string', displayName: 'Nessie ref', description: 'Branch or tag that the table is read from.' },
  nessieCommit: {
    type: 'string',
    displayName: 'Nessie commit',
    description: 'Hash of the newest commit that changed the table.',
  },
  nessieCommitAuthor: { type: 'string', displayName: 'Nessie commit author', description: 'Authors of that commit.' },
  nessieCommitMessage: { type: 'string', displayName: 'Nessie commit message', description: 'Message of that commit.' },
  icebergSnapshotId: {
    // Snapshot ids have 64 bits, which a JSON number loses on its way to a browser.
    type: 'string',
    displayName: 'Iceberg snapshot',
    description: 'Id of the current snapshot. Absent before the first write.',
  },
  icebergFormatVersion: { type: 'integer', displayName: 'Iceberg format', description: 'Version of the table format.' },
  icebergPartitioning: {
    type: 'string',
    displayName: 'Iceberg partitioning',
    description: 'Partition fields, with their transforms.',
  },
  icebergSortOrder: { type: 'string', displayName: 'Iceberg sort order', description: 'Order that writers sort by.' },
  icebergIdentifierFields: {
    type: 'string',
    displayName: 'Iceberg identifier fields',
    description: 'Fields that identify a row. Iceberg does not enforce that they are unique.',
  },
} satisfies Record<string, PropertyDefinition>;
