import { readFile } from 'node:fs/promises';

const FRESH_FOR_MS = 1000;

/** Follows a token in a mounted Secret, which may be missing at first and rotated later. */
export function secretIn(file: string): () => Promise<string | undefined> {
  let last: { at: number; value: Promise<string | undefined> } | undefined;
  return (): Promise<string | undefined> => {
    if (!last || Date.now() - last.at > FRESH_FOR_MS) {
      const value = readFile(file, 'utf8').then(
        (text) => /^[!-~]+$/.exec(text.trim())?.[0],
        () => undefined,
      );
      last = { at: Date.now(), value };
    }
    return last.value;
  };
}
