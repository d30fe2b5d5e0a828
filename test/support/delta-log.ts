// Writes Delta logs on disk, following the protocol. No data files are written.
import { randomUUID } from 'node:crypto';
import { cpSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export interface Field {
  name: string;
  type: unknown;
  nullable: boolean;
  metadata: Record<string, unknown>;
}

interface FieldOptions {
  comment?: string;
  /** The column mapping id. Fields with one id are one column, whatever their names. */
  id?: number;
  nullable?: boolean;
}

export function field(
  name: string,
  type: unknown = 'long',
  { comment, id, nullable = true }: FieldOptions = {},
): Field {
  const mapping = id && { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `col-${id}` };
  return { name, type, nullable, metadata: { ...(comment && { comment }), ...mapping } };
}

export const struct = (...fields: Field[]) => ({ type: 'struct', fields });
export const arrayOf = (elementType: unknown) => ({ type: 'array', elementType, containsNull: true });

export const commitName = (version: number) => `${String(version).padStart(20, '0')}.json`;

export interface Metadata {
  fields: Field[];
  description?: string;
  partitionColumns?: string[];
  id?: string;
}

let clock = 0;

export class DeltaLog {
  version = -1;
  private metadata: Metadata;

  /** Creates the table. Column mapping is on if a field has an id. */
  constructor(
    public folder: string,
    metadata: Partial<Metadata> = {},
  ) {
    this.metadata = { fields: [field('id'), field('name', 'string')], id: randomUUID(), ...metadata };
    const [minReaderVersion, minWriterVersion] = this.isMapped ? [2, 5] : [1, 2];
    this.commit('CREATE TABLE', [{ protocol: { minReaderVersion, minWriterVersion } }, this.metaData()]);
  }

  /** Adds one file of 100 bytes. `stats` may hold `nullCount`, `minValues` and `maxValues`. */
  append(rows = 1, stats: object = {}): this {
    const add = {
      path: `part-${randomUUID()}.parquet`,
      partitionValues: Object.fromEntries((this.metadata.partitionColumns ?? []).map((name) => [name, '1'])),
      size: 100,
      modificationTime: Date.now(),
      dataChange: true,
      stats: JSON.stringify({ numRecords: rows, ...stats }),
    };
    const info = { operationParameters: { mode: 'Append' }, operationMetrics: { numOutputRows: `${rows}` } };
    return this.commit('WRITE', [{ add }], info);
  }

  /** Replaces the given parts of the metadata. */
  alter(changes: Partial<Metadata>): this {
    this.metadata = { ...this.metadata, ...changes };
    return this.commit('ALTER TABLE', [this.metaData()]);
  }

  commit(operation: string, actions: object[] = [], info: object = {}): this {
    clock = Math.max(clock + 1, Date.now());
    const lines = [{ commitInfo: { timestamp: clock, operation, ...info } }, ...actions];
    const file = this.logFile(commitName(++this.version));
    mkdirSync(dirname(file), { recursive: true });
    // A reader sees a commit whole or not at all.
    writeFileSync(`${file}.tmp`, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    renameSync(`${file}.tmp`, file);
    return this;
  }

  logFile(name: string): string {
    return join(this.folder, '_delta_log', name);
  }

  drop(): void {
    rmSync(this.folder, { recursive: true });
  }

  /** Copies the log, and goes on writing at the new place. */
  copyTo(folder: string): this {
    cpSync(this.folder, folder, { recursive: true, preserveTimestamps: true });
    this.folder = folder;
    return this;
  }

  moveTo(folder: string): this {
    mkdirSync(dirname(folder), { recursive: true });
    renameSync(this.folder, folder);
    this.folder = folder;
    return this;
  }

  private get isMapped(): boolean {
    return this.metadata.fields.some(({ metadata }) => 'delta.columnMapping.id' in metadata);
  }

  private metaData(): object {
    const { fields, description, partitionColumns = [], id } = this.metadata;
    const configuration = this.isMapped ? { 'delta.columnMapping.mode': 'name' } : {};
    const schemaString = JSON.stringify(struct(...fields));
    const format = { provider: 'parquet', options: {} };
    return { metaData: { id, description, format, schemaString, partitionColumns, configuration } };
  }
}
