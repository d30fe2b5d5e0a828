/**
 * The log is broken, or needs a reader feature that we lack. The message names the cause. This is not an
 * `InvalidInput`, because it can heal: a log looks broken while it is copied in or deleted file by file.
 */
export class InvalidLog extends Error {
  override readonly name: string = 'InvalidLog';
}

/** One checkpoint cannot be read. An older one, with the commits since, may still give the table. */
export class BrokenCheckpoint extends InvalidLog {}

export const MIB = 1024 * 1024;

/** One action in a JSON file. */
export const MAX_LINE_BYTES = 32 * MIB;
/** Structs, arrays and maps within one another. */
export const MAX_SCHEMA_DEPTH = 100;
/** One Parquet page, packed or unpacked, or one footer. */
export const MAX_PAGE_BYTES = 256 * MIB;
export const MAX_PAGE_VALUES = 50_000_000;
/** How many commits a read reports, and how far before the checkpoint it looks for a Z-order. */
export const MAX_HISTORY = 1_000;
