import type { RowGroup } from 'hyparquet';
import type { Column } from '../parquet/column.ts';
import type { ParquetFile } from '../parquet/file.ts';
import type { StatsColumn } from '../stats/columns.ts';
import type { PartitionValues } from '../stats/file-stats.ts';

/** Reads the map `add.partitionValues` a batch of rows ahead, since one row's entries may span two pages. */
export class PartitionValuesReader {
  readonly #keys: Column | undefined;
  readonly #values: Column | undefined;
  readonly #columns: StatsColumn[];
  readonly #placeOf: Map<string, number>;
  readonly #current: PartitionValues = [];
  /** Row after row, a value for each partition column. */
  #batch: PartitionValues = [];
  #loadedRows = 0;
  #taken = 0;

  constructor(file: ParquetFile, group: RowGroup, columns: StatsColumn[]) {
    const [keys, values] = columns.length > 0 ? file.leavesUnder('add', 'partitionValues') : [];
    this.#keys = keys && values && file.column(group, keys);
    this.#values = keys && values && file.column(group, values);
    this.#columns = columns;
    this.#placeOf = new Map(columns.map((column, place) => [column.physicalName, place]));
  }

  async load(rows: number): Promise<void> {
    const keys = this.#keys;
    const values = this.#values;
    if (!keys || !values) return;
    this.#batch = new Array(rows * this.#columns.length).fill(undefined);
    this.#loadedRows = 0;
    this.#taken = 0;
    while (await keys.fill()) {
      await values.expectMore();
      if (this.#loadAvailable(keys, values, rows)) return;
    }
  }

  /** The next row's values, valid until the next call. */
  next(): PartitionValues {
    if (this.#keys) {
      for (const { index } of this.#columns) this.#current[index] = this.#batch[this.#taken++];
    }
    return this.#current;
  }

  /** Returns true on reaching the row after the batch. */
  #loadAvailable(keys: Column, values: Column, rows: number): boolean {
    for (let left = Math.min(keys.available, values.available); left > 0; left--) {
      if (keys.startsRow) {
        if (this.#loadedRows === rows) return true;
        this.#loadedRows++;
      }
      const place = keys.next() ? this.#placeOf.get(keys.text) : undefined;
      const value = values.next() ? values.text : null;
      if (place !== undefined) this.#batch[(this.#loadedRows - 1) * this.#columns.length + place] = value;
    }
    return false;
  }
}
