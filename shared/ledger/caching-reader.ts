import { groupBy, unique } from '../util/collections.ts';
import type { Collection } from './collection.ts';
import type { LedgerReader } from './ledger.ts';

/** Caches reads, for a task that repeats them often. Callers must not mutate the values. */
export class CachingReader implements LedgerReader {
  private readonly values: Map<string, Promise<unknown[]>> = new Map();

  constructor(private readonly ledger: LedgerReader) {}

  async get<Value>(collection: Collection<Value>, key: string): Promise<Value | undefined> {
    return (await this.getAll(collection, [key]))[0];
  }

  async getAll<Value>(collection: Collection<Value>, keys: string[]): Promise<Value[]> {
    const read = (missing: string[]): Promise<Value[]> => this.ledger.getAll(collection, missing);
    return this.once(`key ${collection.name}`, keys, read, collection.keyOf);
  }

  async inGroups<Value>(collection: Collection<Value>, groups: string[]): Promise<Value[]> {
    const read = (missing: string[]): Promise<Value[]> => this.ledger.inGroups(collection, missing);
    return this.once(`group ${collection.name}`, groups, read, (value) => collection.groupOf(value) ?? '');
  }

  scan<Value>(collection: Collection<Value>, prefix?: string, writtenBefore?: number): AsyncGenerator<Value> {
    return this.ledger.scan(collection, prefix, writtenBefore);
  }

  /** Answers for this key with a value that is about to be stored. */
  assume<Value>(collection: Collection<Value>, value: Value): void {
    this.values.set(`key ${collection.name} ${collection.keyOf(value)}`, Promise.resolve([value]));
  }

  assumeGroup<Value>(collection: Collection<Value>, group: string, values: Value[]): void {
    this.values.set(`group ${collection.name} ${group}`, Promise.resolve(values));
  }

  private async once<Value>(
    kind: string,
    names: string[],
    read: (missing: string[]) => Promise<Value[]>,
    nameOf: (value: Value) => string,
  ): Promise<Value[]> {
    const asked = unique(names).sort();
    const missing = asked.filter((name) => !this.values.has(`${kind} ${name}`));
    if (missing.length > 0) {
      const byName = read(missing).then((values) => groupBy(values, nameOf));
      for (const name of missing)
        this.values.set(
          `${kind} ${name}`,
          byName.then((found) => found.get(name) ?? []),
        );
    }
    return (await Promise.all(asked.map((name) => this.values.get(`${kind} ${name}`)))).flat() as Value[];
  }
}
