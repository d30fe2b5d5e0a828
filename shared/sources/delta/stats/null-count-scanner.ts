import { viewOf } from '../format/bytes.ts';
import { MAX_LINE_BYTES } from '../format/limits.ts';
import { Literal, scanCount } from './byte-scan.ts';
import type { StatsColumn } from './columns.ts';

interface Key {
  /** The name in quotes, and the colon. */
  literal: Literal;
  index: number;
  /** The key that came next last time. Spark keeps one order; delta-rs has a new one for each file. */
  follower: Key | undefined;
}

const OPENING = new Literal(',"nullCount":{');
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const OPENING_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const OPENING_BRACE = 0x7b;
const CLOSING_BRACE = 0x7d;

/**
 * Reads the `nullCount` member of JSON statistics straight from their bytes, far more cheaply than parsing them. It
 * gives up on anything unusual, such as a space or an escape. Private steps return where they end, or -1.
 */
export class NullCountScanner {
  /** The counts of the last scan, by column; NaN for those it lacked. */
  readonly counts: Float64Array;
  readonly #keysByHash = new Map<number, Key[]>();
  readonly #beforeFirst: Pick<Key, 'follower'> = { follower: undefined };
  /** The hash of the name that `#skipName` last passed. */
  #hash = 0;
  /** The shortest `nullCount` value seen so far, in bytes. A search from the end can skip that many. */
  #shortest = MAX_LINE_BYTES;

  constructor(columns: StatsColumn[]) {
    this.counts = new Float64Array(columns.length);
    for (const { physicalName, index } of columns) {
      const name = Buffer.from(JSON.stringify(physicalName));
      // An empty name is too short for a literal, and no column of the catalog.
      if (physicalName === '' || this.#skipName(viewOf(name), 0, name.length) < 0) continue;
      const key = { literal: new Literal(`${name}:`), index, follower: undefined };
      this.#keysByHash.set(this.#hash, [key, ...(this.#keysByHash.get(this.#hash) ?? [])]);
    }
  }

  /**
   * Looks for `nullCount` as the first or last member between `start` and `end`. Only in those places is it certain,
   * without parsing everything, that the match is a top-level member and not a column named `nullCount`.
   */
  scan(view: DataView, start: number, end: number): boolean {
    if (OPENING.isAt(view, start, end)) return this.#scanMembers(view, start + OPENING.length, end) >= 0;
    return this.#scanLast(view, start, end, this.#shortest) || this.#scanLast(view, start, end, 0);
  }

  #scanLast(view: DataView, start: number, end: number, leastLength: number): boolean {
    const at = OPENING.lastIndexIn(view, start, end - leastLength);
    if (at < 0 || this.#scanMembers(view, at + OPENING.length, end) !== end) return false;
    this.#shortest = Math.min(this.#shortest, end - at - OPENING.length);
    return true;
  }

  #scanMembers(view: DataView, start: number, end: number): number {
    const { counts } = this;
    // `fill` leaves compiled code, which costs more than these few stores.
    for (let index = 0; index < counts.length; index++) counts[index] = Number.NaN;
    let previous = this.#beforeFirst;
    for (let at = start; at < end; at++) {
      const expected = previous.follower;
      const key = expected?.literal.isAt(view, at, end) ? expected : this.#keyAt(view, at, end);
      if (key) {
        at = scanCount(view, at + key.literal.length, end, counts, key.index);
        previous.follower = key;
        previous = key;
      } else {
        at = this.#skipMember(view, at, end);
      }
      if (at < 0 || at >= end) return -1;
      const byte = view.getUint8(at);
      if (byte !== COMMA) return byte === CLOSING_BRACE ? at + 1 : -1;
    }
    return -1;
  }

  #keyAt(view: DataView, at: number, end: number): Key | undefined {
    if (this.#skipName(view, at, end) < 0) return undefined;
    return this.#keysByHash.get(this.#hash)?.find((key) => key.literal.isAt(view, at, end));
  }

  /** Passes over the count of a dropped column, or the counts within a struct. */
  #skipMember(view: DataView, start: number, end: number): number {
    let depth = 0;
    for (let at = start; at >= 0 && at < end; ) {
      const byte = view.getUint8(at);
      if (depth === 0 && (byte === COMMA || byte === CLOSING_BRACE)) return at;
      if (byte <= SPACE || byte === OPENING_BRACKET) return -1;
      if (byte === OPENING_BRACE) depth++;
      if (byte === CLOSING_BRACE) depth--;
      at = byte === QUOTE ? this.#skipName(view, at, end) : at + 1;
    }
    return -1;
  }

  #skipName(view: DataView, start: number, end: number): number {
    let hash = 0;
    for (let at = start + 1; at < end; at++) {
      const byte = view.getUint8(at);
      if (byte === BACKSLASH) break;
      if (byte === QUOTE) {
        this.#hash = hash;
        return at + 1;
      }
      hash = (hash * 31 + byte) & 0xffffff;
    }
    return -1;
  }
}
