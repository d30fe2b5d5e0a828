import type { Encoding, ParquetType, SchemaElement } from 'hyparquet';
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import { byteStreamSplit } from 'hyparquet/src/encoding.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import { type ByteReader, readerOf, viewOf } from '../format/bytes.ts';
import { MAX_PAGE_BYTES } from '../format/limits.ts';
import { decodeRle } from './rle.ts';

export type Scalar = number | bigint | boolean;

/** The values of one page. Byte strings are offsets into `bytes`, so a million paths allocate no objects. */
export interface Values {
  count: number;
  /** Empty for byte strings. */
  scalars: ArrayLike<Scalar>;
  bytes: Buffer;
  view: DataView;
  starts: Uint32Array;
  ends: Uint32Array;
}

const NO_BYTES = Buffer.alloc(0);
const NO_OFFSETS = new Uint32Array(0);
export const NO_VALUES: Values = scalarValues([]);

export function holdsBytes(type: ParquetType | undefined): boolean {
  return type === 'BYTE_ARRAY' || type === 'FIXED_LEN_BYTE_ARRAY';
}

export function decodeValues(bytes: Buffer, encoding: Encoding, count: number, element: SchemaElement): Values {
  if (count === 0) return NO_VALUES;
  const { type, type_length: width = 0 } = element;
  if (type === undefined) throw new Error(`the column ${element.name} has no type`);
  if (holdsBytes(type)) return decodeByteStrings(bytes, encoding, count, type === 'BYTE_ARRAY' ? undefined : width);
  if (encoding === 'DELTA_BINARY_PACKED') {
    const integers = type === 'INT32' ? new Int32Array(count) : new BigInt64Array(count);
    return scalarValues(decodeDeltas(readerOf(bytes), integers));
  }
  if (encoding === 'RLE' && type === 'BOOLEAN') {
    const bits = new Uint8Array(count);
    decodeRle(bytes.subarray(4), 1, bits);
    return scalarValues(bits);
  }
  expectBytes(bytes, count * (type === 'BOOLEAN' ? 1 / 8 : type === 'INT32' || type === 'FLOAT' ? 4 : 8));
  if (encoding === 'PLAIN') return scalarValues(readPlain(readerOf(bytes), type, count, undefined) as Scalar[]);
  if (encoding === 'BYTE_STREAM_SPLIT') {
    return scalarValues(byteStreamSplit(readerOf(bytes), count, type, undefined) as Scalar[]);
  }
  throw new Error(`the encoding ${encoding} is not supported for ${type}`);
}

function decodeByteStrings(bytes: Buffer, encoding: Encoding, count: number, width: number | undefined): Values {
  if (encoding === 'DELTA_BYTE_ARRAY') return prefixedStrings(bytes, count);
  if (encoding === 'DELTA_LENGTH_BYTE_ARRAY') return stringsAfterLengths(bytes, count);
  if (encoding === 'PLAIN' && width === undefined) return plainStrings(bytes, count);
  if (width === undefined || width < 1 || (encoding !== 'PLAIN' && encoding !== 'BYTE_STREAM_SPLIT')) {
    throw new Error(`the encoding ${encoding} is not supported for byte strings`);
  }
  expectBytes(bytes, count * width);
  const lengths = new Int32Array(count).fill(width);
  if (encoding === 'PLAIN') return adjoiningStrings(bytes, lengths);
  const strings = byteStreamSplit(readerOf(bytes), count, 'FIXED_LEN_BYTE_ARRAY', width) as Uint8Array[];
  return adjoiningStrings(Buffer.concat(strings), lengths);
}

function plainStrings(bytes: Buffer, count: number): Values {
  expectBytes(bytes, count * 4);
  const values = emptyStrings(bytes, count);
  const { view } = values;
  let at = 0;
  for (let index = 0; index < count; index++) {
    values.starts[index] = at + 4;
    at += 4 + view.getUint32(at, true);
    values.ends[index] = at;
  }
  expectBytes(bytes, at);
  return values;
}

function stringsAfterLengths(bytes: Buffer, count: number): Values {
  const reader = readerOf(bytes);
  const lengths = decodeDeltas(reader, new Int32Array(count));
  return adjoiningStrings(bytes.subarray(reader.offset), lengths);
}

/** Each string is a prefix of the one before, and a suffix of its own. */
function prefixedStrings(bytes: Buffer, count: number): Values {
  const reader = readerOf(bytes);
  const prefixes = decodeDeltas(reader, new Int32Array(count));
  const suffixes = stringsAfterLengths(bytes.subarray(reader.offset), count);
  const lengths = prefixes.map((prefix, index) => prefix + (suffixes.ends[index] ?? 0) - (suffixes.starts[index] ?? 0));
  if (prefixes.some((prefix, index) => prefix < 0 || prefix > (lengths[index - 1] ?? 0))) {
    throw new Error('a string shares more than the one before it holds');
  }
  const total = lengths.reduce((sum, length) => sum + length, 0);
  if (total > MAX_PAGE_BYTES) throw new Error(`a page unpacks to ${total} bytes`);
  const values = adjoiningStrings(Buffer.allocUnsafe(total), lengths);
  prefixes.forEach((prefix, index) => {
    const start = values.starts[index] ?? 0;
    const previous = values.starts[index - 1] ?? 0;
    values.bytes.copyWithin(start, previous, previous + prefix);
    suffixes.bytes.copy(values.bytes, start + prefix, suffixes.starts[index], suffixes.ends[index]);
  });
  return values;
}

function adjoiningStrings(bytes: Buffer, lengths: Int32Array): Values {
  const values = emptyStrings(bytes, lengths.length);
  let at = 0;
  lengths.forEach((length, index) => {
    values.starts[index] = at;
    at += length >>> 0;
    values.ends[index] = at;
  });
  expectBytes(bytes, at);
  return values;
}

function decodeDeltas<T extends Int32Array | BigInt64Array>(reader: ByteReader, output: T): T {
  // hyparquet loops for ever on a block size that is negative or does not divide.
  const header = { ...reader };
  const blockSize = readVarInt(header);
  const miniblocks = readVarInt(header);
  if (blockSize < 1 || blockSize > 2 ** 20 || miniblocks < 1 || (blockSize / miniblocks) % 8 !== 0) {
    throw new Error('a block of deltas has an impossible size');
  }
  deltaBinaryUnpack(reader, output.length, output);
  return output;
}

function expectBytes(bytes: Buffer, length: number): void {
  if (length > bytes.length) throw new Error('a page is shorter than its values');
}

function scalarValues(scalars: ArrayLike<Scalar>): Values {
  return {
    count: scalars.length,
    scalars,
    bytes: NO_BYTES,
    view: viewOf(NO_BYTES),
    starts: NO_OFFSETS,
    ends: NO_OFFSETS,
  };
}

function emptyStrings(bytes: Buffer, count: number): Values {
  return {
    count,
    scalars: [],
    bytes,
    view: viewOf(bytes),
    starts: new Uint32Array(count),
    ends: new Uint32Array(count),
  };
}
