import type { LedgerReader } from '../ledger/ledger.ts';
import { type Checkpoint, checkpoints } from './checkpoint.ts';

/** A folder that somebody had searched, and that `reconcile --all` searches again. */
export type SearchedFolder = { kind: 'sweep'; location: string } | { kind: 'dbt'; location: string; service?: string };

const PREFIX = 'searched ';

/** A later folder of the same `name` replaces it. */
export function searched(name: string, folder: SearchedFolder): Checkpoint<SearchedFolder> {
  return { key: searchedKey(folder.kind, name), state: folder };
}

export async function* searchedFolders(ledger: LedgerReader): AsyncGenerator<SearchedFolder> {
  for await (const { state } of ledger.scan(checkpoints, PREFIX)) yield state as SearchedFolder;
}

export function searchedKey(kind: SearchedFolder['kind'], name: string): string {
  return `${PREFIX}${kind} ${name}`;
}
