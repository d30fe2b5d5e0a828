/**
 * The log is broken, or needs a reader feature that we lack. The message names the cause.
 *
 * It is no `InvalidInput`, because it can heal: a table that is being copied in or deleted file by file is broken
 * until that ends.
 */
export class InvalidLog extends Error {
  override readonly name: string = 'InvalidLog';
}
