import { groupBy } from '../util/collections.ts';
import type { GroupSize, Lease, Row, ShelfName, Store, Write } from './store.ts';

/**
 * Keeps every write in memory. Laid over a real store, it lets a dry run read the ledger and its own
 * writes while changing nothing, not even a lease.
 */
export class MemoryStore implements Store {
  private readonly shelves: Map<ShelfName, Map<string, Write>> = new Map();
  /** Keys that were ever in a group; a read checks that they still are. */
  private readonly members: Map<string, Set<string>> = new Map();
  private readonly locked: Set<string> = new Set();

  constructor(private readonly base?: Store) {}

  async read(shelf: ShelfName, by: 'key' | 'group', values: string[]): Promise<Row[]> {
    const below = (await this.base?.read(shelf, by, values)) ?? [];
    const own = this.shelf(shelf);
    const matches = values.flatMap((value) => {
      const keys = by === 'key' ? [value] : [...(this.members.get(`${shelf} ${value}`) ?? [])];
      return keys.flatMap((key) => own.get(key) ?? []).filter((write) => write[by] === value);
    });
    return [...below.filter((row) => !own.has(row.key)), ...rowsOf(matches)];
  }

  async page(shelf: ShelfName, after: string, limit: number, writtenBefore?: number): Promise<Row[]> {
    const own = this.shelf(shelf);
    const below = (await this.base?.page(shelf, after, limit + own.size, writtenBefore)) ?? [];
    const recent = writtenBefore === undefined ? [...own.values()] : [];
    const above = rowsOf(recent.filter((write) => byBytes(write.key, after) > 0));
    return [...below.filter((row) => !own.has(row.key)), ...above]
      .sort((one, other) => byBytes(one.key, other.key))
      .slice(0, limit);
  }

  /** Nothing that is laid over a real store writes to a shelf that is measured. */
  async sizes(shelf: ShelfName): Promise<GroupSize[]> {
    if (this.base) return this.base.sizes(shelf);
    return [...groupBy(rowsOf([...this.shelf(shelf).values()]), ({ group }) => group ?? '')]
      .filter(([group]) => group !== '')
      .map(([group, rows]) => ({
        group,
        rows: rows.length,
        bytes: rows.reduce((sum, { json }) => sum + json.length, 0),
      }));
  }

  async commit(writes: Write[]): Promise<void> {
    for (const write of writes) {
      this.shelf(write.shelf).set(write.key, write);
      if (write.group === null) continue;
      const group = `${write.shelf} ${write.group}`;
      this.members.set(group, (this.members.get(group) ?? new Set<string>()).add(write.key));
    }
  }

  /** Its own rows are new, and those below are not its to delete. */
  async forget(): Promise<void> {}

  async forgetLeases(): Promise<void> {}

  async acquire(lease: Lease): Promise<boolean> {
    if (lease.keys.some((key) => this.locked.has(key))) return false;
    for (const key of lease.keys) this.locked.add(key);
    return true;
  }

  async renew(): Promise<void> {}

  async release(lease: Lease): Promise<void> {
    for (const key of lease.keys) this.locked.delete(key);
  }

  async close(): Promise<void> {}

  private shelf(name: ShelfName): Map<string, Write> {
    const shelf = this.shelves.get(name) ?? new Map<string, Write>();
    this.shelves.set(name, shelf);
    return shelf;
  }
}

function rowsOf(writes: Write[]): Row[] {
  return writes.flatMap(({ key, group, json }) => (json === null ? [] : [{ key, group, json }]));
}

/** The order of both databases' key columns. */
function byBytes(one: string, other: string): number {
  return Buffer.compare(Buffer.from(one), Buffer.from(other));
}
