import { createReadStream } from 'node:fs';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { LARGEST_DOCUMENT } from '../../events/event-file.ts';
import { NOT_TEXT } from '../../events/json.ts';

/**
 * The lines of a file, or of stdin for `-`, with any line ending. `node:readline` sets no limit to a line's length.
 */
export async function* linesOf(file: string): AsyncGenerator<string> {
  let rest = '';
  let endedInReturn = false;
  for await (const text of decodeStream(file === '-' ? process.stdin : createReadStream(file))) {
    const [first = '', ...others] = (endedInReturn ? text.replace(/^\n/, '') : text).split(/\r\n?|\n/);
    endedInReturn = text.endsWith('\r');
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? '';
    if (rest.length > LARGEST_DOCUMENT) throw new TooLarge(`A line is longer than ${LARGEST_DOCUMENT} bytes`);
    yield* lines;
  }
  yield rest;
}

/** A streaming `decodeText`. The library's "decode" takes no stream, so its two steps are done here. */
async function* decodeStream(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const notText = (): InvalidInput => new InvalidInput(`${NOT_TEXT}. Save the file as UTF-8`);
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  try {
    for await (const chunk of chunks) {
      const isFirst = !decoder;
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8', { fatal: true });
      const text = decoder.decode(chunk, { stream: true });
      // A leading NUL means UTF-16 without a byte order mark. Later NULs, as a crash leaves, spoil only their line.
      if (isFirst && text.slice(0, 2).includes('\0')) throw notText();
      yield text;
    }
    decoder?.decode();
  } catch (error) {
    throw (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? notText() : error;
  }
}
