import { InvalidInput, TooLarge } from './errors.ts';
import { batchIn, parseLineageJson } from './openlineage.ts';

/** Limits a multi-line document, which must fit in memory. A file of one event a line can be of any size. */
export const LARGEST_DOCUMENT = 256 * 1024 * 1024;

/** The start of a multi-line JSON document. Any other broken line, such as a log message, is one bad entry. */
const OPENS_DOCUMENT = /^\s*(\[\s*)?(\{\s*("|$)|$)/;

/** One event of a file, or the reason why there is none at that position. */
export type Entry = { position: string } & ({ event: unknown } | { error: InvalidInput; text: string });

/**
 * Reads NDJSON, one JSON document, an array of events, or pretty-printed documents one after another.
 * A bad line or document yields an error entry, and reading goes on.
 */
export async function* entriesIn(lines: AsyncIterable<string>): AsyncGenerator<Entry> {
  let open: { line: number; parts: string[]; size: number } | undefined;
  let number = 0;
  for await (const raw of lines) {
    // Files that were joined with `cat` each bring their byte order mark, and a decoder drops only the first.
    const line = raw.replace(/^\uFEFF/, '');
    number++;
    if (line.trim() === '') continue;
    // An unindented `{` or `[` starts the next document, unless it is an item of an array that is still open.
    if (open && /^[{[]/.test(line) && !mayHoldEvents(open.parts)) {
      yield* parsed(open.parts.join('\n'), open.line);
      open = undefined;
    }
    if (!open && (isWhole(line) || !OPENS_DOCUMENT.test(line))) {
      yield* parsed(line, number);
      continue;
    }
    open ??= { line: number, parts: [], size: 0 };
    open.parts.push(line);
    open.size += line.length;
    if (open.size > LARGEST_DOCUMENT) {
      throw new TooLarge(
        `The document from line ${open.line} is larger than ${LARGEST_DOCUMENT} bytes: write one event a line`,
      );
    }
  }
  if (open) yield* parsed(open.parts.join('\n'), open.line);
}

function isWhole(line: string): boolean {
  try {
    JSON.parse(line);
    return true;
  } catch {
    return false;
  }
}

/** A batch may list its events one a line, with no indentation. */
function mayHoldEvents(parts: string[]): boolean {
  const isBatch = /^\s*(\[|\{\s*"events")/.test(parts.slice(0, 2).join(''));
  return /[[,]\s*$/.test(parts.at(-1) ?? '') && (isBatch || parts.length > 1);
}

function* parsed(text: string, line: number): Generator<Entry> {
  let document: unknown;
  try {
    document = parseLineageJson(text, 'The event');
  } catch (error) {
    if (!(error instanceof InvalidInput)) throw error;
    yield { position: `line ${line}`, error, text };
    return;
  }
  const batch = batchIn(document);
  if (!batch) yield { position: `line ${line}`, event: document };
  for (const [index, event] of batch?.entries() ?? []) yield { position: `line ${line}, event ${index + 1}`, event };
}
