import { readVarInt } from 'hyparquet/src/thrift.js';
import { readerOf } from '../format/bytes.ts';

/**
 * Fills `output` from Parquet's hybrid of run lengths and bit packing.
 * hyparquet's decoder believes any run length, so one flipped bit there can exhaust the heap.
 */
export function decodeRle(bytes: Uint8Array, bitWidth: number, output: Uint8Array | Uint32Array): void {
  if (bitWidth === 0) return;
  if (bitWidth > 32) throw new Error(`a bit width of ${bitWidth} is impossible`);
  const reader = readerOf(bytes);
  for (let filled = 0; filled < output.length; ) {
    const header = readVarInt(reader) >>> 0;
    const isPacked = (header & 1) === 1;
    const count = Math.min((header >>> 1) * (isPacked ? 8 : 1), output.length - filled);
    const byteLength = Math.ceil((bitWidth * (isPacked ? count : 1)) / 8);
    if (reader.offset + byteLength > bytes.length) throw new Error('a page ends within a run of values');
    if (isPacked) {
      for (let index = 0; index < count; index++) {
        output[filled + index] = readBits(bytes, reader.offset * 8 + index * bitWidth, bitWidth);
      }
    } else {
      output.fill(readBits(bytes, reader.offset * 8, bitWidth), filled, filled + count);
    }
    reader.offset += byteLength;
    filled += count;
  }
}

export function bitWidthOf(maximum: number): number {
  return 32 - Math.clz32(maximum);
}

function readBits(bytes: Uint8Array, firstBit: number, width: number): number {
  let at = firstBit >>> 3;
  let value = (bytes[at] as number) >>> (firstBit & 7);
  for (let have = 8 - (firstBit & 7); have < width; have += 8) value |= (bytes[++at] as number) << have;
  return (value & (-1 >>> (32 - width))) >>> 0;
}
