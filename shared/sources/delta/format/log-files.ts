import { createHash } from 'node:crypto';
import { joinLocation } from '../../../storage/location.ts';
import type { StorageEntry } from '../../../storage/storage.ts';

export interface LogFile {
  version: number;
  name: string;
  location: string;
  size: number;
  modifiedAt: number;
  tag: string;
}

/** A checkpoint of which every part exists. */
export interface CheckpointFiles {
  version: number;
  parts: LogFile[];
}

/** The commits and checkpoints of a log, each oldest first. */
export interface LogListing {
  commits: LogFile[];
  checkpoints: CheckpointFiles[];
  /** Empty checkpoints, and the parts of those that lack a part. */
  unfinished: LogFile[];
}

const VERSION_DIGITS = 20;
const COMMIT = /^\d{20}\.json$/;
const CHECKPOINT = /^\d{20}\.checkpoint\.(?:parquet|(\d{10})\.(\d{10})\.parquet|[\da-fA-F-]{36}\.(?:json|parquet))$/;

export function logFolderOf(table: string): string {
  return joinLocation(table, '_delta_log');
}

/** Sorts just before every file of that version. */
export function versionPrefix(version: number): string {
  return `${version}`.padStart(VERSION_DIGITS, '0');
}

/** Undefined for an entry that is neither a commit nor a checkpoint. */
export function logFileOf(folder: string, entry: StorageEntry): LogFile | undefined {
  if (entry.kind !== 'object' || !(COMMIT.test(entry.name) || CHECKPOINT.test(entry.name))) return undefined;
  const { name, size, modifiedAt, tag } = entry;
  const version = Number(name.slice(0, VERSION_DIGITS));
  return { version, name, location: joinLocation(folder, name), size, modifiedAt, tag };
}

export function arrangeLog(files: LogFile[]): LogListing {
  const listing: LogListing = { commits: [], checkpoints: [], unfinished: [] };
  const groups = new Map<string, CheckpointFiles & { count: number }>();
  for (const file of files.toSorted((left, right) => (left.name < right.name ? -1 : 1))) {
    const [isCheckpoint, part = '1', count] = CHECKPOINT.exec(file.name) ?? [];
    if (!isCheckpoint) {
      listing.commits.push(file);
    } else if (file.size === 0 || Number(part) < 1 || Number(part) > Number(count ?? 1)) {
      listing.unfinished.push(file);
    } else {
      const key = count ? `${file.version}/${count}` : file.name;
      const group = groups.get(key) ?? { version: file.version, parts: [], count: Number(count ?? 1) };
      group.parts.push(file);
      groups.set(key, group);
    }
  }
  for (const { version, parts, count } of groups.values()) {
    if (parts.length === count) listing.checkpoints.push({ version, parts });
    else listing.unfinished = listing.unfinished.concat(parts);
  }
  return listing;
}

/** -1 when there is no commit and no whole checkpoint. */
export function newestVersion({ commits, checkpoints }: LogListing): number {
  return Math.max(commits.at(-1)?.version ?? -1, checkpoints.at(-1)?.version ?? -1);
}

/** Changes when any commit or checkpoint from version `first` to `last` comes, goes or is written again. */
export function fingerprint({ commits, checkpoints }: LogListing, first: number, last: number): string {
  const hash = createHash('sha256');
  for (const { version, name, size, modifiedAt, tag } of [...commits, ...checkpoints.flatMap(({ parts }) => parts)]) {
    if (version >= first && version <= last) hash.update(`${name} ${size} ${modifiedAt} ${tag}\n`);
  }
  return hash.digest('hex').slice(0, 32);
}
