import { viewOf } from './bytes.ts';
import { hashed, hashFileKey } from './file-hash.ts';

const INITIAL_SLOTS = 64;

/**
 * A set of file keys: a path with its deletion vector.
 *
 * It keeps 64-bit hashes, so a commit of a million files takes 16 MiB. With a million keys in the set, the chance
 * that any of a million other files is mistaken for one is about 1 in 20 million.
 */
export class FileKeys {
  /** An open-addressing table, with both halves of a hash in each slot. The second half is 0 in a free slot. */
  #slots = new Int32Array(2 * INITIAL_SLOTS);
  #count = 0;

  /** Returns whether the key is new. */
  add(path: string, vectorId: string): boolean {
    const bytes = Buffer.from(path);
    hashFileKey(viewOf(bytes), 0, bytes.length, vectorId);
    return this.#insert(hashed[0] as number, hashed[1] as number);
  }

  addAll(other: FileKeys): void {
    this.#reserve(this.#count + other.#count);
    this.#insertSlots(other.#slots);
  }

  /** Looks up the path that lies in `view` from `start` up to `end`. */
  has(view: DataView, start: number, end: number, vectorId: string): boolean {
    if (this.#count === 0) return false;
    hashFileKey(view, start, end, vectorId);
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
