import { groupBy } from '../util/collections.ts';
import type { CollectionName, Filtered, GroupSize, Lease, Read, Row, RowFilter, Store, Write } from './store.ts';

/**
 * Keeps every write in memory. Laid over a real store, it lets a dry run read the ledger and its own
 * writes while changing nothing, not even a lease.
 */
export class MemoryStore implements Store {
  private readonly collections: Map<CollectionName, Map<string, Write>> = new Map();
  /** Each collection's keys in order, from its first scan on. */
  private readonly sorted: Map<CollectionName, string[]> = new Map();
  /** Keys that were ever in a group; a read checks that they still are. */
  private readonly members: Map<string, Set<string>> = new Map();
  private readonly holders: Map<string, string> = new Map();

  constructor(private readonly base?: Store) {}

  async read(collection: Read['collection'], by: Read['by'], values: string[]): Promise<Row[]> {
    if (collection === 'leases')
      return rowsOf(values.map((key) => ({ key, group: null, json: this.holders.get(key) ?? null })));
    const below = (await this.base?.read(collection, by, values)) ?? [];
    const own = this.collection(collection);
    const matches = values.flatMap((value) => {
      const keys = by === 'key' ? [value] : [...(this.members.get(`${collection} ${value}`) ?? [])];
      return keys.flatMap((key) => own.get(key) ?? []).filter((write) => write[by] === value);
    });
    return [...below.filter((row) => !own.has(row.key)), ...rowsOf(matches)];
  }

  async page(collection: CollectionName, after: string, limit: number, writtenBefore?: number): Promise<Row[]> {
    const own = this.collection(collection);
    const keys = this.sortedKeys(collection);
    const above: Row[] = [];
    let removed = 0;
    for (let at = indexAfter(keys, after); at < keys.length && above.length < limit; at++) {
      const rows = writtenBefore === undefined ? rowsOf([own.get(keys[at] as string) as Write]) : [];
      above.push(...rows);
      removed += 1 - rows.length;
    }
    const below = (await this.base?.page(collection, after, limit + removed, writtenBefore)) ?? [];
    return [...below.filter((row) => !own.has(row.key)), ...above]
      .sort((one, other) => byBytes(one.key, other.key))
      .slice(0, limit);
  }

  async filter(collection: CollectionName, after: string, count: number, filter: RowFilter): Promise<Filtered> {
    const rows = await this.page(collection, after, count);
    const passes = (text: string): boolean => filter.anyOf.some((parts) => parts.every((part) => text.includes(part)));
    return { rows: rows.filter((row) => passes(row[filter.column].toLowerCase())), last: rows[count - 1]?.key };
  }

  /** Over a real store, this ignores its own writes: none of them go to a collection whose size is read. */
  async sizes(collection: CollectionName): Promise<GroupSize[]> {
    if (this.base) return this.base.sizes(collection);
    return [...groupBy(rowsOf([...this.collection(collection).values()]), ({ group }) => group ?? '')]
      .filter(([group]) => group !== '')
      .map(([group, rows]) => ({
        group,
        rows: rows.length,
        bytes: rows.reduce((sum, { json }) => sum + json.length, 0),
      }));
  }

  async commit(writes: Write[]): Promise<void> {
    for (const write of writes) {
      const [own, keys] = [this.collection(write.collection), this.sorted.get(write.collection)];
      if (!own.has(write.key)) keys?.splice(indexAfter(keys, write.key), 0, write.key);
      own.set(write.key, write);
      if (write.group === null) continue;
      const group = `${write.collection} ${write.group}`;
      this.members.set(group, (this.members.get(group) ?? new Set<string>()).add(write.key));
    }
  }

  /** Does nothing: rows in memory are too new to expire, and the base store must not be changed. */
  async forget(): Promise<void> {}

  async forgetLeases(): Promise<void> {}

  async acquire(lease: Lease): Promise<boolean> {
    if (lease.keys.some((key) => this.holders.has(key))) return false;
    for (const key of lease.keys) this.holders.set(key, lease.holder);
    return true;
  }

  async renew(): Promise<void> {}

  async release(lease: Lease): Promise<void> {
    for (const key of lease.keys) if (this.holders.get(key) === lease.holder) this.holders.delete(key);
  }

  async close(): Promise<void> {}

  private sortedKeys(name: CollectionName): string[] {
    const keys = this.sorted.get(name) ?? [...this.collection(name).keys()].sort(byBytes);
    this.sorted.set(name, keys);
    return keys;
  }

  private collection(name: CollectionName): Map<string, Write> {
    const collection = this.collections.get(name) ?? new Map<string, Write>();
    this.collections.set(name, collection);
    return collection;
  }
}

function rowsOf(writes: Omit<Write, 'collection'>[]): Row[] {
  return writes.flatMap(({ key, group, json }) => (json === null ? [] : [{ key, group, json }]));
}

function indexAfter(sorted: string[], key: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (byBytes(sorted[middle] as string, key) > 0) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The order of both databases' key columns. */
function byBytes(one: string, other: string): number {
  return Buffer.compare(Buffer.from(one), Buffer.from(other));
}
