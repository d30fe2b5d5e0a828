import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import { InvalidInput, TooLarge } from './errors.ts';

/** Deeper input would overflow the stack of code that walks it, `JSON.stringify` included. */
export const MAX_JSON_DEPTH = 200;

const MAX_PATH_LENGTH = 200;

export const NOT_TEXT = 'The bytes are not valid UTF-8 text, nor UTF-16 with a byte order mark';

/** WHATWG's "decode": UTF-8, or UTF-16 with a byte order mark, which PowerShell's `>` writes. */
export function decodeText(bytes: Uint8Array): string {
  const text = legacyHookDecode(bytes);
  // The decoder never throws: invalid bytes become U+FFFD, and UTF-16 without a byte order mark is full of NULs.
  if (text.includes('\0') || (text.includes('\uFFFD') && !isUtf8(bytes))) throw new InvalidInput(NOT_TEXT);
  return text;
}

/**
 * Errors start with `what`, such as "The request body". They never quote the text, which may hold secrets.
 * As with `JSON.parse`, integers past 2^53 are rounded.
 */
export function parseJson(text: string, what: string): unknown {
  if (text.trim() === '') throw new InvalidInput(`${what} is empty`);
  if (outlineOf(text).depth > MAX_JSON_DEPTH)
    throw new TooLarge(`${what} is nested more than ${MAX_JSON_DEPTH} levels deep`);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InvalidInput(`${what} is not valid JSON: ${syntaxFault(error)}`);
  }
}

/** How deeply JSON text nests, and about how many values it holds, without the cost of parsing it. */
export function outlineOf(text: string): { depth: number; values: number } {
  let [level, depth, values] = [0, 0, 1];
  for (let index = 0; index < text.length; index++) {
    const character = text[index];
    if (character === '"') index = endOfString(text, index);
    else if (character === ',') values++;
    else if (character === '}' || character === ']') level--;
    else if (character === '{' || character === '[') {
      values++;
      if (++level > depth) depth = level;
      if (depth > MAX_JSON_DEPTH) break;
    }
  }
  return { depth, values };
}

function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let escapes = 0;
    while (text[end - 1 - escapes] === '\\') escapes++;
    if (escapes % 2 === 0) return end;
  }
  return text.length;
}

/** V8 quotes the input in the messages that end in "is not valid JSON", and in no others. */
function syntaxFault(error: unknown): string {
  const quotesNoInput = error instanceof SyntaxError && !error.message.endsWith('is not valid JSON');
  return quotesNoInput ? error.message : 'Unexpected character';
}

/** Stops zod at a list's first issue. Each issue takes a kilobyte, and one request could cause a million. */
export const FIRST_FAULT: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true };

/** A compiled schema is several times as fast, but compiling would delay a process's first answer. */
const USES_BEFORE_COMPILING = 20;
const forms = new WeakMap<z.ZodType, { uses: number; fastest: z.ZodType }>();

/** `safeParse` that compiles the schema once it has been used often, or at once for a value that `isLarge`. */
export function tryParse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  isLarge: (value: unknown) => boolean = (): boolean => false,
): z.ZodSafeParseResult<z.output<Schema>> {
  const form = forms.get(schema) ?? { uses: 0, fastest: schema };
  if (form.uses === 0) forms.set(schema, form);
  if (form.uses < USES_BEFORE_COMPILING) {
    form.uses = isLarge(value) ? USES_BEFORE_COMPILING : form.uses + 1;
    if (form.uses === USES_BEFORE_COMPILING) form.fastest = z.compile(schema);
  }
  return (form.fastest as Schema).safeParse(value, FIRST_FAULT);
}

/** Checks a value against a schema. The error names the first invalid field, with `within` before its path. */
export function parseWith<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  what: string,
  within: PropertyKey[] = [],
): z.output<Schema> {
  const result = tryParse(schema, value);
  if (result.success) return result.data;
  const [first] = result.error.issues;
  const path = [...within, ...(first?.path ?? [])];
  const where = path.length > 0 ? ` at ${formatPath(path)}` : '';
  throw new InvalidInput(`${what} is invalid${where}: ${first?.message}`);
}

function formatPath(path: PropertyKey[]): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`));
  return steps.join('').replace(/^\./, '').slice(0, MAX_PATH_LENGTH);
}

export function isJsonObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
