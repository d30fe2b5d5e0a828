import { expect, it } from 'vitest';
import { parseTypeText } from '../../../shared/catalog/columns/type-text.ts';

const scalar = (text: string) => ({ kind: 'scalar', text });
const struct = (fields: Record<string, object>) => ({
  kind: 'struct',
  fields: Object.entries(fields).map(([name, type]) => ({ name, type })),
});

it.each([
  ['decimal(10, 2)', scalar('decimal(10, 2)')],
  ['VARCHAR[]', { kind: 'array', element: scalar('VARCHAR') }],
  ['map<string,decimal(10,2)>', { kind: 'map', key: scalar('string'), value: scalar('decimal(10,2)') }],
  [
    'array<struct<a:int,`b, c`:string>>',
    { kind: 'array', element: struct({ a: scalar('int'), 'b, c': scalar('string') }) },
  ],
  [
    'ROW("x y" DOUBLE PRECISION, z ROW(n INTEGER))',
    struct({ 'x y': scalar('DOUBLE PRECISION'), z: struct({ n: scalar('INTEGER') }) }),
  ],
  ['array<int', scalar('array<int')],
])('reads %s', (text, expected) => {
  expect(parseTypeText(text)).toEqual(expected);
});

it('does not overflow the stack on a type that nests without end', () => {
  expect(parseTypeText(`int${'[]'.repeat(50_000)}`).kind).toBe('array');
});
