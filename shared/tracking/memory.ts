// What the ledger keeps of a source's tables between polls. `prefix` is the source's.

import { type Checkpoint, checkpoints } from '../claims/checkpoint.ts';
import type { Exists } from '../claims/claim.ts';
import type { Dataset } from '../claims/dataset.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { Content } from '../sources/iceberg/content.ts';
import type { Key, Place } from '../sources/iceberg/names.ts';
import type { Commit } from '../sources/nessie/history.ts';
import type { ProfileMark } from './facts.ts';

/** A content under its key. */
export interface Entry extends Place {
  key: Key;
  content: Content;
  etag?: string;
  /** The dataset under which another reader knows this very table, and whose facts come first. */
  sameAs?: Dataset;
}

/** One content id in one source. It outlives a drop, which a reset may undo. */
export interface Tracked {
  /** The content id, with a suffix if another key has it too. */
  id: string;
  /** What the source has; absent once it is dropped. */
  entry?: Entry;
  commit?: Commit;
  /** When the content last changed, in epoch ms. */
  changedAt: number;
  /** When we saw that change, by our own clock. */
  seenAt: number;
  /** The name under which the content was last claimed, and so where its curation is. */
  home?: Place;
  formerly?: Exists['formerly'];
  standing: 'claimed' | 'unread' | 'outranked' | 'dropped';
}

/** One entity name in one source. */
export interface Seat {
  name: string;
  /** The content ids whose keys map to this name now. */
  wantedBy: string[];
  /** The content id that was last claimed under this name, until that content is renamed. */
  holder?: string;
  /** The time of the last rename from or to this name. */
  renamedAt?: number;
  profile?: ProfileMark;
}

/** Also the scope of the content's claims, and the subject of its problems. */
export function contentKey(prefix: string, id: string): string {
  return `${prefix} content ${id}`;
}

export function seatKey(prefix: string, name: string): string {
  return `${prefix} seat ${name}`;
}

export async function readTracked(ledger: LedgerReader, prefix: string, ids: string[]): Promise<Map<string, Tracked>> {
  const keys = ids.map((id) => contentKey(prefix, id));
  const found = (await ledger.getAll(checkpoints, keys)) as Checkpoint<Tracked>[];
  return new Map(found.map(({ state }) => [state.id, state]));
}

/** Every content, or those whose id has this start. */
export async function* allTracked(ledger: LedgerReader, prefix: string, start = ''): AsyncGenerator<Tracked> {
  for await (const { state } of ledger.scan(checkpoints, contentKey(prefix, start))) yield state as Tracked;
}

/** A name that was never used gives an empty seat. */
export async function readSeats(ledger: LedgerReader, prefix: string, names: string[]): Promise<Map<string, Seat>> {
  const keys = names.map((name) => seatKey(prefix, name));
  const found = (await ledger.getAll(checkpoints, keys)) as Checkpoint<Seat>[];
  const empty = names.map((name): Seat => ({ name, wantedBy: [] }));
  return new Map([...empty, ...found.map(({ state }) => state)].map((seat) => [seat.name, seat]));
}

/** A table's id in claims. */
export function identityOf(prefix: string, id: string): string {
  return `${prefix} ${id}`;
}
