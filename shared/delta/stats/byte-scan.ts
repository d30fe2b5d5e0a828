const ZERO = 0x30;
/** Any number of this many digits is exact as a double. */
const MAX_DIGITS = 15;

/** Text of four bytes or more, to look for among bytes. It is compared a word at a time. */
export class Literal {
  readonly length: number;
  readonly #bytes: Buffer;
  readonly #words: Int32Array;

  constructor(text: string) {
    this.#bytes = Buffer.from(text);
    this.length = this.#bytes.length;
    this.#words = Int32Array.from({ length: this.length >> 2 }, (_, word) => this.#bytes.readInt32LE(4 * word));
  }

  /** Whether it lies at `at`, wholly before `end`. */
  isAt(view: DataView, at: number, end: number): boolean {
    const { length } = this;
    if (at < 0 || at + length > end) return false;
    const words = this.#words;
    for (let word = 0; word < words.length; word++) {
      if (view.getInt32(at + 4 * word, true) !== words[word]) return false;
    }
    for (let index = length & ~3; index < length; index++) {
      if (view.getUint8(at + index) !== this.#bytes[index]) return false;
    }
    return true;
  }

  /** Where it last lies from `start` up to `end`, or -1. */
  lastIndexIn(view: DataView, start: number, end: number): number {
    const firstWord = this.#words[0];
    for (let at = end - this.length; at >= start; at--) {
      if (view.getInt32(at, true) === firstWord && this.isAt(view, at, end)) return at;
    }
    return -1;
  }
}

/** Reads the whole number at `at` into `target[slot]`. Returns where it ends, or -1 if there is none. */
export function scanCount(view: DataView, at: number, end: number, target: Float64Array, slot: number): number {
  let count = 0;
  let next = at;
  for (; next < end; next++) {
    const digit = view.getUint8(next) - ZERO;
    if (digit < 0 || digit > 9) break;
    count = count * 10 + digit;
  }
  target[slot] = count;
  return next === at || next - at > MAX_DIGITS ? -1 : next;
}
