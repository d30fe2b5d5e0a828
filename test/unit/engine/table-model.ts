// What a Delta table and people's work on it should be, kept by column id with no help from the engine.
import fc from 'fast-check';
import { DeltaLog, field } from '../../support/delta-log.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e'];
const pick = fc.nat(4);

export const change = fc.oneof(
  fc.record({ kind: fc.constant('append'), rows: fc.integer({ min: 1, max: 9 }) }),
  fc.record({
    kind: fc.constantFrom('rename', 'swap', 'widen', 'drop', 'add', 'readd', 'comment'),
    one: pick,
    other: pick,
  }),
  fc.record({ kind: fc.constant('reorder') }),
);

export type Change = typeof change extends fc.Arbitrary<infer Value> ? Value : never;

interface Column {
  id: number;
  name: string;
  type: 'integer' | 'long';
  comment?: string;
  /** A person has described and tagged it, and drawn mappings into and out of it. */
  curated: boolean;
}

export class TableModel {
  readonly log: DeltaLog;
  rows = 0;
  private nextId = 5;
  /** The key never changes, as some column of a real table does not. */
  columns: Column[] = [
    { id: 1, name: 'key', type: 'long', curated: false },
    { id: 2, name: 'a', type: 'integer', curated: true },
    { id: 3, name: 'b', type: 'integer', curated: true, comment: 'from the log' },
    { id: 4, name: 'c', type: 'integer', curated: false, comment: 'from the log' },
  ];

  constructor(folder: string) {
    this.log = new DeltaLog(folder, { fields: this.fields() });
  }

  apply(step: Change): void {
    if (step.kind === 'append') {
      this.rows += step.rows;
      this.log.append(step.rows);
      return;
    }
    if (step.kind === 'reorder') this.columns.reverse();
    else this.alter(step.kind, step.one, step.other);
    this.log.alter({ fields: this.fields() });
  }

  expectedColumns() {
    return this.columns.map(({ id, name, type, comment, curated }) => ({
      name,
      dataType: type === 'long' ? 'BIGINT' : 'INT',
      description: curated ? `by a person, of ${id}` : comment,
      tags: curated ? [id === 2 ? 'PII.Sensitive' : 'PII.None'] : [],
    }));
  }

  /** Each as the neighbour's column, then ours. */
  expectedMappings(): string[] {
    return this.columns.flatMap(({ id, name, curated }) => (curated ? [`n${id} ${name}`] : [])).sort();
  }

  private alter(kind: string, first: number, second: number): void {
    const movable = this.columns.filter(({ id }) => id !== 1);
    const [one, other] = [movable[first % movable.length], movable[second % movable.length]];
    const free = NAMES.filter((name) => !this.columns.some((column) => column.name === name));
    const name = free[second % free.length];
    const fresh = (given: string): Column => ({
      id: this.nextId++,
      name: given,
      type: second % 2 ? 'long' : 'integer',
      curated: false,
    });
    if (kind === 'add' && name) this.columns.push(fresh(name));
    if (!one) return;
    if (kind === 'rename' && name) one.name = name;
    if (kind === 'swap') [one.name, other.name] = [other.name, one.name];
    if (kind === 'widen') one.type = 'long';
    if (kind === 'comment') one.comment = second === 0 ? undefined : `comment ${second}`;
    if (kind === 'drop' || kind === 'readd') this.columns = this.columns.filter((column) => column !== one);
    if (kind === 'readd') this.columns.push(fresh(one.name));
  }

  private fields() {
    return this.columns.map(({ id, name, type, comment }) => field(name, type, { id, comment }));
  }
}
