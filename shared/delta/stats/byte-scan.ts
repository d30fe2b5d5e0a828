const ZERO = 0x30;
/** Any number of this many digits is exact as a double. */
const MAX_DIGITS = 15;

export function matchesAt(bytes: Uint8Array, at: number, literal: Uint8Array): boolean {
  for (let index = 0; index < literal.length; index++) {
    if (bytes[at + index] !== literal[index]) return false;
  }
  return true;
}

/** Reads the whole number at `at` into `target[slot]`. Returns where it ends, or -1 if there is none. */
export function scanCount(bytes: Uint8Array, at: number, end: number, target: Float64Array, slot: number): number {
  let count = 0;
  let next = at;
  for (; next < end; next++) {
    const digit = (bytes[next] as number) - ZERO;
    if (digit < 0 || digit > 9) break;
    count = count * 10 + digit;
  }
  target[slot] = count;
  return next === at || next - at > MAX_DIGITS ? -1 : next;
}
