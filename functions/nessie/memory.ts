// What the function keeps in the ledger between polls.

import { type Checkpoint, checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { LedgerReader } from '../../shared/ledger/ledger.ts';
import type { Commit } from '../../shared/sources/nessie/history.ts';
import type { Content, Key } from '../../shared/sources/nessie/model.ts';
import { namespaceOf, type Place, type Ref, refKey } from '../../shared/sources/nessie/names.ts';

export interface RefState {
  name: string;
  /** The commit that every key is synced to. Absent during a pass, so that no diff builds on an interrupted pass. */
  hash?: string;
  /** The id of the pass that is under way. */
  pass?: string;
  /** Contents whose metadata file could not be read. */
  unread?: { ids: string[]; pauseMs: number; retryAt: number };
  /** Keys that we knew, and that access rules hid from the last full comparison. */
  hidden?: string[];
  forbidden?: true;
}

/** A content under its key. */
export interface Entry extends Place {
  key: Key;
  content: Content;
}

/** One content id on one ref. It outlives a drop, which a reset may undo. */
export interface Tracked {
  /** The content id, with a suffix if another key has it too. */
  id: string;
  /** What Nessie has; absent once it is dropped. */
  entry?: Entry;
  commit?: Commit;
  /** When the content last changed, in epoch ms. */
  changedAt: number;
  /** When we saw that change, by our own clock. */
  seenAt: number;
  /** The name under which the content was last claimed, and so where its curation is. */
  home?: Place;
  standing: 'claimed' | 'unread' | 'outranked' | 'dropped';
}

/** One entity name on one ref. */
export interface Seat {
  name: string;
  /** The content ids whose keys map to this name now. */
  wantedBy: string[];
  /** The content id that was last claimed under this name, until that content is renamed. */
  holder?: string;
  /** The time of the last rename from or to this name. */
  renamedAt?: number;

  profile?: { digest: string; at: number };
}

/** Also the scope of the content's claims, and the subject of its problems. */
export function contentKey(ref: Ref, id: string): string {
  return `${namespaceOf(ref)} content ${id}`;
}

export function seatKey(ref: Ref, name: string): string {
  return `${namespaceOf(ref)} seat ${name}`;
}

export function readRefState(ledger: LedgerReader, ref: Ref): Promise<RefState | undefined> {
  return readCheckpoint<RefState>(ledger, refKey(ref));
}

export async function readTracked(ledger: LedgerReader, ref: Ref, ids: string[]): Promise<Map<string, Tracked>> {
  const keys = ids.map((id) => contentKey(ref, id));
  const found = (await ledger.getAll(checkpoints, keys)) as Checkpoint<Tracked>[];
  return new Map(found.map(({ state }) => [state.id, state]));
}

export async function* allTracked(ledger: LedgerReader, ref: Ref): AsyncGenerator<Tracked> {
  for await (const { state } of ledger.scan(checkpoints, contentKey(ref, ''))) yield state as Tracked;
}

/** A name that was never used gives an empty seat. */
export async function readSeats(ledger: LedgerReader, ref: Ref, names: string[]): Promise<Map<string, Seat>> {
  const keys = names.map((name) => seatKey(ref, name));
  const found = (await ledger.getAll(checkpoints, keys)) as Checkpoint<Seat>[];
  const empty = names.map((name): Seat => ({ name, wantedBy: [] }));
  return new Map([...empty, ...found.map(({ state }) => state)].map((seat) => [seat.name, seat]));
}
