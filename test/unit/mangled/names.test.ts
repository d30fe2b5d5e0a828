import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseTypeText } from '../../../shared/catalog/columns/type-text.ts';
import { joinFqn, lastName, parentFqn, safeName, splitFqn } from '../../../shared/catalog/fqn.ts';
import { mangledText, seeded } from '../events/mangle.ts';

const awkward = (...units: string[]) =>
  fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.string({ unit: fc.constantFrom(...units), maxLength: 20 }),
    fc.string({ unit: fc.constantFrom(...units), minLength: 200, maxLength: 300 }),
  );
const names = awkward('a', '.', '"', ':', '::', '>', ' ', '\n', '\0', '\\', '😀');

it('makes of any text a name that the catalog takes, and that an FQN gives back', () => {
  fc.assert(
    fc.property(fc.array(names, { minLength: 1, maxLength: 4 }), (texts) => {
      const parts = texts.map(safeName);
      for (const part of parts) expect(part).toMatch(/^(?!.*::)[^">\p{Cc}\p{Cs}]{1,256}$/u);
      const fqn = joinFqn(parts);
      expect(splitFqn(fqn)).toEqual(parts);
      expect([parentFqn(fqn), lastName(fqn)]).toEqual([joinFqn(parts.slice(0, -1)), parts.at(-1)]);
    }),
    seeded,
  );
});

it('splits any text as an FQN, losing nothing but dots and quotes', () => {
  const bare = (text: string) => text.replace(/[."]/g, '');
  fc.assert(
    fc.property(fc.oneof(names, mangledText('hive.default."a.b".orders')), (text) => {
      expect(bare(splitFqn(text).join(''))).toBe(bare(text));
    }),
    seeded,
  );
});

it('reads any text as a type, and invents no field', () => {
  const types = fc.oneof(
    awkward('array<', 'struct<', 'map<', 'ROW(', '>', ')', ',', ':', '`', '"', '[]', 'a', ' '),
    mangledText('map<string,array<struct<`a b`:decimal(10, 2),c:ROW(d INTEGER[], "e" VARCHAR)>>>'),
  );
  fc.assert(
    fc.property(types, (text) => {
      JSON.stringify(parseTypeText(text), (key, value) => {
        if (key === 'name' || key === 'text') expect(text).toContain(value);
        return value;
      });
    }),
    seeded,
  );
});

it.each(['array<', 'struct<a:', 'map<a,', '[]', '"', '`', ' ', '.'])('ends on 5,000 times %j', (unit) => {
  const text = `${unit.repeat(5000)}x${unit.includes('<') ? '>'.repeat(5000) : unit.repeat(5000)}`;
  expect(JSON.stringify(parseTypeText(text))).toContain('x');
  expect(splitFqn(text).join()).toContain('x');
});
