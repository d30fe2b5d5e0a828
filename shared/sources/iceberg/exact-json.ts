import { parse } from 'lossless-json';
import * as z from 'zod';

/** A snapshot id, as its digits. It has 64 bits, which a JavaScript number does not hold. */
export const longId = z.union([z.int(), z.string().regex(/^-?\d+$/)]).transform(String);

/** As `JSON.parse`, but an integer past 2^53 comes as its digits. Undefined if the text is no JSON. */
export function parseExactJson(text: string): unknown {
  try {
    return parse(text, null, exactNumber);
  } catch {
    // The parser's message quotes the text, which may hold secrets.
    return undefined;
  }
}

export function exactNumber(digits: string): number | string {
  const value = Number(digits);
  return Number.isSafeInteger(value) || !/^-?\d+$/.test(digits) ? value : digits;
}
