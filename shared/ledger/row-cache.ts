import { groupBy } from '../util/collections.ts';
import { partOf, type Read, type Row, type Write } from './store.ts';

/** The answers to reads, kept true to the writes that follow them. */
export class RowCache {
  private readonly parts: Map<string, Map<string, Row[]>> = new Map();

  /** The rows of those keys or groups that are known. */
  rows(read: Read): Row[] {
    const known = this.part(read);
    return read.values.flatMap((value) => known.get(value) ?? []);
  }

  /** What is not known of these reads, as one read for each table and column. */
  missing(reads: Read[]): Read[] {
    const parts = new Map<string, Read & { unknown: Set<string> }>();
    for (const read of reads) {
      const known = this.part(read);
      for (const value of read.values) {
        if (known.has(value)) continue;
        const part = parts.get(partOf(read)) ?? { ...read, unknown: new Set() };
        parts.set(partOf(read), part);
        part.unknown.add(value);
      }
    }
    return [...parts.values()].map(({ collection, by, unknown }) => ({ collection, by, values: [...unknown] }));
  }

  fill(read: Read, rows: Row[]): void {
    const [known, found] = [this.part(read), groupBy(rows, (row) => row[read.by] ?? '')];
    for (const value of read.values) known.set(value, found.get(value) ?? []);
  }

  write(writes: Write[]): void {
    for (const [, own] of groupBy(writes, ({ collection }) => collection)) {
      const [{ collection }] = own;
      const [byKey, byGroup] = [this.part({ collection, by: 'key' }), this.part({ collection, by: 'group' })];
      const written = new Set(own.map(({ key }) => key));
      for (const [group, rows] of byGroup) {
        byGroup.set(
          group,
          rows.filter(({ key }) => !written.has(key)),
        );
      }
      for (const { key, group, json } of own) {
        const rows = json === null ? [] : [{ key, group, json }];
        byKey.set(key, rows);
        if (group !== null) byGroup.get(group)?.push(...rows);
      }
    }
  }

  private part(read: Omit<Read, 'values'>): Map<string, Row[]> {
    const known = this.parts.get(partOf(read)) ?? new Map<string, Row[]>();
    this.parts.set(partOf(read), known);
    return known;
  }
}
