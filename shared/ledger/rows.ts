import type { Lease, Row, ShelfName, Store, Write } from './store.ts';

export type Tables = { [Name in ShelfName as `lakeline_${Name}`]: Row & { updated_at: number } } & {
  lakeline_leases: { key: string; holder: string; expires_at: number };
};

/** What every event does many times over, in the way that is quickest for one kind of database. */
export interface Rows extends Pick<Store, 'read' | 'acquire' | 'renew' | 'release'> {
  /** False, with nothing written, if the lease is no longer held. */
  commit(writes: Write[], lease?: Lease): Promise<boolean>;
}
