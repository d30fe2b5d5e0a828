import type { ByteRange } from '../../../storage/storage.ts';

/** Fills the whole of `target` from a file, starting at `position`. */
export type ReadInto = (target: Buffer, position: number) => Promise<void>;

/**
 * Moves through a range of a file in large reads, reusing one buffer.
 * No file or connection stays open in between, so any number of columns can be read side by side.
 */
export class ByteWindow {
  readonly #readInto: ReadInto;
  readonly #end: number;
  readonly #windowBytes: number;
  #position: number;
  #buffer: Buffer = Buffer.alloc(0);
  #unread: Buffer = this.#buffer;

  constructor(readInto: ReadInto, { start, end }: ByteRange, windowBytes: number) {
    this.#readInto = readInto;
    this.#position = start;
    this.#end = end;
    this.#windowBytes = windowBytes;
  }

  get remaining(): number {
    return this.#end - this.#position;
  }

  /** The next `length` bytes, or as many as remain. They are valid until the next call. */
  async peek(length: number): Promise<Buffer> {
    if (this.#unread.length < Math.min(length, this.remaining)) {
      const size = Math.min(Math.max(length, this.#windowBytes), this.remaining);
      if (this.#buffer.length < size) this.#buffer = Buffer.allocUnsafeSlow(size);
      const kept = this.#unread.copy(this.#buffer);
      this.#unread = this.#buffer.subarray(0, size);
      await this.#readInto(this.#unread.subarray(kept), this.#position + kept);
    }
    return this.#unread.subarray(0, length);
  }

  skip(length: number): void {
    this.#position += length;
    this.#unread = this.#unread.subarray(length);
  }
}
