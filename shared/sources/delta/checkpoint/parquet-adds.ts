import type { RowGroup } from 'hyparquet';
import pMap from 'p-map';
import { yieldIfDue } from '../../../util/event-loop.ts';
import { vectorIdOf } from '../format/actions.ts';
import type { FileKeys } from '../format/file-keys.ts';
import { isCount } from '../format/json.ts';
import { BrokenCheckpoint } from '../format/limits.ts';
import type { Column } from '../parquet/column.ts';
import type { ParquetFile } from '../parquet/file.ts';
import type { Tally } from '../stats/tally.ts';
import { PartitionValuesReader } from './partition-values.ts';
import { StructStats } from './struct-stats.ts';

/** Rows between chances for timers to run. */
const BATCH_ROWS = 2048;
const READS_IN_FLIGHT = 8;

interface AddColumns {
  path: Column;
  size: Column | undefined;
  stats: Column | undefined;
  storageType: Column | undefined;
  pathOrInlineDv: Column | undefined;
  offset: Column | undefined;
  cardinality: Column | undefined;
}

interface AddReaders {
  location: string;
  columns: AddColumns;
  structStats: StructStats | undefined;
  partitionValues: PartitionValuesReader;
}

/** Tallies the files in a checkpoint or sidecar, except those that a later commit has added or removed. */
export async function tallyParquetAdds(file: ParquetFile, superseded: FileKeys, tally: Tally): Promise<void> {
  for (const group of file.rowGroups) {
    const readers = openReaders(file, group, tally);
    if (!readers) continue;
    const columns: Column[] = [...Object.values(readers.columns), ...(readers.structStats?.columns ?? [])].filter(
      (column) => column !== undefined,
    );
    for (let left = Number(group.num_rows); left > 0; ) {
      const drained = columns.filter((column) => column.available === 0);
      await pMap(drained, (column) => column.expectMore(), { concurrency: READS_IN_FLIGHT });
      const rows = columns.reduce((least, column) => Math.min(least, column.available), Math.min(left, BATCH_ROWS));
      await readers.partitionValues.load(rows);
      tallyRows(readers, rows, superseded, tally);
      left -= rows;
      await yieldIfDue();
    }
  }
}

function openReaders(file: ParquetFile, group: RowGroup, tally: Tally): AddReaders | undefined {
  const open = (...path: string[]): Column | undefined => file.columnWithValues(group, file.leafAt('add', ...path));
  const path = open('path');
  if (!path) return undefined;
  const columns = {
    path,
    size: open('size'),
    stats: open('stats'),
    storageType: open('deletionVector', 'storageType'),
    pathOrInlineDv: open('deletionVector', 'pathOrInlineDv'),
    offset: open('deletionVector', 'offset'),
    cardinality: open('deletionVector', 'cardinality'),
  };
  const files = file.valueCount(group, path.leaf);
  const allHaveText = files !== undefined && files === file.valueCount(group, columns.stats?.leaf);
  return {
    location: file.location,
    columns,
    structStats: allHaveText ? undefined : new StructStats(file, group, tally.columns),
    partitionValues: new PartitionValuesReader(file, group, tally.partitionColumns),
  };
}

function tallyRows(readers: AddReaders, rows: number, superseded: FileKeys, tally: Tally): void {
  const { path, size, stats, storageType, pathOrInlineDv, offset, cardinality } = readers.columns;
  for (let row = 0; row < rows; row++) {
    // Advance every column, even if the row is skipped.
    const isAdd = path.next();
    const bytes = size?.nextNumber();
    const hasText = stats?.next() === true && stats.end > stats.start;
    const structStats = readers.structStats?.next();
    const partitionValues = readers.partitionValues.next();
    const vectorId = vectorIdOf(nextText(storageType), nextText(pathOrInlineDv), offset?.nextNumber());
    const vectorRows = cardinality?.nextNumber();
    if (!isAdd || superseded.has(path.view, path.start, path.end, vectorId)) continue;

    const deletedRows = vectorId === '' ? 0 : vectorRows;
    if (!isCount(bytes) || !isCount(deletedRows)) {
      throw new BrokenCheckpoint(`${readers.location}: an add action has no valid size or cardinality`);
    }
    const fileStats = hasText ? tally.jsonStats.read(stats.view, stats.start, stats.end) : structStats;
    tally.addFile(bytes, deletedRows, fileStats ?? tally.noStats, partitionValues);
  }
}

function nextText(column: Column | undefined): string {
  return column?.next() ? column.text : '';
}
