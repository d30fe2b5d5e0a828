import { groupBy, unique } from '../util/collections.ts';
import type { LedgerReader } from './ledger.ts';
import type { Shelf } from './table.ts';

/** Reads each thing once, for a task that asks the same questions over and over. Its values must not be changed. */
export class RememberingReader implements LedgerReader {
  private readonly values: Map<string, Promise<unknown[]>> = new Map();

  constructor(private readonly ledger: LedgerReader) {}

  async get<Value>(shelf: Shelf<Value>, key: string): Promise<Value | undefined> {
    return (await this.getAll(shelf, [key]))[0];
  }

  async getAll<Value>(shelf: Shelf<Value>, keys: string[]): Promise<Value[]> {
    const read = (missing: string[]): Promise<Value[]> => this.ledger.getAll(shelf, missing);
    return this.once(`key ${shelf.name}`, keys, read, shelf.keyOf);
  }

  async inGroups<Value>(shelf: Shelf<Value>, groups: string[]): Promise<Value[]> {
    const read = (missing: string[]): Promise<Value[]> => this.ledger.inGroups(shelf, missing);
    return this.once(`group ${shelf.name}`, groups, read, (value) => shelf.groupOf(value) ?? '');
  }

  scan<Value>(shelf: Shelf<Value>, prefix?: string, writtenBefore?: number): AsyncGenerator<Value> {
    return this.ledger.scan(shelf, prefix, writtenBefore);
  }

  /** Answers for this key with a value that is about to be stored. */
  assume<Value>(shelf: Shelf<Value>, value: Value): void {
    this.values.set(`key ${shelf.name} ${shelf.keyOf(value)}`, Promise.resolve([value]));
  }

  private async once<Value>(
    kind: string,
    names: string[],
    read: (missing: string[]) => Promise<Value[]>,
    nameOf: (value: Value) => string,
  ): Promise<Value[]> {
    const wanted = unique(names).sort();
    const missing = wanted.filter((name) => !this.values.has(`${kind} ${name}`));
    if (missing.length > 0) {
      const byName = read(missing).then((values) => groupBy(values, nameOf));
      for (const name of missing)
        this.values.set(
          `${kind} ${name}`,
          byName.then((found) => found.get(name) ?? []),
        );
    }
    return (await Promise.all(wanted.map((name) => this.values.get(`${kind} ${name}`)))).flat() as Value[];
  }
}
