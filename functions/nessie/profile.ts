import type { ProfileRecord } from '../../shared/claims/record.ts';
import type { IcebergTable } from '../../shared/sources/iceberg/table.ts';
import { digest } from '../../shared/util/collections.ts';
import type { Version } from './facts.ts';
import type { Seat } from './memory.ts';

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
