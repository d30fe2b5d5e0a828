import { randomUUID } from 'node:crypto';
import { open, unlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { messageOf } from '../../util/errors.ts';

/** How many brackets are open around an event in `{"events": [...]}`. */
const EVENT_DEPTH = 2;

/**
 * The events of an answer that may not fit in memory, one at a time.
 * It goes to disk first, because the server would hang up on a reader that stops to apply what it has read.
 */
export async function* spooledEvents(body: Readable): AsyncGenerator<unknown> {
  const path = join(tmpdir(), `lakeline-marquez-${randomUUID()}`);
  const file = await open(path, 'wx+', 0o600);
  try {
    // An open file outlives its name, so a kill leaves nothing behind.
    await unlink(path);
    await writeFile(file, body).catch((error: unknown) => {
      throw new Error(`Marquez's list of events could not be read: ${messageOf(error)}`);
    });
    yield* splitEvents(file.createReadStream({ start: 0, encoding: 'utf8', autoClose: false }));
  } finally {
    await file.close();
  }
}

export async function* splitEvents(chunks: AsyncIterable<string>): AsyncGenerator<unknown> {
  let depth = 0;
  let inString = false;
  let escaped = false;
  let begun = '';

  for await (const chunk of chunks) {
    let start = 0;
    for (let index = 0; index < chunk.length; index += 1) {
      const character = chunk[index];
      if (inString) {
        inString = escaped || character !== '"';
        escaped = !escaped && character === '\\';
      } else if (character === '"') {
        inString = true;
      } else if (character === '{' || character === '[') {
        if (depth === EVENT_DEPTH) start = index;
        depth += 1;
      } else if (character === '}' || character === ']') {
        depth -= 1;
        if (depth !== EVENT_DEPTH) continue;
        yield JSON.parse(begun + chunk.slice(start, index + 1));
        begun = '';
      }
    }
    if (depth > EVENT_DEPTH) begun += chunk.slice(start);
  }
  if (depth !== 0) throw new Error("Marquez's list of events is cut short");
}
