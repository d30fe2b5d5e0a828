import { chunksOf } from '../collections.ts';
import type { Lease, Row, ShelfName, Write } from './store.ts';

export type Tables = { [Name in ShelfName as `lakeline_${Name}`]: Row & { updated_at: number } } & {
  lakeline_leases: { key: string; holder: string; expires_at: number };
};

/** Reading and writing rows, in the way that is quickest for one kind of database. */
export interface Rows {
  read(shelf: ShelfName, by: 'key' | 'group', values: string[]): Promise<Row[]>;
  /** False, with nothing written, if the lease is no longer held. */
  commit(writes: Write[], lease?: Lease): Promise<boolean>;
}

const ROWS_PER_STATEMENT = 500;

/** A statement takes only so many parameters. */
export function perStatement<Item>(items: Item[]): Item[][] {
  return chunksOf(items, ROWS_PER_STATEMENT);
}
