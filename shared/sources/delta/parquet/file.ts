import { type ColumnMetaData, parquetMetadata, type RowGroup } from 'hyparquet';
import type { ByteRange, Storage } from '../../../storage/storage.ts';
import { isCount } from '../format/json.ts';
import { MAX_PAGE_BYTES, MIB } from '../format/limits.ts';
import { ByteWindow } from './byte-window.ts';
import { Column } from './column.ts';
import { damaged, decoding } from './damage.ts';
import { type Leaf, leavesOf } from './leaves.ts';

/** The end of the file is kept: it holds the footer, and the whole of a small checkpoint. */
const TAIL_BYTES = MIB;
const MIN_WINDOW_BYTES = 64 * 1024;
const MAX_WINDOW_BYTES = 4 * MIB;
/** A chunk is read in about this many windows, so the many small columns of a wide table take little memory. */
const WINDOWS_PER_CHUNK = 8;

/** A Parquet file that is read a page at a time, since one row group can hold millions of files. */
export class ParquetFile {
  readonly location: string;
  readonly rowGroups: RowGroup[];
  readonly #leaves: Leaf[];
  readonly #storage: Storage;
  readonly #size: number;
  readonly #tail: Buffer;

  static async open(storage: Storage, location: string, size: number): Promise<ParquetFile> {
    const readTail = (length: number): Promise<Buffer> =>
      storage.read(location, { start: Math.max(0, size - length), end: size });
    const tail = await readTail(TAIL_BYTES);
    if (tail.length < 12 || tail.toString('latin1', tail.length - 4) !== 'PAR1') {
      throw damaged(location, 'it has no footer, so it is cut short or of another format');
    }
    const footerBytes = tail.readUInt32LE(tail.length - 8) + 8;
    if (footerBytes > Math.min(size, MAX_PAGE_BYTES)) throw damaged(location, 'its footer is too long');
    return new ParquetFile(storage, location, size, footerBytes > tail.length ? await readTail(footerBytes) : tail);
  }

  private constructor(storage: Storage, location: string, size: number, tail: Buffer) {
    const { schema, row_groups } = decoding(location, () => parquetMetadata(tail, { geoparquet: false }));
    if (!row_groups.every((group) => isCount(Number(group.num_rows)))) throw damaged(location, 'its footer is damaged');
    this.location = location;
    this.rowGroups = row_groups.filter((group) => group.num_rows > 0);
    this.#leaves = decoding(location, () => leavesOf(schema));
    this.#storage = storage;
    this.#size = size;
    this.#tail = tail;
  }

  /** Writers name the inner groups of lists and maps in many ways, so those are found by the path above them. */
  leavesUnder(...path: string[]): Leaf[] {
    return this.#leaves.filter((leaf) => path.every((name, depth) => leaf.path[depth] === name));
  }

  /** The leaf at exactly this path, with one entry per row. */
  leafAt(...path: string[]): Leaf | undefined {
    return this.leavesUnder(...path).find((leaf) => leaf.path.length === path.length && leaf.maxRepetition === 0);
  }

  /** How many of a leaf's entries have a value, if the footer says. */
  valueCount(group: RowGroup, leaf: Leaf | undefined): number | undefined {
    if (!leaf) return 0;
    const { num_values, statistics } = this.#chunkOf(group, leaf);
    return statistics?.null_count === undefined ? undefined : Number(num_values) - Number(statistics.null_count);
  }

  column(group: RowGroup, leaf: Leaf): Column {
    const chunk = this.#chunkOf(group, leaf);
    const range = this.#rangeOf(chunk);
    const share = Math.ceil((range.end - range.start) / WINDOWS_PER_CHUNK);
    const windowBytes = Math.min(Math.max(share, MIN_WINDOW_BYTES), MAX_WINDOW_BYTES);
    const window = new ByteWindow((target, position) => this.#readInto(target, position), range, windowBytes);
    return new Column({ location: this.location, leaf, codec: chunk.codec, entries: Number(chunk.num_values), window });
  }

  /** As `column`, but undefined for a leaf that is absent or known to be all null. */
  columnWithValues(group: RowGroup, leaf: Leaf | undefined): Column | undefined {
    return leaf && this.valueCount(group, leaf) !== 0 ? this.column(group, leaf) : undefined;
  }

  #chunkOf(group: RowGroup, leaf: Leaf): ColumnMetaData {
    const chunk = group.columns[leaf.position]?.meta_data;
    if (!chunk || chunk.type !== leaf.element.type || !(Number(chunk.num_values) >= Number(group.num_rows))) {
      throw damaged(this.location, `its footer does not describe the column ${leaf.path.join('.')}`);
    }
    return chunk;
  }

  #rangeOf(chunk: ColumnMetaData): ByteRange {
    // Either offset may be 0 for a page that does not exist.
    const offsets = [chunk.dictionary_page_offset, chunk.data_page_offset].map(Number).filter((offset) => offset > 0);
    const start = Math.min(...offsets);
    const end = start + Number(chunk.total_compressed_size);
    if (!isCount(start) || !isCount(end - start) || end > this.#size) {
      throw damaged(this.location, 'a column lies outside the file');
    }
    return { start, end };
  }

  async #readInto(target: Buffer, start: number): Promise<void> {
    const tailStart = this.#size - this.#tail.length;
    if (start >= tailStart) {
      this.#tail.copy(target, 0, start - tailStart);
      return;
    }
    let filled = 0;
    for await (const piece of this.#storage.stream(this.location, { start, end: start + target.length })) {
      filled += piece.copy(target, filled);
    }
    if (filled < target.length) throw damaged(this.location, 'it is shorter than it was when listed');
  }
}
