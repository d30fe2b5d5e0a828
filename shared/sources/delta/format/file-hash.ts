import { decodePath } from '../../../storage/location.ts';
import { textOf, viewOf } from './bytes.ts';

/** The two halves of the last hash, kept here to spare an object per file. The second is never 0. */
export const hashed = new Int32Array(2);

const FILE_WORD = Buffer.from('file').readInt32LE();
const PERCENT_WORD = Buffer.from('%%%%').readInt32LE();

/** Hashes a file's key into `hashed`: the path that lies in `view` from `start` up to `end`, and its vector. */
export function hashFileKey(view: DataView, start: number, end: number, vectorId: string): void {
  const mayHaveScheme = end - start > 4 && view.getInt32(start, true) === FILE_WORD;
  const hasPercent = hashBytes(view, start, end);
  if (!hasPercent && !mayHaveScheme && vectorId === '') return;
  // Writers differ in what they percent-encode, and `/a`, `file:/a` and `file:///a` are one file to Spark.
  const path = decodePath(textOf(view, start, end)).replace(/^file:\/+/, '/');
  const key = Buffer.from(vectorId === '' ? path : `${path}\0${vectorId}`);
  hashBytes(viewOf(key), 0, key.length);
}

/** MurmurHash3's rounds, twice over with other constants. Returns whether it met a percent sign. */
function hashBytes(view: DataView, start: number, end: number): boolean {
  let first = end - start;
  let second = ~first;
  let percents = 0;
  for (let at = start; at < end; at += 4) {
    const word = at + 4 <= end ? view.getInt32(at, true) : partialWord(view, at, end);
    // The top bit of a byte ends up set only if some byte of `marked` is zero.
    const marked = word ^ PERCENT_WORD;
    percents |= (marked - 0x01010101) & ~marked;
    first ^= Math.imul(rotate(Math.imul(word, 0xcc9e2d51), 15), 0x1b873593);
    first = (Math.imul(rotate(first, 13), 5) + 0x561ccd1b) | 0;
    second ^= Math.imul(rotate(Math.imul(word, 0x239b961b), 17), 0x38b34ae5);
    second = (Math.imul(rotate(second, 19), 5) + 0x0bcaa747) | 0;
  }
  hashed[0] = avalanche(first);
  hashed[1] = avalanche(second) || 1;
  return (percents & 0x80808080) !== 0;
}

function partialWord(view: DataView, start: number, end: number): number {
  let word = 0;
  for (let at = start; at < end; at++) word = (word << 8) | view.getUint8(at);
  return word;
}

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

function avalanche(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}
