import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { decompress as decompressZstd } from 'fzstd';
import type { CompressionCodec } from 'hyparquet';
import { readVarInt } from 'hyparquet/src/thrift.js';
import { compressors } from 'hyparquet-compressors';
import { viewOf } from '../bytes.ts';

/** Unpacks one page. The result may share memory with the input. */
export function decompress(codec: CompressionCodec, packed: Buffer, length: number): Buffer {
  // A page without values may have no bytes at all, which is no valid stream in any codec.
  if (length === 0) return Buffer.alloc(0);
  const bytes = unpack(codec, packed, length);
  if (bytes.length !== length) throw new Error(`a page unpacks to ${bytes.length} bytes instead of ${length}`);
  return Buffer.from(bytes.buffer, bytes.byteOffset, length);
}

export function readerOf(bytes: Uint8Array): { view: DataView; offset: number } {
  return { view: viewOf(bytes), offset: 0 };
}

function unpack(codec: CompressionCodec, packed: Buffer, length: number): Uint8Array {
  if (codec === 'UNCOMPRESSED') return packed;
  if (codec === 'GZIP') return gunzipSync(packed, { maxOutputLength: length });
  if (codec === 'BROTLI') return brotliDecompressSync(packed, { maxOutputLength: length });
  if (codec === 'ZSTD') return decompressZstd(packed, new Uint8Array(length));
  // The decoder is one WebAssembly instance for the whole process, and it trusts the stream's own length.
  if (codec === 'SNAPPY' && readVarInt(readerOf(packed)) !== length) throw new Error('a page has the wrong length');
  const decoder = compressors[codec];
  if (!decoder) throw new Error(`the codec ${codec} is not supported`);
  return decoder(packed, length);
}
