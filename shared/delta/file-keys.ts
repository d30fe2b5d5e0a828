const PERCENT = 0x25;
const SLASH = 0x2f;
const FILE_SCHEME = Buffer.from('file:');
const INITIAL_SLOTS = 64;

/** The two halves of the last key hashed, kept here to spare an object per file. */
const hashed = new Int32Array(2);

/**
 * A set of file keys: a path with its deletion vector.
 *
 * It keeps 63-bit hashes, so a commit of a million files takes 16 MiB. With a million keys in the set, the chance
 * that any of a million other files is mistaken for one is about 1 in 10 million.
 */
export class FileKeys {
  /** Pairs of halves, by open addressing. The second half is odd, so 0 marks a free slot. */
  #slots = new Int32Array(2 * INITIAL_SLOTS);
  #count = 0;

  /** Returns whether the key is new. */
  add(path: string, vectorId: string): boolean {
    const bytes = Buffer.from(path);
    hash(bytes, 0, bytes.length, vectorId);
    return this.#insert(hashed[0] as number, hashed[1] as number);
  }

  addAll(other: FileKeys): void {
    this.#reserve(this.#count + other.#count);
    this.#insertSlots(other.#slots);
  }

  /** Looks up the path that lies in `bytes` from `start` up to `end`. */
  has(bytes: Buffer, start: number, end: number, vectorId: string): boolean {
    if (this.#count === 0) return false;
    hash(bytes, start, end, vectorId);
    return this.#slots[this.#find(hashed[0] as number, hashed[1] as number) + 1] !== 0;
  }

  #find(first: number, second: number): number {
    const slots = this.#slots;
    const mask = slots.length - 1;
    let at = (first << 1) & mask;
    while (slots[at + 1] !== 0 && (slots[at] !== first || slots[at + 1] !== second)) at = (at + 2) & mask;
    return at;
  }

  #insert(first: number, second: number): boolean {
    this.#reserve(this.#count + 1);
    const at = this.#find(first, second);
    if (this.#slots[at + 1] !== 0) return false;
    this.#slots[at] = first;
    this.#slots[at + 1] = second;
    this.#count++;
    return true;
  }

  #insertSlots(slots: Int32Array): void {
    for (let at = 0; at < slots.length; at += 2) {
      if (slots[at + 1] !== 0) this.#insert(slots[at] as number, slots[at + 1] as number);
    }
  }

  /** Keeps at least a quarter of the slots free. */
  #reserve(count: number): void {
    const old = this.#slots;
    let length = old.length;
    while (count > (length / 2) * 0.75) length *= 2;
    if (length === old.length) return;
    this.#slots = new Int32Array(length);
    this.#count = 0;
    this.#insertSlots(old);
  }
}

/** Writers differ in what they percent-encode, so the path is hashed as decoded. */
function hash(bytes: Buffer, start: number, end: number, vectorId: string): void {
  let first = 0x811c9dc5 | 0;
  let second = 0x2545f491;
  for (let at = afterFileScheme(bytes, start, end); at < end; at++) {
    let byte = bytes[at] as number;
    if (byte === PERCENT && at + 2 < end) {
      const decoded = (hexDigit(bytes[at + 1] as number) << 4) | hexDigit(bytes[at + 2] as number);
      if (decoded >= 0) {
        byte = decoded;
        at += 2;
      }
    }
    first = mix(first, byte, 0x9e3779b1);
    second = mix(second, byte, 0x85ebca6b);
  }
  for (let at = 0; at < vectorId.length; at++) {
    // Above any byte, so that no path runs into its vector.
    const unit = vectorId.charCodeAt(at) + 256;
    first = mix(first, unit, 0x9e3779b1);
    second = mix(second, unit, 0x85ebca6b);
  }
  hashed[0] = first;
  hashed[1] = second | 1;
}

function mix(state: number, unit: number, multiplier: number): number {
  const product = Math.imul(state ^ unit, multiplier);
  return product ^ (product >>> 15);
}

/** `/a`, `file:/a` and `file:///a` are one file to Spark. */
function afterFileScheme(bytes: Buffer, start: number, end: number): number {
  let at = start + FILE_SCHEME.length;
  if (at >= end || bytes[at] !== SLASH || FILE_SCHEME.compare(bytes, start, at) !== 0) return start;
  while (at + 1 < end && bytes[at + 1] === SLASH) at++;
  return at;
}

function hexDigit(byte: number): number {
  if (byte >= 0x30 && byte <= 0x39) return byte - 0x30;
  const lower = byte | 0x20;
  return lower >= 0x61 && lower <= 0x66 ? lower - 0x61 + 10 : -1;
}
