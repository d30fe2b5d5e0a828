import { groupBy } from '../util/collections.ts';
import type { Read, Row, Write } from './store.ts';

type Answers = Map<string, Row[]>;

/** The answers to reads, kept true to the writes that follow them. */
export class RowCache {
  private readonly tables: Map<Read['collection'], Record<Read['by'], Answers>> = new Map();

  has(read: Read): boolean {
    const known = this.answers(read);
    return read.values.every((value) => known.has(value));
  }

  /** The rows of those keys or groups that are known. */
  rows(read: Read): Row[] {
    const [known, rows] = [this.answers(read), [] as Row[]];
    for (const value of read.values) for (const row of known.get(value) ?? []) rows.push(row);
    return rows;
  }

  /** What is not known of these reads, as one read for each table and column. */
  missing(reads: Read[]): Read[] {
    const parts = new Map<Answers, { read: Read; unknown: Set<string> }>();
    for (const read of reads) {
      const known = this.answers(read);
      for (const value of read.values) {
        if (known.has(value)) continue;
        if (!parts.has(known)) parts.set(known, { read, unknown: new Set() });
        parts.get(known)?.unknown.add(value);
      }
    }
    return [...parts.values()].map(({ read, unknown }) => ({ ...read, values: [...unknown] }));
  }

  fill(read: Read, rows: Row[]): void {
    const [known, found] = [this.answers(read), groupBy(rows, (row) => row[read.by] ?? '')];
    for (const value of read.values) known.set(value, found.get(value) ?? []);
  }

  write(writes: Write[]): void {
    for (const own of groupBy(writes, ({ collection }) => collection).values()) {
      const [{ collection }] = own;
      const [byKey, byGroup] = [this.answers({ collection, by: 'key' }), this.answers({ collection, by: 'group' })];
      const written = new Set(own.map(({ key }) => key));
      const isKept = ({ key }: Row): boolean => !written.has(key);
      for (const [group, rows] of byGroup) byGroup.set(group, rows.filter(isKept));
      for (const { key, group, json } of own) {
        const rows = json === null ? [] : [{ key, group, json }];
        byKey.set(key, rows);
        if (group !== null) byGroup.get(group)?.push(...rows);
      }
    }
  }

  private answers({ collection, by }: Omit<Read, 'values'>): Answers {
    const table = this.tables.get(collection) ?? { key: new Map(), group: new Map() };
    this.tables.set(collection, table);
    return table[by];
  }
}
