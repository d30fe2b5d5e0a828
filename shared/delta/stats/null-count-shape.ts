import { isCount, isObject, type JsonObject, nestsDeeperThan } from '../json.ts';
import { MAX_SCHEMA_DEPTH } from '../limits.ts';
import { Literal, MAX_DIGITS, scanCount } from './byte-scan.ts';
import type { StatsColumn } from './columns.ts';

/** Stands for a count in the text of a shape. JSON never holds this character unescaped. */
const HOLE = '\0';

/**
 * The text of a `nullCount` member with its numbers left open.
 * A table's files repeat a few such shapes, and matching one costs a small part of parsing the JSON.
 */
export class NullCountShape {
  /** The counts of the last match, by column. One more slot takes those that nobody wants. */
  readonly counts: Float64Array;
  readonly #literals: Literal[];
  readonly #slots: number[] = [];
  readonly #shortest: number;

  static of(nullCount: unknown, columns: StatsColumn[]): NullCountShape | undefined {
    const isUsable = isObject(nullCount) && !nestsDeeperThan(nullCount, MAX_SCHEMA_DEPTH);
    return isUsable ? new NullCountShape(nullCount, columns) : undefined;
  }

  private constructor(nullCount: JsonObject, columns: StatsColumn[]) {
    const slotOf = new Map(columns.map((column) => [column.physicalName, column.index]));
    const describe = (object: JsonObject, isTop: boolean): string => {
      const members = Object.entries(object).map(([name, value]) => {
        const key = `${JSON.stringify(name)}:`;
        if (!isCount(value)) return key + (isObject(value) ? describe(value, false) : JSON.stringify(value));
        this.#slots.push((isTop ? slotOf.get(name) : undefined) ?? columns.length);
        return key + HOLE;
      });
      return `{${members.join(',')}}`;
    };
    const text = `,"nullCount":${describe(nullCount, true)}`;
    this.#literals = text.split(HOLE).map((literal) => new Literal(literal));
    this.#shortest = Buffer.byteLength(text);
    this.counts = new Float64Array(columns.length + 1).fill(Number.NaN);
  }

  /**
   * Matches the first or the last of the members that lie from `start` up to `end`. Only there is it sure,
   * without reading the rest, that the text is a member of the statistics and not a column named `nullCount`.
   */
  matches(view: DataView, start: number, end: number): boolean {
    const opening = this.#literals[0] as Literal;
    if (opening.isAt(view, start, end)) return this.#scan(view, start, end) >= 0;
    const earliest = Math.max(start, end - this.#shortest - MAX_DIGITS * this.#slots.length);
    for (let at = end - this.#shortest; at >= earliest; at--) {
      if (opening.isAt(view, at, end)) return this.#scan(view, at, end) === end;
    }
    return false;
  }

  /** Returns where the match ends, or -1. */
  #scan(view: DataView, start: number, end: number): number {
    let at = start + (this.#literals[0] as Literal).length;
    for (let hole = 0; hole < this.#slots.length; hole++) {
      const literal = this.#literals[hole + 1] as Literal;
      at = scanCount(view, at, end, this.counts, this.#slots[hole] as number);
      if (at < 0 || !literal.isAt(view, at, end)) return -1;
      at += literal.length;
    }
    return at;
  }
}
