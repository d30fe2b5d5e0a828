import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { StatsLevel } from '../../../shared/sources/delta/format/facts.ts';
import { type DeltaMemo, type DeltaRead, readDeltaTable } from '../../../shared/sources/delta/read-table.ts';
import type { ByteRange, Storage, StorageEntry } from '../../../shared/storage/storage.ts';
import { ObjectNotFound } from '../../../shared/storage/types.ts';

export const FIXTURES = fileURLToPath(new URL('../../fixtures/delta', import.meta.url));
export const TABLE = 's3://lake/table';
export const MODIFIED_AT = 1_600_000_000_000;
const LOG = `${TABLE}/_delta_log/`;

export const padded = (version: number) => `${version}`.padStart(20, '0');
export const commitName = (version: number) => `${padded(version)}.json`;
export const jsonCheckpointName = (version: number) =>
  `${padded(version)}.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json`;
export const lines = (actions: object[]) => actions.map((action) => `${JSON.stringify(action)}\n`).join('');

/** One table's `_delta_log`, in memory, that notes what is asked of it. */
export class MemoryLog implements Storage {
  readonly files = new Map<string, { bytes: Buffer; tag: string }>();
  /** The files that the last `readTable` opened. */
  opened: string[] = [];
  /** How many names the last `readTable` was shown. */
  listed = 0;
  beforeRead: (name: string) => void = () => {};
  #writes = 0;

  static of(...commits: object[][]): MemoryLog {
    const log = new MemoryLog();
    for (const [version, actions] of commits.entries()) log.commit(version, ...actions);
    return log;
  }

  static fromFixture(table: string): MemoryLog {
    const log = new MemoryLog();
    const folder = join(FIXTURES, table, '_delta_log');
    for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
      const path = join(entry.parentPath, entry.name);
      if (entry.isFile()) log.put(relative(folder, path), readFileSync(path));
    }
    return log;
  }

  put(name: string, content: string | Buffer): this {
    this.files.set(name, { bytes: Buffer.from(content), tag: `${this.#writes++}` });
    return this;
  }

  commit(version: number, ...actions: object[]): this {
    return this.put(commitName(version), lines(actions));
  }

  checkpoint(version: number, ...actions: object[]): this {
    return this.put(jsonCheckpointName(version), lines([{ checkpointMetadata: { version } }, ...actions]));
  }

  bytesOf(name: string): Buffer {
    const file = this.files.get(name);
    if (!file) throw new ObjectNotFound(LOG + name);
    return file.bytes;
  }

  names(pattern = /./): string[] {
    return [...this.files.keys()].filter((name) => pattern.test(name)).sort();
  }

  remove(pattern: RegExp): this {
    for (const name of this.names(pattern)) this.files.delete(name);
    return this;
  }

  /** The memo goes through JSON, as it does in the ledger. */
  async readTable(stats: StatsLevel = 'nulls', memo?: DeltaMemo): Promise<DeltaRead> {
    this.opened = [];
    this.listed = 0;
    const read = await readDeltaTable(this, TABLE, { stats, previous: memo && JSON.parse(JSON.stringify(memo)) });
    if (!read) throw new Error('The log is gone');
    return read;
  }

  async *list(_folder: string, { after = '' } = {}): AsyncIterable<StorageEntry> {
    for (const [name, { bytes, tag }] of [...this.files].sort(([left], [right]) => (left < right ? -1 : 1))) {
      if (name <= after || name.includes('/')) continue;
      this.listed++;
      yield { kind: 'object', name, size: bytes.length, modifiedAt: MODIFIED_AT, tag };
    }
  }

  async read(location: string, range?: ByteRange): Promise<Buffer> {
    const name = location.slice(LOG.length);
    this.beforeRead(name);
    this.opened.push(name);
    return this.bytesOf(name).subarray(range?.start, range?.end);
  }

  async *stream(location: string, range?: ByteRange): AsyncIterable<Buffer> {
    const bytes = await this.read(location, range);
    // An odd size, so that lines and characters are split between pieces.
    for (let at = 0; at < bytes.length; at += 4099) yield bytes.subarray(at, at + 4099);
  }

  async sizeOf(location: string): Promise<number> {
    return this.bytesOf(location.slice(LOG.length)).length;
  }

  async hasObjectsUnder(): Promise<boolean> {
    return this.files.size > 0;
  }

  async realFolder(folder: string): Promise<string> {
    return folder;
  }

  close(): void {}
}
