import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InvalidLog } from '../../../shared/sources/delta/format/limits.ts';
import { readDeltaTable } from '../../../shared/sources/delta/read-table.ts';
import { add, commitInfo, field, metaData, protocol, remove, vector, zOrder } from './actions.ts';
import { FIXTURES, MemoryLog, padded, TABLE } from './memory-log.ts';

const layoutFolder = new URL('checkpoints/', import.meta.url);
const layouts = readdirSync(layoutFolder).filter((name) => name.endsWith('.parquet'));
const tables = readdirSync(FIXTURES).filter((name) => name !== 'README.md');

const position = fc.noBias(fc.nat());
const damage = fc.oneof(
  { weight: 6, arbitrary: fc.record({ at: position, bytes: fc.uint8Array({ minLength: 1, maxLength: 4 }) }) },
  {
    weight: 2,
    arbitrary: fc.record({ at: position, bytes: fc.constant(Uint8Array.of(0xfe, 0xff, 0xff, 0xff, 0x07)) }),
  },
  { weight: 1, arbitrary: fc.record({ at: position, bytes: fc.constant(undefined) }) },
);

function mangle(original: Buffer, { at, bytes }: { at: number; bytes: Uint8Array | undefined }): Buffer {
  if (!bytes) return original.subarray(0, at % original.length);
  const copy = Buffer.from(original);
  Buffer.from(bytes).copy(copy, at % original.length);
  return copy;
}

/** Damage may leave a log that is valid, since nothing in it has a checksum. */
async function expectFactsOrRefusal(log: MemoryLog): Promise<void> {
  try {
    const read = await readDeltaTable(log, TABLE, { stats: 'bounds' });
    if (!read) return;
    expect(read.facts.sizeInBytes).toBeGreaterThanOrEqual(0);
    expect((await log.readTable('bounds', read.memo)).facts).toEqual(read.facts);
    expect(log.opened).toEqual([]);
  } catch (error) {
    if (!(error instanceof InvalidLog)) throw error;
  }
}

describe('a mangled log gives facts or InvalidLog, and nothing else', () => {
  it('when a file of a real table is damaged or lost', async () => {
    const property = fc.asyncProperty(fc.constantFrom(...tables), position, fc.option(damage), (table, pick, harm) => {
      const log = MemoryLog.fromFixture(table);
      const names = log.names(/(json|parquet)$/);
      const name = names[pick % names.length] as string;
      if (harm) log.put(name, mangle(log.bytesOf(name), harm));
      else log.files.delete(name);
      return expectFactsOrRefusal(log);
    });
    await fc.assert(property, { seed: 3, numRuns: 500 });
  });

  it('when a checkpoint of any layout is damaged', async () => {
    const property = fc.asyncProperty(fc.constantFrom(...layouts), damage, (layout, harm) => {
      const bytes = mangle(readFileSync(new URL(layout, layoutFolder)), harm);
      return expectFactsOrRefusal(new MemoryLog().put(`${padded(1)}.checkpoint.parquet`, bytes));
    });
    await fc.assert(property, { seed: 4, numRuns: 800 });
  });

  it('when any value in a commit, or in the JSON inside it, is replaced', async () => {
    const stats = {
      numRecords: 5,
      minValues: { a: 1, s: 'x' },
      maxValues: { a: 2, s: 'y' },
      nullCount: { a: 0, s: 1 },
    };
    const actions = [
      protocol({ readerFeatures: [] }),
      metaData([field('a', 'decimal(30,2)'), field('s', 'string'), field('p', 'double')], { partitionColumns: ['p'] }),
      commitInfo('WRITE', { timestamp: 1, operationMetrics: { numOutputRows: '5' }, ...zOrder('a').commitInfo }),
      {
        domainMetadata: { domain: 'delta.clustering', configuration: '{"clusteringColumns":[["a"]]}', removed: false },
      },
      add('a', stats, { partitionValues: { p: '1.5' }, ...vector('v', 1) }),
      add('b', stats, { partitionValues: { p: '2' } }),
      remove('c'),
    ];
    const property = fc.asyncProperty(position, fc.jsonValue({ maxDepth: 2 }), (pick, replacement) => {
      const counted = { left: Number.MAX_SAFE_INTEGER };
      replaceValue(actions, counted, replacement);
      const target = { left: pick % (Number.MAX_SAFE_INTEGER - counted.left) };
      return expectFactsOrRefusal(
        MemoryLog.of(actions.map((action) => replaceValue(action, target, replacement) as object)),
      );
    });
    await fc.assert(property, { seed: 5, numRuns: 1500 });
  });
});

/** Copies `value`, replacing the one that a depth-first walk reaches when the countdown hits zero. */
function replaceValue(value: unknown, countdown: { left: number }, replacement: unknown): unknown {
  if (countdown.left-- === 0) return replacement;
  const walk = (child: unknown) => replaceValue(child, countdown, replacement);
  if (typeof value === 'string' && /^[[{]/.test(value)) return JSON.stringify(walk(JSON.parse(value)));
  if (Array.isArray(value)) return value.map(walk);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, child]) => [key, walk(child)]));
}
