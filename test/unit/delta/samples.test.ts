import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { StatsLevel } from '../../../shared/sources/delta/format/facts.ts';
import { readDeltaTable } from '../../../shared/sources/delta/read-table.ts';
import { parseLocation } from '../../../shared/storage/location.ts';
import { openStorage } from '../../../shared/storage/storage.ts';
import { commitName, FIXTURES, MemoryLog, padded } from './memory-log.ts';

type Scanned = Record<string, { min: string | null; max: string | null; nullCount: number }>;

const tablesWith = (file: string) => readdirSync(FIXTURES).filter((table) => existsSync(join(FIXTURES, table, file)));
const readJson = (table: string, file: string) => JSON.parse(readFileSync(join(FIXTURES, table, file), 'utf8'));

async function read(table: string, stats: StatsLevel) {
  const result = await readDeltaTable(openStorage({}), parseLocation(join(FIXTURES, table)), { stats });
  if (!result) throw new Error(`${table} has no log`);
  return result;
}

describe('tables written by Spark and delta-rs', () => {
  it.each(tablesWith('expected.json'))('%s gives what its writer reports, at every level of stats', async (table) => {
    const { oracle: _, properties, ...expected } = readJson(table, 'expected.json');
    for (const stats of ['none', 'nulls', 'bounds'] as const) {
      const { facts } = await read(table, stats);
      expect(facts).toMatchObject(expected);
      expect(facts.properties).toEqual(properties);
    }
  });

  it.each(tablesWith('column-stats.json'))('%s gives no statistic that a scan contradicts', async (table) => {
    const scanned: Scanned = readJson(table, 'column-stats.json');
    for (const stats of ['nulls', 'bounds'] as const) {
      for (const { name, nullCount, ...bounds } of (await read(table, stats)).facts.columnStats) {
        const truth = scanned[name];
        if (!truth) continue;
        if (nullCount !== undefined) expect(nullCount, name).toBe(truth.nullCount);
        for (const side of ['min', 'max'] as const) {
          const value = bounds[side];
          if (value !== undefined)
            expect(value, name).toBe(typeof value === 'number' ? Number(truth[side]) : truth[side]);
        }
      }
    }
  });

  it('gives the bounds that the log holds whole, and leaves out NaN and what Spark cut', async () => {
    const { facts } = await read('spark_all_types', 'bounds');
    const decimal = '12345678901234567890.123456789012345678';
    expect(facts.columnStats).toEqual(
      expect.arrayContaining([
        { name: 'l', nullCount: 0, min: -5, max: '9223372036854775807' },
        { name: 'f', nullCount: 0, min: 1 },
        { name: 'dec', nullCount: 1, min: decimal, max: decimal },
        { name: 'str', nullCount: 0, min: 'a' },
        { name: 'dt', nullCount: 1, min: '2024-02-29', max: '2024-02-29' },
        { name: 'ts', nullCount: 1 },
      ]),
    );
  });

  it.each(['rs_append', 'rs_struct_stats_only', 'spark_dml'])(
    '%s gives a null count for each column',
    async (table) => {
      const { facts } = await read(table, 'nulls');
      expect(facts.columnStats.filter((column) => column.nullCount !== undefined).map(({ name }) => name)).toEqual(
        facts.columns,
      );
    },
  );

  it('reports the rows that delta-rs changed in each commit', async () => {
    const { commits } = await read('rs_merge_delete', 'none');
    expect(commits.map(({ operation, rows }) => [operation, rows])).toEqual([
      ['WRITE', { inserted: 12 }],
      ['MERGE', { inserted: 3, updated: 2, deleted: 0 }],
      ['DELETE', { deleted: 1 }],
      ['UPDATE', { updated: 1 }],
      ['DELETE', { deleted: 5 }],
    ]);
  });

  it.each(tablesWith('expected.json'))('%s ends the same when it is read after each commit', async (table) => {
    const whole = MemoryLog.fromFixture(table);
    const { facts } = await whole.readTable('bounds');
    const growing = new MemoryLog();
    for (const name of whole.names(/^_sidecars/)) growing.put(name, whole.bytesOf(name));
    let last: Awaited<ReturnType<MemoryLog['readTable']>> | undefined;
    for (let version = 0; version <= facts.version; version++) {
      for (const name of whole.names(new RegExp(`^${padded(version)}`))) growing.put(name, whole.bytesOf(name));
      const isWhole = growing.files.has(commitName(0)) || growing.names(/checkpoint/).length > 0;
      if (isWhole) last = await growing.readTable('bounds', last?.memo);
    }
    expect(last?.facts).toEqual(facts);
  });
});
