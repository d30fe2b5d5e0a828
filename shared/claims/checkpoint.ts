import type { LedgerReader } from '../ledger/ledger.ts';
import { Shelf } from '../ledger/table.ts';

/** What a function remembers between events. It is stored in one transaction with the function's claims. */
export interface Checkpoint<State = unknown> {
  key: string;
  /** Undefined removes the checkpoint. */
  state: State;
}

export const checkpoints: Shelf<Checkpoint> = new Shelf<Checkpoint>('checkpoints', (checkpoint) => checkpoint.key);

export async function readCheckpoint<State>(ledger: LedgerReader, key: string): Promise<State | undefined> {
  return (await ledger.get(checkpoints, key))?.state as State | undefined;
}
