import fc from 'fast-check';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { checkEdges } from '../../../events/limits.ts';
import { exactNumber } from '../../../shared/sources/iceberg/exact-json.ts';
import { canonicalJson, sameJson } from '../../../shared/util/collections.ts';
import { each, inTurns } from '../../../shared/util/event-loop.ts';
import { checkedAsRead, type Reading, readLargeJson } from '../../../shared/util/large-json.ts';

/** Stored digests rest on this text. */
function plainlySorted(value: unknown): unknown {
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(plainlySorted);
  const members = Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1));
  return Object.fromEntries(members.map(([key, member]) => [key, plainlySorted(member)]));
}

const { value: similar } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(undefined, null, Number.NaN, 0, '0'),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom('a', 'b', '2', '10', '__proto__'), tie('value'), { maxKeys: 3 }),
  ),
}));

it('spells and compares values as their JSON with sorted keys', () => {
  const text = (value: unknown) => JSON.stringify(plainlySorted(value ?? null));
  fc.assert(
    fc.property(similar, similar, (one, other) => {
      expect(canonicalJson(one)).toBe(text(one));
      expect(sameJson(one, other)).toBe(text(one) === text(other));
      expect(sameJson(one, JSON.parse(text(one)))).toBe(true);
    }),
    { numRuns: 3000 },
  );
});

it('lets timers run between the steps of long work', async () => {
  let hasRun = false;
  setTimeout(() => (hasRun = true));
  function* untilItHas() {
    while (!hasRun) yield 0;
  }
  await inTurns(each(untilItHas(), () => {}));
  expect(hasRun).toBe(true);
});

function read(text: string | Buffer, more: Partial<Reading> = {}): Promise<unknown> {
  const bytes = Buffer.from(text);
  const pieces = Array.from({ length: Math.ceil(bytes.length / 3) }, (_, at) => bytes.subarray(3 * at, 3 * at + 3));
  const parseWhole = (whole: Buffer) => JSON.parse(whole.toString());
  return readLargeJson(pieces, { what: 'It', largestWhole: 0, parseWhole, trim: (member) => member, ...more });
}

it('streams JSON to the value that JSON.parse gives', async () => {
  await fc.assert(
    fc.asyncProperty(fc.json({ stringUnit: 'binary' }), async (text) => {
      expect(await read(`${text}\n`)).toEqual(JSON.parse(text));
    }),
  );
  expect(await read('\uFEFF["\uFEFFid", "\\ufeffid"]')).toEqual(['\uFEFFid', '\uFEFFid']);
  expect(await read(Buffer.from('\uFEFF{"é": 1}', 'utf16le'))).toEqual({ é: 1 });
  expect(await read('[9000000000000000001, 1]', { numberOf: exactNumber })).toEqual(['9000000000000000001', 1]);
});

it.each(['{"a": hunter2}', '{"a": "hunter2"', '{"a": "hunter2', '{} "hunter2"', '   '])(
  'refuses the stream %s without quoting it',
  async (text) => {
    await expect(read(text)).rejects.toThrow(/^It is not valid JSON: it breaks off after byte \d+$/);
  },
);

it('refuses a stream that nests too deeply, before it has all been read', async () => {
  await expect(read('['.repeat(1000))).rejects.toThrow('200 levels');
});

it.each([0, 1000])('checks and trims each member, when up to %i bytes are parsed whole', async (largestWhole) => {
  const { schema, trim } = checkedAsRead(z.object({ n: z.string().transform(Number) }), ['nodes'], ['metadata']);
  const file = '{"metadata": {"v": 1}, "macros": {"m": [1]}, "nodes": {"a": {"n": "1", "more": 2}}}';
  const json = await read(file, { largestWhole, trim });
  expect(json).toEqual({ metadata: { v: 1 }, macros: {}, nodes: { a: { n: 1 } } });
  expect(z.object({ nodes: z.record(z.string(), schema) }).parse(json)).toEqual({ nodes: { a: { n: 1 } } });
  await expect(read('{"nodes": [{"n": 1}]}', { largestWhole, trim })).rejects.toThrow('It is invalid at nodes[0].n');
});

it('bounds the edges of an event, and the copies of its SQL', () => {
  expect(() => checkEdges(50_000, 'x'.repeat(1342))).not.toThrow();
  expect(() => checkEdges(50_001, '')).toThrow('50000 edges');
  expect(() => checkEdges(50_000, 'x'.repeat(1343))).toThrow('67108864 characters of SQL');
});
