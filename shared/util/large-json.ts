// Reads JSON files of hundreds of megabytes, which parsed whole would stop the event loop for seconds.

import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import type { Tokenizer } from '@streamparser/json';
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { MAX_JSON_DEPTH, parseWith } from '../../events/json.ts';
import { mapInTurns, yieldIfDue } from './event-loop.ts';

const PIECE_BYTES = 64 * 1024;
const LONGEST_POOLED = 64;

export interface Reading {
  /** Names the file at the start of each error message. Errors never quote the file's text. */
  what: string;
  /** A file of up to this many bytes is left to `parseWhole`, which is faster. */
  largestWhole: number;
  parseWhole(bytes: Buffer): unknown;
  numberOf?(digits: string): unknown;
  /** What to keep of one member of a top-level object or list, such as one of a manifest's `nodes`. */
  trim(member: unknown, section: string, key: string | number, what: string): unknown;
}

/** Parses the bytes as they come, and never holds more of them than `trim` keeps. */
export async function readLargeJson(
  pieces: AsyncIterable<Uint8Array> | Uint8Array[],
  reading: Reading,
): Promise<unknown> {
  const waiting: Uint8Array[] = [];
  let size = 0;
  let parser: Parser | undefined;
  for await (const piece of pieces) {
    waiting.push(piece);
    size += piece.length;
    if (size <= reading.largestWhole) continue;
    const bytes = waiting.length === 1 ? piece : Buffer.concat(waiting);
    waiting.length = 0;
    parser ??= await streamingParser(getBOMEncoding(bytes) ?? 'utf-8', reading);
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
      await yieldIfDue();
      parser.write(bytes.subarray(start, start + PIECE_BYTES));
    }
  }
  return parser ? parser.end() : trimmed(reading.parseWhole(Buffer.concat(waiting)), reading);
}

/**
 * Returns a `trim` that validates each member of `sections` as it is read, and a schema that accepts those members
 * without a second check. Other sections are emptied, unless they are in `kept`.
 */
export function checkedAsRead<Schema extends z.ZodType>(
  member: Schema,
  sections: string[],
  kept: string[],
): { schema: z.ZodType<z.output<Schema>>; trim: Reading['trim'] } {
  const checked = new WeakSet<object>();
  return {
    schema: z.union([z.custom<z.output<Schema>>((value) => checked.has(value as object)), member]),
    trim(value, section, key, what): unknown {
      if (!sections.includes(section)) return kept.includes(section) ? value : undefined;
      const parsed = parseWith(member, value, what, [section, key]);
      checked.add(parsed as object);
      return parsed;
    },
  };
}

async function trimmed(json: unknown, { trim, what }: Reading): Promise<unknown> {
  for (const [section, members] of isContainer(json) ? Object.entries(json) : []) {
    if (!isContainer(members)) continue;
    await mapInTurns<string | number, void>(Array.isArray(members) ? members.keys() : Object.keys(members), (key) => {
      members[key] = trim(members[key], section, key, what);
    });
  }
  return json;
}

interface Parser {
  write(bytes: Uint8Array): void;
  end(): unknown;
}

async function streamingParser(encoding: string, { what, numberOf, trim }: Reading): Promise<Parser> {
  const library = await import('@streamparser/json');
  const tokens = new library.Tokenizer({ stringBufferSize: PIECE_BYTES });
  const values = new library.TokenParser();
  adjust(tokens, numberOf);
  const decoder = new TextDecoder(encoding, { fatal: true });
  let json: unknown;
  let [offset, depth] = [0, 0];
  const { LEFT_BRACE, LEFT_BRACKET, STRING } = library.TokenType;
  const pooled = stringPool();
  tokens.onToken = (token): void => {
    offset = token.offset;
    if ((token.token === LEFT_BRACE || token.token === LEFT_BRACKET) && ++depth > MAX_JSON_DEPTH)
      throw new TooLarge(`${what} is nested more than ${MAX_JSON_DEPTH} levels deep`);
    if (token.token === STRING) token.value = pooled(token.value as string);
    values.write(token);
  };
  values.onValue = ({ value, key = '', parent, stack }): void => {
    depth = stack.length;
    if (stack.length === 0) json = value;
    if (stack.length === 2 && isContainer(parent)) parent[key] = trim(value, String(stack[1]?.key), key, what) as never;
  };
  const invalid = (): InvalidInput => new InvalidInput(`${what} is not valid JSON: it breaks off after byte ${offset}`);
  function feed(bytes?: Uint8Array): void {
    try {
      tokens.write(decoder.decode(bytes, { stream: bytes !== undefined }));
      if (!bytes) tokens.end();
    } catch (error) {
      throw error instanceof InvalidInput ? error : invalid();
    }
  }
  return {
    write: feed,
    end(): unknown {
      feed();
      if (json === undefined) throw invalid();
      return json;
    },
  };
}

/** Keeps a byte order mark that starts a string, as in some CSV column names, which the library would drop. */
function adjust(tokens: Tokenizer, numberOf: Reading['numberOf']): void {
  const inside = tokens as unknown as { bufferedString: { decoder: unknown }; parseNumber: unknown };
  inside.bufferedString.decoder = new TextDecoder('utf-8', { ignoreBOM: true });
  if (numberOf) inside.parseNumber = numberOf;
}

/** Names and types repeat all through a file, and the library makes a new string of each. */
function stringPool(): (text: string) => string {
  const pool = new LRUCache<string, string>({ max: 20_000, memoMethod: (text): string => text });
  return (text) => (text.length > LONGEST_POOLED ? text : pool.memo(text));
}

function isContainer(value: unknown): value is Record<string | number, unknown> {
  return typeof value === 'object' && value !== null;
}
