import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { InvalidInput, TooLarge } from '../../../events/errors.ts';
import { decodeText, MAX_JSON_DEPTH, parseJson, parseWith } from '../../../events/json.ts';
import { mangledText, outcomeOf, seeded } from './mangle.ts';

describe('decodeText', () => {
  const text = '{"name":"zażółć 表 🦆"}';

  test.each([
    ['UTF-8', Buffer.from(text)],
    ['UTF-8 with a mark', Buffer.from(`\uFEFF${text}`)],
    ['UTF-16LE with a mark', Buffer.from(`\uFEFF${text}`, 'utf16le')],
    ['UTF-16BE with a mark', Buffer.from(`\uFEFF${text}`, 'utf16le').swap16()],
  ])('reads %s', (_, bytes) => {
    expect(decodeText(bytes)).toBe(text);
  });

  test.each([
    ['Latin-1', Buffer.from('"café"', 'latin1')],
    ['UTF-16LE without a mark', Buffer.from('{}', 'utf16le')],
    ['UTF-16BE without a mark', Buffer.from('{}', 'utf16le').swap16()],
    ['UTF-32', Buffer.from([0xff, 0xfe, 0, 0, 0x37, 0, 0, 0])],
    ['cut-off UTF-16 with a mark', Buffer.from(`\uFEFF${text}`, 'utf16le').subarray(0, 5)],
    ['gzip', Buffer.from([0x1f, 0x8b, 0x08])],
    ['cut-off UTF-16', Buffer.from(text, 'utf16le').subarray(0, 5)],
  ])('refuses %s', (_, bytes) => {
    expect(() => decodeText(bytes)).toThrow(InvalidInput);
  });

  test('keeps a replacement character that the sender wrote', () => {
    expect(decodeText(Buffer.from('caf\uFFFD'))).toBe('caf\uFFFD');
  });

  test('any bytes give text or InvalidInput', () => {
    fc.assert(
      fc.property(fc.uint8Array(), (bytes) => {
        const outcome = outcomeOf(() => decodeText(bytes));
        expect(typeof outcome === 'string' || outcome instanceof InvalidInput).toBe(true);
      }),
      seeded,
    );
  });
});

describe('parseJson', () => {
  const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth);

  test.each([
    [' \n', 'The body is empty'],
    ['{"a":', 'The body is not valid JSON: Unexpected end'],
    ['{"a":1}{"a":2}', 'position 7'],
    ['<html>', 'The body is not valid JSON: Unexpected character'],
  ])('names the fault in %j', (text, message) => {
    expect(() => parseJson(text, 'The body')).toThrow(message);
  });

  test('takes nesting up to the limit and no further', () => {
    expect(parseJson(nested(MAX_JSON_DEPTH), 'The body')).toHaveLength(1);
    expect(() => parseJson(nested(MAX_JSON_DEPTH + 1), 'The body')).toThrow(TooLarge);
    expect(() => parseJson('{"a":'.repeat(1_000_000), 'The body')).toThrow(TooLarge);
  });

  test('does not count brackets in strings, or siblings, as nesting', () => {
    const value = { text: `\\"${'['.repeat(500)}\\`, list: Array(500).fill({}) };

    expect(parseJson(JSON.stringify(value), 'The body')).toEqual(value);
  });

  test('refuses mangled JSON without quoting it', () => {
    fc.assert(
      fc.property(mangledText('{"pw":"zzzz","more":["zzzz",1.5,null,{"zzzz":true}]}'), (text) => {
        const outcome = outcomeOf(() => parseJson(text, 'The body'));
        if (!(outcome instanceof Error)) return void expect(outcome).toEqual(JSON.parse(text));
        expect(outcome).toBeInstanceOf(InvalidInput);
        expect(outcome.message).not.toContain('zz');
      }),
      seeded,
    );
  });
});

describe('parseWith', () => {
  const schema = z.object({ inputs: z.array(z.object({ name: z.string().trim() })) });

  test("gives the schema's output", () => {
    expect(parseWith(schema, { inputs: [{ name: ' a ' }] }, 'The event')).toEqual({ inputs: [{ name: 'a' }] });
  });

  test('names the first field at fault', () => {
    const parse = () => parseWith(schema, { inputs: [{ name: 'a' }, { name: 1 }, {}] }, 'The event');

    expect(parse).toThrow(InvalidInput);
    expect(parse).toThrow(/^The event is invalid at inputs\[1\]\.name: .*expected string/);
  });

  test('names no field when the whole value is wrong', () => {
    expect(() => parseWith(schema, null, 'The event')).toThrow(/^The event is invalid: /);
  });
});
