import { decompress as decompressZstd } from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';

const JAVA_SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const JAVA_SNAPPY_HEADER_BYTES = 16;

/** Java frames its blocks: a header, then each block led by its length. librdkafka sends one bare block. */
export function readSnappy(bytes: Buffer): Buffer {
  if (!JAVA_SNAPPY_MAGIC.equals(bytes.subarray(0, JAVA_SNAPPY_MAGIC.length))) return snappy.uncompress(bytes);
  const blocks: Buffer[] = [];
  for (let start = JAVA_SNAPPY_HEADER_BYTES; start < bytes.length; ) {
    const end = start + 4 + bytes.readUInt32BE(start);
    blocks.push(snappy.uncompress(bytes.subarray(start + 4, end)));
    start = end;
  }
  return Buffer.concat(blocks);
}

export function readLz4(bytes: Buffer): Buffer {
  return Buffer.from(lz4.decompress(bytes));
}

export function readZstd(bytes: Buffer): Buffer {
  return Buffer.from(decompressZstd(bytes));
}
