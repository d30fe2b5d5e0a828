import { isAhead } from '../../events/arrival.ts';
import type { ProfileRecord } from '../../shared/claims/record.ts';
import type { Config } from '../../shared/config/schema.ts';
import type { DeltaCommit, DeltaFacts } from '../../shared/sources/delta/format/facts.ts';

const INT32_MAX = 2 ** 31 - 1;
const OPERATIONS = [
  ['inserted', 'INSERT'],
  ['updated', 'UPDATE'],
  ['deleted', 'DELETE'],
] as const;

/** The catalog refuses a time of fewer than twelve digits. */
export function isCatalogTime(timestamp: number): boolean {
  return Number.isSafeInteger(timestamp) && timestamp >= 1e11;
}

export function profileOf(
  table: DeltaFacts,
  commits: DeltaCommit[],
  timestamp: number,
  { nullCounts, minMax }: Config['profile'],
): ProfileRecord {
  return {
    kind: 'profile',
    dataset: table.location,
    timestamp,
    table: {
      rowCount: table.numRecords ?? undefined,
      columnCount: table.columns.length,
      sizeInByte: table.sizeInBytes,
    },
    columns: table.columnStats.map(({ name, nullCount, min, max }) => ({
      name,
      ...(nullCounts && { nullCount }),
      ...(minMax && { min, max }),
    })),
    changes: commits
      .filter((commit) => isCatalogTime(commit.timestamp))
      // Backdate future commits to distinct times: the catalog keeps one row count per millisecond.
      .map((commit, index, all) =>
        isAhead(commit.timestamp, timestamp) ? { ...commit, timestamp: timestamp - (all.length - 1 - index) } : commit,
      )
      .flatMap(changesOf),
  };
}

function changesOf({ timestamp, rows }: DeltaCommit): ProfileRecord['changes'] {
  return OPERATIONS.flatMap(([count, operation]) => {
    const rowsAffected = rows[count] ?? 0;
    // A count past 32 bits would fail the whole request.
    return rowsAffected > 0 && rowsAffected <= INT32_MAX ? [{ timestamp, operation, rowsAffected }] : [];
  });
}
