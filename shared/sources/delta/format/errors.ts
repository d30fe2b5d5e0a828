/**
 * The log is broken, or needs a reader feature that we lack. The message names the cause.
 *
 * It is no `InvalidInput`, because it can heal: a table that is being copied in or deleted file by file is broken
 * until that ends.
 */
export class InvalidLog extends Error {
  override readonly name: string = 'InvalidLog';
}

/** One checkpoint cannot be read. An older one, with the commits since, may still give the table. */
export class BrokenCheckpoint extends InvalidLog {}
