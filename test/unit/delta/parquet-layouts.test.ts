import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { ByteWindow } from '../../../shared/sources/delta/parquet/byte-window.ts';
import { leavesOf } from '../../../shared/sources/delta/parquet/leaves.ts';
import { remove, vector } from './actions.ts';
import { MemoryLog, padded } from './memory-log.ts';

const folder = new URL('checkpoints/', import.meta.url);
const layouts = readdirSync(folder).filter((name) => name.endsWith('.parquet'));
const expected = JSON.parse(readFileSync(new URL('expected.json', folder), 'utf8'));

const logOf = (layout: string) =>
  new MemoryLog().put(`${padded(5)}.checkpoint.parquet`, readFileSync(new URL(layout, folder)));

describe('a checkpoint written by pyarrow', () => {
  it.each(layouts)('%s gives the totals of its rows', async (layout) => {
    const { facts } = await logOf(layout).readTable('bounds');
    expect(facts).toMatchObject({
      ...expected.whole,
      partitionColumns: ['region', 'shard'],
      writerFeatures: ['appendOnly', 'deletionVectors'],
    });
    expect(facts.properties).toEqual({ a: '1', b: '2' });
  });

  it.each(layouts)('%s loses the files that a commit removes by path and vector', async (layout) => {
    const log = logOf(layout).commit(
      6,
      remove('part%200.parquet', vector('v0', 1)),
      remove('part 1.parquet'),
      remove('part%2010.parquet', vector('another', 1)),
      remove('part%2020.parquet'),
    );
    const { columnStats, ...totals } = expected.withoutFirstTwoFiles;
    const { facts } = await log.readTable('nulls');
    expect(facts).toMatchObject(totals);
    expect(columnStats).toMatchObject(facts.columnStats);
    expect(facts.columnStats.every((column) => column.nullCount !== undefined)).toBe(true);
  });
});

describe('leavesOf', () => {
  it('gives the levels of a two-level list and of a map with legacy names', () => {
    const leaves = leavesOf([
      { name: 'root', num_children: 1 },
      { name: 'metaData', repetition_type: 'OPTIONAL', num_children: 2 },
      { name: 'partitionColumns', repetition_type: 'OPTIONAL', num_children: 1 },
      { name: 'array', repetition_type: 'REPEATED', type: 'BYTE_ARRAY' },
      { name: 'configuration', repetition_type: 'REQUIRED', num_children: 1 },
      { name: 'map', repetition_type: 'REPEATED', num_children: 2 },
      { name: 'keys', repetition_type: 'REQUIRED', type: 'BYTE_ARRAY' },
      { name: 'values', repetition_type: 'OPTIONAL', type: 'BYTE_ARRAY' },
    ]);
    expect(leaves).toMatchObject([
      { position: 0, maxDefinition: 3, maxRepetition: 1, entryDefinition: 3 },
      { position: 1, maxDefinition: 2, maxRepetition: 1, entryDefinition: 2 },
      { position: 2, maxDefinition: 3, maxRepetition: 1, entryDefinition: 2 },
    ]);
  });
});

describe('ByteWindow', () => {
  it('reads each byte of its range once, whatever the sizes asked for', async () => {
    const file = Buffer.from(Array.from({ length: 200 }, (_, index) => index));
    let bytesRead = 0;
    const readInto = async (target: Buffer, position: number) => {
      bytesRead += file.copy(target, 0, position);
    };
    const window = new ByteWindow(readInto, { start: 10, end: 190 }, 16);
    const taken: number[] = [];
    for (const length of [3, 15, 1, 40, 16, 7, 500]) {
      const bytes = await window.peek(length);
      taken.push(...bytes);
      window.skip(bytes.length);
    }
    expect(taken).toEqual([...file.subarray(10, 190)]);
    expect(bytesRead).toBe(180);
  });
});
