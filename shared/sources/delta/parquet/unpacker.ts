import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { decompress as decompressZstd } from 'fzstd';
import type { CompressionCodec } from 'hyparquet';
import { readVarInt } from 'hyparquet/src/thrift.js';
import { compressors } from 'hyparquet-compressors';
import { readerOf } from '../format/bytes.ts';

// A buffer that is transferred to a closed port is freed at once.
const { port1: closedPort } = new MessageChannel();
closedPort.close();

/** Unpacks the pages of one column. Each result is valid until the next call, and may share memory with the input. */
export class Unpacker {
  readonly #codec: CompressionCodec;
  #lastSnappyPage: Uint8Array | undefined;

  constructor(codec: CompressionCodec) {
    this.#codec = codec;
  }

  unpack(packed: Buffer, length: number): Buffer {
    // A page without values may have no bytes at all, which is no valid stream in any codec.
    if (length === 0) return Buffer.alloc(0);
    const bytes = this.#decode(packed, length);
    if (bytes.length !== length) throw new Error(`a page unpacks to ${bytes.length} bytes instead of ${length}`);
    return Buffer.from(bytes.buffer, bytes.byteOffset, length);
  }

  #decode(packed: Buffer, length: number): Uint8Array {
    const codec = this.#codec;
    if (codec === 'UNCOMPRESSED') return packed;
    if (codec === 'GZIP') return gunzipSync(packed, { maxOutputLength: length });
    if (codec === 'BROTLI') return brotliDecompressSync(packed, { maxOutputLength: length });
    if (codec === 'ZSTD') return decompressZstd(packed, new Uint8Array(length));
    const decoder = compressors[codec];
    if (!decoder) throw new Error(`the codec ${codec} is not supported`);
    if (codec !== 'SNAPPY') return decoder(packed, length);

    // This decoder is one WebAssembly instance for the whole process, and it trusts the stream's own length.
    if (readVarInt(readerOf(packed)) !== length) throw new Error('a page has the wrong length');
    // It returns a new buffer for each page. Left to the collector, those cause a full collection every 20 MB.
    if (this.#lastSnappyPage) closedPort.postMessage(null, [this.#lastSnappyPage.buffer as ArrayBuffer]);
    this.#lastSnappyPage = decoder(packed, length);
    return this.#lastSnappyPage;
  }
}
