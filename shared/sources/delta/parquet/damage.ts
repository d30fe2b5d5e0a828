import { messageOf } from '../../../util/errors.ts';
import { BrokenCheckpoint } from '../format/limits.ts';

export function damaged(location: string, cause: string): BrokenCheckpoint {
  return new BrokenCheckpoint(`${location} cannot be read as Parquet: ${cause}`);
}

/** Blames the file for whatever a decoder throws. Only for steps without I/O, so an outage is never blamed on it. */
export function decoding<T>(location: string, step: () => T): T {
  try {
    return step();
  } catch (error) {
    throw damaged(location, messageOf(error));
  }
}
