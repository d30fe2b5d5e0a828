import { readFile } from 'node:fs/promises';
import { decodeText } from '../../events/json.ts';

const FRESH_FOR_MS = 1000;

/** Follows a mounted file, which may be missing at first and rotated later. Undefined while it cannot be read. */
export function followFile<Value>(file: string, parse: (text: string) => Value): () => Promise<Value | undefined> {
  let last: { at: number; value: Promise<Value | undefined> } | undefined;
  return (): Promise<Value | undefined> => {
    if (!last || Date.now() - last.at > FRESH_FOR_MS) {
      const value = readFile(file)
        .then((bytes) => parse(decodeText(bytes)))
        .catch(() => undefined);
      last = { at: Date.now(), value };
    }
    return last.value;
  };
}

/** Follows a token in a mounted Secret. */
export function secretIn(file: string): () => Promise<string | undefined> {
  return followFile(file, (text) => /^[!-~]+$/.exec(text.trim())?.[0]);
}
