import type { Protocol } from './format/actions.ts';
import { InvalidLog } from './format/limits.ts';

const MAX_READER_VERSION = 3;

/** Each is either handled here, or changes only how data files are read. */
const READER_FEATURES = new Set([
  'catalogManaged',
  'catalogOwned',
  'columnMapping',
  'deletionVectors',
  'geospatial',
  'timestampNanos',
  'timestampNtz',
  'typeWidening',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantShredding',
  'variantType',
]);

/** Refuses a table whose log may mean something that we would miss. */
export function checkReadable({ minReaderVersion, readerFeatures }: Protocol, table: string): void {
  if (minReaderVersion < 1 || minReaderVersion > MAX_READER_VERSION) {
    throw new InvalidLog(
      `${table} needs reader version ${minReaderVersion}; versions 1 to ${MAX_READER_VERSION} are supported`,
    );
  }
  const unknown = readerFeatures.filter((feature) => !READER_FEATURES.has(feature.replace(/-preview$/, '')));
  if (unknown.length > 0) {
    throw new InvalidLog(`${table} needs a reader feature that is not supported: ${unknown.join(', ')}`);
  }
}
