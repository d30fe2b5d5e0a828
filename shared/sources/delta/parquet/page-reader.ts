import type { CompressionCodec, PageHeader } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { messageOf } from '../../../util/errors.ts';
import { yieldIfDue } from '../../../util/event-loop.ts';
import { readerOf } from '../format/bytes.ts';
import { MIB } from '../format/limits.ts';
import type { ByteWindow } from './byte-window.ts';
import { damaged, decoding } from './damage.ts';
import type { Leaf } from './leaves.ts';
import { checkPageSize, decodeDictionary, decodePage, type Page, type PageContext } from './page.ts';
import { Unpacker } from './unpacker.ts';
import { NO_VALUES } from './values.ts';

export interface Chunk {
  location: string;
  leaf: Leaf;
  codec: CompressionCodec;
  entries: number;
  window: ByteWindow;
}

// A header does not state its own length, and may hold a whole minimum and maximum value.
const USUAL_HEADER_BYTES = 16 * 1024;
const MAX_HEADER_BYTES = 16 * MIB;

/** The data pages of one column chunk. Each is valid until the next is asked for. */
export async function* readPages({ location, leaf, codec, entries, window }: Chunk): AsyncGenerator<Page, void> {
  const context: PageContext = { leaf, unpacker: new Unpacker(codec), dictionary: NO_VALUES };
  for (let seen = 0; seen < entries; ) {
    await yieldIfDue();
    const header = await readHeader(location, window);
    decoding(location, () => checkPageSize(header));
    const body = await window.peek(header.compressed_page_size);
    if (body.length < header.compressed_page_size) throw damaged(location, 'a page runs past the end of its column');
    window.skip(body.length);
    if (header.type === 'DICTIONARY_PAGE') {
      context.dictionary = decoding(location, () => decodeDictionary(header, body, context));
    } else if (header.type !== 'INDEX_PAGE') {
      const page = decoding(location, () => decodePage(header, body, context));
      seen += page.definitions.length;
      if (seen > entries) throw damaged(location, 'a column holds more values than the footer says');
      if (page.definitions.length > 0) yield page;
    }
  }
}

async function readHeader(location: string, window: ByteWindow): Promise<PageHeader> {
  for (let length = USUAL_HEADER_BYTES; ; length *= 32) {
    const reader = readerOf(await window.peek(length));
    try {
      const header = parquetHeader(reader);
      window.skip(reader.offset);
      return header;
    } catch (error) {
      if (length >= Math.min(window.remaining, MAX_HEADER_BYTES)) throw damaged(location, messageOf(error));
    }
  }
}
