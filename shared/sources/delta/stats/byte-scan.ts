const ZERO = 0x30;
/** Any number of this many digits is exact as a double. */
const MAX_DIGITS = 15;

/** JSON text of four bytes or more, to look for among bytes. It is compared eight bytes at a time, as doubles. */
export class Literal {
  readonly length: number;
  readonly #firstWord: number;
  readonly #lastWord: number;
  /** No eight bytes of JSON in UTF-8 are NaN or zero, so equal doubles are equal bytes. The last may overlap. */
  readonly #doubles: Float64Array;

  constructor(text: string) {
    const bytes = Buffer.from(text);
    const { length } = bytes;
    this.length = length;
    this.#firstWord = bytes.readInt32LE(0);
    this.#lastWord = bytes.readInt32LE(length - 4);
    this.#doubles = Float64Array.from({ length: length < 8 ? 0 : Math.ceil(length / 8) }, (_, index) =>
      bytes.readDoubleLE(Math.min(8 * index, length - 8)),
    );
  }

  /** Whether it lies at `at`, wholly before `end`. */
  isAt(view: DataView, at: number, end: number): boolean {
    const stop = at + this.length;
    if (at < 0 || stop > end) return false;
    const doubles = this.#doubles;
    const last = doubles.length - 1;
    if (last < 0)
      return view.getInt32(at, true) === this.#firstWord && view.getInt32(stop - 4, true) === this.#lastWord;
    for (let index = 0; index < last; index++) {
      if (view.getFloat64(at + 8 * index, true) !== doubles[index]) return false;
    }
    return view.getFloat64(stop - 8, true) === doubles[last];
  }

  /** Where it last lies from `start` up to `end`, or -1. */
  lastIndexIn(view: DataView, start: number, end: number): number {
    const firstWord = this.#firstWord;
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
