import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';

const ITEMS_IN_A_PACK = 64;

/** What an array and a `PackedList` both are. */
export type Sequence<Item> = Iterable<Item> & { readonly length: number };

/** A list of JSON values that may grow long. All but the newest few are kept compressed, and are read back as copies. */
export class PackedList<Item> implements Sequence<Item> {
  private readonly packs: string[] = [];
  private loose: Item[] = [];

  get length(): number {
    return this.packs.length * ITEMS_IN_A_PACK + this.loose.length;
  }

  push(item: Item): void {
    if (this.loose.push(item) < ITEMS_IN_A_PACK) return;
    // As text, since the buffer is a slice that would keep a larger one alive.
    this.packs.push(deflateRawSync(JSON.stringify(this.loose), { level: constants.Z_BEST_SPEED }).toString('latin1'));
    this.loose = [];
  }

  *[Symbol.iterator](): Iterator<Item> {
    for (const pack of this.packs) yield* JSON.parse(inflateRawSync(Buffer.from(pack, 'latin1')).toString()) as Item[];
    yield* this.loose;
  }
}
