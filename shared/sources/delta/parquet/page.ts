import type { Encoding, PageHeader } from 'hyparquet';
import { isCount } from '../format/json.ts';
import { MAX_PAGE_BYTES, MAX_PAGE_VALUES, MIB } from '../format/limits.ts';
import type { Leaf } from './leaves.ts';
import { bitWidthOf, decodeRle } from './rle.ts';
import type { Unpacker } from './unpacker.ts';
import { decodeValues, NO_VALUES, type Values } from './values.ts';

/** One entry per level; entries below the leaf's full definition level take no value. */
export interface Page {
  definitions: Uint8Array;
  /** Empty unless the leaf is in a list or map. A row starts at each zero. */
  repetitions: Uint8Array;
  values: Values;
  /** Set when `values` is the dictionary: the place in it of each value in turn. */
  indices: Uint32Array | undefined;
}

export interface PageContext {
  leaf: Leaf;
  unpacker: Unpacker;
  dictionary: Values;
}

interface PageParts {
  count: number;
  encoding: Encoding;
  repetitions: Buffer;
  definitions: Buffer;
  values: Buffer;
}

const NO_LEVELS = new Uint8Array(0);
export const NO_PAGE: Page = { definitions: NO_LEVELS, repetitions: NO_LEVELS, values: NO_VALUES, indices: undefined };

export function checkPageSize(header: PageHeader): void {
  const { num_values: count = 0 } =
    header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header ?? {};
  const sizes = [header.compressed_page_size, header.uncompressed_page_size];
  if (!sizes.every(isCount) || !isCount(count)) throw new Error('a page header is damaged');
  if (Math.max(...sizes) > MAX_PAGE_BYTES || count > MAX_PAGE_VALUES) {
    throw new Error(`a page is past the limit of ${MAX_PAGE_BYTES / MIB} MiB or ${MAX_PAGE_VALUES} values`);
  }
}

export function decodeDictionary(header: PageHeader, body: Buffer, { leaf, unpacker }: PageContext): Values {
  // Copied, since it outlives the buffers that the next page reuses.
  const bytes = Buffer.from(unpacker.unpack(body, header.uncompressed_page_size));
  return decodeValues(bytes, 'PLAIN', header.dictionary_page_header?.num_values ?? 0, leaf.element);
}

export function decodePage(header: PageHeader, body: Buffer, context: PageContext): Page {
  const { leaf, dictionary } = context;
  const parts = header.type === 'DATA_PAGE' ? splitV1(header, body, context) : splitV2(header, body, context);
  const repetitions = leaf.maxRepetition ? decodeLevels(parts.repetitions, leaf.maxRepetition, parts.count) : NO_LEVELS;
  const definitions = decodeLevels(parts.definitions, leaf.maxDefinition, parts.count);
  const count = countOf(definitions, leaf.maxDefinition);
  if (count === 0 || (parts.encoding !== 'PLAIN_DICTIONARY' && parts.encoding !== 'RLE_DICTIONARY')) {
    const values = decodeValues(parts.values, parts.encoding, count, leaf.element);
    return { definitions, repetitions, values, indices: undefined };
  }
  return { definitions, repetitions, values: dictionary, indices: decodeIndices(parts.values, count, dictionary) };
}

function splitV1(header: PageHeader, body: Buffer, { leaf, unpacker }: PageContext): PageParts {
  const page = header.data_page_header;
  if (!page) throw new Error('a data page has no header');
  let rest = unpacker.unpack(body, header.uncompressed_page_size);

  function takeLevels(maximum: number, encoding: Encoding): Buffer {
    if (maximum === 0) return rest.subarray(0, 0);
    if (encoding !== 'RLE') throw new Error(`the encoding ${encoding} is not supported for levels`);
    const levels = rest.subarray(4, 4 + rest.readUInt32LE(0));
    rest = rest.subarray(4 + levels.length);
    return levels;
  }

  const repetitions = takeLevels(leaf.maxRepetition, page.repetition_level_encoding);
  const definitions = takeLevels(leaf.maxDefinition, page.definition_level_encoding);
  return { count: page.num_values, encoding: page.encoding, repetitions, definitions, values: rest };
}

function splitV2(header: PageHeader, body: Buffer, { unpacker }: PageContext): PageParts {
  const page = header.data_page_header_v2;
  if (!page) throw new Error('a data page has no header');
  const repetitionsEnd = page.repetition_levels_byte_length;
  const levelsEnd = repetitionsEnd + page.definition_levels_byte_length;
  if (!isCount(repetitionsEnd) || !isCount(levelsEnd)) throw new Error('a page header is damaged');
  const packed = body.subarray(levelsEnd);
  return {
    count: page.num_values,
    encoding: page.encoding,
    repetitions: body.subarray(0, repetitionsEnd),
    definitions: body.subarray(repetitionsEnd, levelsEnd),
    values: page.is_compressed ? unpacker.unpack(packed, header.uncompressed_page_size - levelsEnd) : packed,
  };
}

function decodeLevels(bytes: Buffer, maximum: number, count: number): Uint8Array {
  const levels = new Uint8Array(count);
  decodeRle(bytes, bitWidthOf(maximum), levels);
  return levels;
}

function decodeIndices(bytes: Buffer, count: number, dictionary: Values): Uint32Array {
  const indices = new Uint32Array(count);
  decodeRle(bytes.subarray(1), bytes.readUInt8(0), indices);
  for (let at = 0; at < count; at++) {
    if ((indices[at] as number) >= dictionary.count) throw new Error('a value lies outside its dictionary');
  }
  return indices;
}

function countOf(levels: Uint8Array, level: number): number {
  let count = 0;
  for (let at = 0; at < levels.length; at++) {
    if (levels[at] === level) count++;
  }
  return count;
}
