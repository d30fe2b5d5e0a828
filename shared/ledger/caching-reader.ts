import { groupBy, unique } from '../util/collections.ts';
import type { Collection } from './collection.ts';
import type { LedgerReader } from './ledger.ts';
import type { Read } from './store.ts';

/** For each key or group: its values, or the read that is fetching them. */
type Answers = Map<string, unknown[] | Promise<void>>;

/** Caches reads, for a task that repeats them often. Callers must not mutate the values. */
export class CachingReader implements LedgerReader {
  private readonly tables: Map<string, Record<Read['by'], Answers>> = new Map();

  constructor(private readonly ledger: LedgerReader) {}

  async get<Value>(collection: Collection<Value>, key: string): Promise<Value | undefined> {
    return (await this.getAll(collection, [key]))[0];
  }

  getAll<Value>(collection: Collection<Value>, keys: string[]): Promise<Value[]> {
    const read = (missing: string[]): Promise<Value[]> => this.ledger.getAll(collection, missing);
    return once(this.answers(collection, 'key'), keys, read, collection.keyOf);
  }

  inGroups<Value>(collection: Collection<Value>, groups: string[]): Promise<Value[]> {
    const read = (missing: string[]): Promise<Value[]> => this.ledger.inGroups(collection, missing);
    return once(this.answers(collection, 'group'), groups, read, (value) => collection.groupOf(value) ?? '');
  }

  scan<Value>(collection: Collection<Value>, prefix?: string, writtenBefore?: number): AsyncGenerator<Value> {
    return this.ledger.scan(collection, prefix, writtenBefore);
  }

  /** Answers for this key with a value that is about to be stored. */
  assume<Value>(collection: Collection<Value>, value: Value): void {
    this.answers(collection, 'key').set(collection.keyOf(value), [value]);
  }

  assumeGroup<Value>(collection: Collection<Value>, group: string, values: Value[]): void {
    this.answers(collection, 'group').set(group, values);
  }

  private answers({ name }: Pick<Collection<unknown>, 'name'>, by: Read['by']): Answers {
    const table = this.tables.get(name) ?? { key: new Map(), group: new Map() };
    this.tables.set(name, table);
    return table[by];
  }
}

async function once<Value>(
  answers: Answers,
  names: string[],
  read: (missing: string[]) => Promise<Value[]>,
  nameOf: (value: Value) => string,
): Promise<Value[]> {
  const asked = names.length > 1 ? unique(names).sort() : names;
  const missing = asked.filter((name) => !answers.has(name));
  if (missing.length > 0) {
    const reading: Promise<void> = read(missing).then((values) => {
      const found = groupBy(values, nameOf);
      for (const name of missing) if (answers.get(name) === reading) answers.set(name, found.get(name) ?? []);
    });
    for (const name of missing) answers.set(name, reading);
  }
  const values: Value[] = [];
  for (const name of asked) {
    if (answers.get(name) instanceof Promise) await answers.get(name);
    for (const value of answers.get(name) as Value[]) values.push(value);
  }
  return values;
}
