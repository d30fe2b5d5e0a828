/** One data file's statistics. Arrays go by `StatsColumn.index`. Readers reuse the object from file to file. */
export interface FileStats {
  /** Rows as written, deleted or not. NaN when unknown, as is each null count. */
  numRecords: number;
  tightBounds: boolean | undefined;
  nullCounts: Float64Array;
  minValues: unknown[];
  maxValues: unknown[];
}

/** Text for a value, null for SQL's null, and undefined where the log gives none. By `StatsColumn.index`. */
export type PartitionValues = (string | null | undefined)[];

export function unknownStats(columnCount: number): FileStats {
  return {
    numRecords: Number.NaN,
    tightBounds: undefined,
    nullCounts: new Float64Array(columnCount).fill(Number.NaN),
    minValues: [],
    maxValues: [],
  };
}
