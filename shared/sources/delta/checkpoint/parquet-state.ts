import type { RowGroup } from 'hyparquet';
import { collectState, type StateActions } from '../format/actions.ts';
import type { JsonObject } from '../format/json.ts';
import { InvalidLog } from '../format/limits.ts';
import type { Column } from '../parquet/column.ts';
import type { ParquetFile } from '../parquet/file.ts';

type Shape = 'scalar' | 'list' | 'map';
type Entries = Map<number, unknown[]>;

/** The fields that we use of each action. The first is mandatory, so it shows which rows have the action. */
const FIELDS: Record<string, Record<string, Shape>> = {
  metaData: {
    id: 'scalar',
    name: 'scalar',
    description: 'scalar',
    schemaString: 'scalar',
    partitionColumns: 'list',
    configuration: 'map',
  },
  protocol: { minReaderVersion: 'scalar', minWriterVersion: 'scalar', readerFeatures: 'list', writerFeatures: 'list' },
  domainMetadata: { domain: 'scalar', configuration: 'scalar', removed: 'scalar' },
  sidecar: { path: 'scalar' },
};

/** Finds the few rows of a checkpoint that are not files, without building the others. */
export async function collectParquetState(file: ParquetFile, state: StateActions): Promise<void> {
  for (const group of file.rowGroups) {
    for (const kind of Object.keys(FIELDS)) {
      for (const action of await readRows(file, group, kind)) {
        try {
          collectState({ [kind]: action }, state);
        } catch (error) {
          throw error instanceof InvalidLog ? new InvalidLog(`${file.location}: ${error.message}`) : error;
        }
      }
    }
  }
}

async function readRows(file: ParquetFile, group: RowGroup, kind: string): Promise<JsonObject[]> {
  const actions = new Map<number, JsonObject>();
  for (const [position, [field, shape]] of Object.entries(FIELDS[kind] ?? {}).entries()) {
    const [first, second] = file.leavesUnder(kind, field);
    const entries = await readEntries(file.columnWithValues(group, first));
    const mapValues = shape === 'map' ? await readEntries(file.columnWithValues(group, second)) : undefined;
    for (const [row, values] of entries) {
      if (position === 0) actions.set(row, {});
      const action = actions.get(row) ?? {};
      if (shape !== 'map') action[field] = shape === 'list' ? values : values[0];
      else action[field] = Object.fromEntries(values.map((key, at) => [key, mapValues?.get(row)?.[at] ?? null]));
    }
    if (actions.size === 0) break;
  }
  return [...actions.values()];
}

/** The values of a column by row, for the rows that have any. */
async function readEntries(column: Column | undefined): Promise<Entries> {
  const entries: Entries = new Map();
  let row = -1;
  while (column && (await column.fill())) row = readPage(column, row, entries);
  return entries;
}

function readPage(column: Column, rowBefore: number, entries: Entries): number {
  let row = rowBefore;
  for (let left = column.available; left > 0; left--) {
    if (column.startsRow) row++;
    const { isElement } = column;
    const hasValue = column.next();
    if (!hasValue && !isElement) continue;
    const values = entries.get(row) ?? [];
    values.push(hasValue ? column.json : null);
    entries.set(row, values);
  }
  return row;
}
