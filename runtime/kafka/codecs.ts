import { promisify } from 'node:util';
import { constants, gzip, gzipSync, unzip, unzipSync } from 'node:zlib';
import { decompress as decompressZstd } from 'fzstd';
import lz4 from 'lz4js';
import snappy from 'snappyjs';

const JAVA_SNAPPY_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const JAVA_SNAPPY_HEADER_BYTES = 16;

const GZIP_OPTIONS = { level: constants.Z_BEST_SPEED };
/** Up to this size gzip runs synchronously: it takes a few milliseconds, no more than a trip to the thread pool. */
const GZIP_AT_ONCE_BYTES = 512 * 1024;

/** Gzip unpacks to a thousand times its size at most. */
const UNZIP_AT_ONCE_BYTES = 16 * 1024;

export async function readGzip(bytes: Buffer): Promise<Buffer> {
  return bytes.length <= UNZIP_AT_ONCE_BYTES ? unzipSync(bytes) : promisify(unzip)(bytes);
}

export async function writeGzip({ buffer }: { buffer: Buffer }): Promise<Buffer> {
  return buffer.length <= GZIP_AT_ONCE_BYTES ? gzipSync(buffer, GZIP_OPTIONS) : promisify(gzip)(buffer, GZIP_OPTIONS);
}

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
