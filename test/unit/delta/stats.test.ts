import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { viewOf } from '../../../shared/sources/delta/format/bytes.ts';
import { JsonStats } from '../../../shared/sources/delta/stats/json-stats.ts';
import { add, field, metaData, protocol, vector } from './actions.ts';
import { MemoryLog } from './memory-log.ts';

async function statsOf(column: object, files: object[], table: object = {}) {
  const { facts } = await MemoryLog.of([protocol(), metaData([column], table), ...files]).readTable('bounds');
  const { name: _, ...stats } = facts.columnStats[0] ?? {};
  return stats;
}

/** A file of ten rows whose bounds are these JSON texts. */
const between = (min: string, max: string, index = 0) =>
  add(`${index}`, `{"numRecords":10,"minValues":{"a":${min}},"maxValues":{"a":${max}},"nullCount":{"a":0}}`);

describe('bounds', () => {
  const long = (letter: string, length: number) => JSON.stringify(letter.repeat(length));
  it.each<[string, string, [string, string][], object]>([
    [
      'longs that one double stands for',
      'long',
      [
        ['9007199254740993', '9007199254740993'],
        ['9007199254740992', '9007199254740992'],
      ],
      { min: '9007199254740992', max: '9007199254740993' },
    ],
    ['a float as either writer prints it', 'float', [['1.100000023841858', '2.2']], { min: 1.1, max: 2.2 }],
    [
      'a double beside NaN',
      'double',
      [
        ['1', '"NaN"'],
        ['0.5', '2'],
      ],
      { min: 0.5 },
    ],
    ['a decimal that a double may have rounded', 'decimal(20,2)', [['1.25', '1.2345678901234568e16']], { min: 1.25 }],
    ['a decimal with all its digits', 'decimal(38,18)', [['1.0', '1.500000000000000000']], { max: 1.5 }],
    [
      'strings in the order of their bytes',
      'string',
      [
        ['"\ufffd"', '"\ufffd"'],
        ['"😀"', '"😀"'],
      ],
      { min: '\ufffd', max: '😀' },
    ],
    ['strings that Spark may have cut', 'string', [[long('a', 32), long('z', 33)]], {}],
    ['strings that delta-rs may have cut', 'string', [['"a"', long('表', 21)]], { min: 'a' }],
    [
      'a cut string within whole ones',
      'string',
      [
        [long('b', 32), long('c', 33)],
        ['"a"', '"d"'],
      ],
      { min: 'a', max: 'd' },
    ],
    ['timestamps', 'timestamp', [['"2024-01-01T00:00:00.000Z"', '"2024-01-01T00:00:00.000Z"']], {}],
    ['values of the wrong type', 'long', [['"one"', '1.5']], {}],
  ])('of %s', async (_, type, files, expected) => {
    const adds = files.map(([min, max], index) => between(min, max, index));
    expect(await statsOf(field('a', type), adds)).toEqual({ nullCount: 0, ...expected });
  });

  it('are left out for a double that was a float', async () => {
    const widened = { ...field('a', 'double'), metadata: { 'delta.typeChanges': [{ fromType: 'float' }] } };
    expect(await statsOf(widened, [between('1.1', '1.1')])).toEqual({ nullCount: 0 });
  });

  it('heed a shorter prefix length', async () => {
    const table = { configuration: { 'delta.dataSkippingStringPrefixLength': '4' } };
    expect(await statsOf(field('a', 'string'), [between('"a"', '"zzzz"')], table)).toEqual({ nullCount: 0, min: 'a' });
  });
});

describe('a file with deleted rows', () => {
  const deleted = (nulls: number, more: object = {}) =>
    add(
      'x',
      { numRecords: 10, minValues: { a: 1 }, maxValues: { a: 5 }, nullCount: { a: nulls }, ...more },
      vector('v', 4),
    );
  it.each([
    ['no nulls', deleted(0, { tightBounds: false }), { nullCount: 0, max: 9 }],
    ['only nulls', deleted(10, { tightBounds: false }), { nullCount: 6, min: 3, max: 9 }],
    ['some nulls', deleted(3, { tightBounds: false }), { max: 9 }],
    ['no word on its bounds', deleted(3), { max: 9 }],
    ['tight bounds', deleted(3, { tightBounds: true }), { nullCount: 3, min: 1, max: 9 }],
  ])('and %s', async (_, file, expected) => {
    expect(await statsOf(field('a'), [file, between('3', '9')])).toEqual(expected);
  });
});

describe('a partition column', () => {
  it.each([
    [['9', '10', null, ''], { nullCount: 4, min: 9, max: 10 }],
    [['9', undefined], {}],
    [['9', '__HIVE_DEFAULT_PARTITION__'], {}],
  ])('with the values %j', async (values, expected) => {
    const files = values.map((a, index) => add(`${index}`, 2, { partitionValues: { a } }));
    expect(await statsOf(field('a', 'integer'), files, { partitionColumns: ['a'] })).toEqual(expected);
  });
});

describe('JsonStats', () => {
  it('agrees with JSON.parse, in any order of members and with columns named like them', () => {
    const names = ['a', '7', 'nullCount', 'numRecords', 'tightBounds', 'q"é'];
    const columns = names.map((name, index) => ({
      index,
      name,
      physicalName: name,
      isPartition: false,
      boundType: undefined,
    }));
    const count = fc.oneof(fc.nat(9), fc.maxSafeNat());
    const inner = fc.record({ a: count });
    const counts = fc.record({ a: count, nullCount: fc.oneof(count, inner), '7': count }, { requiredKeys: ['a'] });
    const awkward = fc.dictionary(
      fc.constantFrom(...names),
      fc.oneof(count, inner, fc.constant(',"nullCount":{"a":1}}')),
    );
    const members = ['numRecords', 'minValues', 'nullCount', 'tightBounds'] as const;
    const orders = fc.oneof(fc.constant([...members]), fc.shuffledSubarray([...members]));
    const file = fc
      .tuple(
        fc.record({
          numRecords: count,
          minValues: awkward,
          nullCount: fc.oneof(counts, awkward),
          tightBounds: fc.boolean(),
        }),
        orders,
      )
      .map(([stats, order]) => JSON.stringify(Object.fromEntries(order.map((member) => [member, stats[member]]))));

    const property = fc.property(fc.array(file, { minLength: 10, maxLength: 30 }), (texts) => {
      const reader = new JsonStats(columns);
      for (const text of [...texts, ...texts.toReversed()]) {
        const bytes = Buffer.from(`9${text}9`);
        const stats = reader.read(viewOf(bytes), 1, bytes.length - 1);
        const json = JSON.parse(text);
        const known = (value: unknown) => (typeof value === 'number' ? value : Number.NaN);
        expect(stats.numRecords).toBe(known(json.numRecords));
        expect([...stats.nullCounts.subarray(0, names.length)]).toEqual(
          names.map((name) => known(json.nullCount?.[name])),
        );
        if (text.endsWith(`"tightBounds":${json.tightBounds}}`)) expect(stats.tightBounds).toBe(json.tightBounds);
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});
