import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { bytesUpTo } from '../bounded.ts';
import type { Storage } from '../storage/storage.ts';
import { parseExactJson } from './exact-json.ts';

/** About 200,000 snapshots. Parsing takes several times as much memory. */
export const MAX_METADATA_BYTES = 128 * 1024 * 1024;

/** The JSON of a table's or view's metadata file. */
export async function readMetadataFile(
  storage: Pick<Storage, 'stream'>,
  location: string,
  maxBytes: number = MAX_METADATA_BYTES,
): Promise<unknown> {
  const tooLarge = (): TooLarge => new TooLarge(`${location} holds more than ${maxBytes} bytes`);
  let bytes = await bytesUpTo(storage.stream(location), maxBytes, tooLarge);
  // Writers do not agree on how a compressed file is named.
  if (bytes[0] === 0x1f && bytes[1] === 0x8b) {
    bytes = await promisify(gunzip)(bytes, { maxOutputLength: maxBytes }).catch((error: unknown) => {
      throw error instanceof RangeError ? tooLarge() : new InvalidInput(`${location} is not valid gzip`);
    });
  }
  const json = parseExactJson(new TextDecoder().decode(bytes));
  if (json === undefined) throw new InvalidInput(`${location} is not valid JSON`);
  return json;
}
