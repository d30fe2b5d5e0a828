import { damaged } from './damage.ts';
import type { Leaf } from './leaves.ts';
import { NO_PAGE, type Page } from './page.ts';
import { type Chunk, readPages } from './page-reader.ts';
import { holdsBytes, type Scalar } from './values.ts';

/**
 * A cursor over one leaf in one row group, holding one page at a time.
 * Only `fill` waits; `next` and the getters serve a tight loop over the `available` entries.
 */
export class Column {
  readonly leaf: Leaf;
  readonly #location: string;
  readonly #pages: AsyncGenerator<Page, void>;
  readonly #dictionaryTexts: (string | undefined)[] = [];
  #page: Page = NO_PAGE;
  #entry = 0;
  #valuesTaken = 0;
  #value = 0;

  constructor(chunk: Chunk) {
    this.leaf = chunk.leaf;
    this.#location = chunk.location;
    this.#pages = readPages(chunk);
  }

  get available(): number {
    return this.#page.definitions.length - this.#entry;
  }

  /** Makes an entry available; false at the end of the column. */
  async fill(): Promise<boolean> {
    if (this.available > 0) return true;
    this.#page = (await this.#pages.next()).value ?? NO_PAGE;
    this.#entry = 0;
    this.#valuesTaken = 0;
    return this.available > 0;
  }

  /** As `fill`, but throws at the end of the column. */
  async expectMore(): Promise<void> {
    if (!(await this.fill())) throw damaged(this.#location, `the column ${this.leaf.path.join('.')} ends early`);
  }

  /** Whether the coming entry is the first of a row. */
  get startsRow(): boolean {
    return this.leaf.maxRepetition === 0 || this.#page.repetitions[this.#entry] === 0;
  }

  /** Whether the coming entry is an element of a list or map, null or not. */
  get isElement(): boolean {
    return this.leaf.maxRepetition > 0 && (this.#page.definitions[this.#entry] as number) >= this.leaf.entryDefinition;
  }

  /** Advances to the next entry, and returns whether it has a value. */
  next(): boolean {
    const { definitions, indices } = this.#page;
    if (definitions[this.#entry++] !== this.leaf.maxDefinition) return false;
    const taken = this.#valuesTaken++;
    this.#value = indices === undefined ? taken : (indices[taken] as number);
    return true;
  }

  /** Advances, and returns the entry as a number; NaN for null. */
  nextNumber(): number {
    return this.next() ? Number(this.scalar) : Number.NaN;
  }

  /** A byte string lies in `view`, from `start` up to `end`. */
  get view(): DataView {
    return this.#page.values.view;
  }

  get start(): number {
    return this.#page.values.starts[this.#value] ?? 0;
  }

  get end(): number {
    return this.#page.values.ends[this.#value] ?? 0;
  }

  get bytes(): Buffer {
    return this.#page.values.bytes.subarray(this.start, this.end);
  }

  get scalar(): Scalar | undefined {
    return this.#page.values.scalars[this.#value];
  }

  get text(): string {
    if (this.#page.indices === undefined) return this.bytes.toString();
    this.#dictionaryTexts[this.#value] ??= this.bytes.toString();
    return this.#dictionaryTexts[this.#value] as string;
  }

  /** The value as a JSON commit would give it. */
  get json(): string | number | boolean {
    const { type } = this.leaf.element;
    if (holdsBytes(type)) return this.text;
    return type === 'BOOLEAN' ? Boolean(this.scalar) : Number(this.scalar);
  }
}
