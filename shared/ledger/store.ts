/** The ledger's tables. All have one shape: a key, an optional indexed group, and a JSON value. */
export type CollectionName =
  | 'claims'
  | 'mentions'
  | 'checkpoints'
  | 'records'
  | 'receipts'
  | 'bindings'
  | 'written'
  | 'edges'
  | 'plans'
  | 'moves'
  | 'work'
  | 'problems'
  | 'dead_letters'
  | 'changes'
  | 'freshness'
  | 'holds'
  | 'notices'
  | 'backlog';

export interface Row {
  key: string;
  group: string | null;
  json: string;
}

/** A null `json` deletes the row. */
export interface Write {
  collection: CollectionName;
  key: string;
  group: string | null;
  json: string | null;
}

/** The rows with these keys, or in these groups. A row of `leases` is a key that is locked, and its `json` the holder. */
export interface Read {
  collection: CollectionName | 'leases';
  by: 'key' | 'group';
  values: string[];
}

export function partOf({ collection, by }: Omit<Read, 'values'>): string {
  return `${collection} ${by}`;
}

export interface GroupSize {
  group: string;
  rows: number;
  bytes: number;
}

/** Narrows a search to the rows that may match. The caller still tests each of them. */
export interface RowFilter {
  column: 'key' | 'json';
  /** A row passes if it has all the parts of any one of these, in any letter case. Parts are of a-z and 0-9. */
  anyOf: string[][];
}

export interface Filtered {
  rows: Row[];
  /** The last key that was looked at, unless the collection ended before it. */
  last?: string;
}

export interface Lease {
  holder: string;
  keys: string[];
}

/** What one round trip does, in this order. Each step can be seen by others before the next begins. */
export interface Exchange {
  /** Nothing is written unless all of it is still held. */
  lease: Lease;
  writes: Write[];
  releases: string[];
  /** All or none. */
  acquires: string[];
  ttlMs: number;
  /** At most one for each table and column. Leases are read no later than the others. */
  reads: Read[];
}

export interface Exchanged {
  isAcquired: boolean;
  /** For each read. There may be none unless the keys were acquired. */
  rows: Row[][];
}

/** A lease ran out before its holder had finished. Nothing of that commit was stored. */
export class LeaseLost extends Error {
  override readonly name: string = 'LeaseLost';
}

/** Where rows and leases live. Every method throws `Unavailable` while the database is down. */
export interface Store {
  read(collection: Read['collection'], by: Read['by'], values: string[]): Promise<Row[]>;
  /** Rows in key order, after the given key; if a time is given, only those last written before it. */
  page(collection: CollectionName, after: string, limit: number, writtenBefore?: number): Promise<Row[]>;
  /** Looks at `count` rows after the given key, and returns those that pass, so that no call runs for long. */
  filter(collection: CollectionName, after: string, count: number, filter: RowFilter): Promise<Filtered>;
  /** The rows and bytes in each group of a collection. */
  sizes(collection: CollectionName): Promise<GroupSize[]>;
  /** All writes or none, and none unless `lease` is still held. No key may be written twice. */
  commit(writes: Write[], lease?: Lease): Promise<void>;
  /** Deletes these rows, but none that has been written since the given time. It therefore needs no lock. */
  forget(collection: CollectionName, keys: string[], writtenBefore: number): Promise<void>;
  /** Deletes the leases that ran out at least this long ago. */
  forgetLeases(ageMs: number): Promise<void>;
  /** Takes every key, or else holds none. */
  acquire(lease: Lease, ttlMs: number): Promise<boolean>;
  renew(lease: Lease, ttlMs: number): Promise<void>;
  release(lease: Lease): Promise<void>;
  /** For a store whose calls are costly. For any other, `stepByStep` does the same. */
  exchange?(exchange: Exchange): Promise<Exchanged>;
  close(): Promise<void>;
}

export async function stepByStep(store: Store, exchange: Exchange): Promise<Exchanged> {
  const { lease, writes, releases, acquires, ttlMs, reads } = exchange;
  if (writes.length > 0) await store.commit(writes, lease);
  if (releases.length > 0) await store.release({ ...lease, keys: releases });
  if (acquires.length > 0 && !(await store.acquire({ ...lease, keys: acquires }, ttlMs)))
    return { isAcquired: false, rows: [] };
  const read = ({ collection, by, values }: Read): Promise<Row[]> => store.read(collection, by, values);
  const leases = reads.find(({ collection }) => collection === 'leases');
  const leased = leases ? await read(leases) : [];
  return { isAcquired: true, rows: await Promise.all(reads.map((one) => (one === leases ? leased : read(one)))) };
}

export type Tables = { [Name in CollectionName as `lakeline_${Name}`]: Row & { updated_at: number } } & {
  lakeline_leases: { key: string; holder: string; expires_at: number };
};

/** The operations that every event repeats many times, implemented separately for each database for speed. */
export interface Rows extends Pick<Store, 'renew'> {
  /** `isStored` is false, with nothing written, if the lease is no longer held. */
  exchange(exchange: Exchange): Promise<Exchanged & { isStored: boolean }>;
}
