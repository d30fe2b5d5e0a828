import { createReadStream } from 'node:fs';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { LARGEST_DOCUMENT } from '../../events/event-file.ts';
import { encodingOf } from '../../events/json.ts';

/** The lines of a file, or of stdin for `-`, in UTF-8 or UTF-16 and with any line ending. */
export async function* linesOf(file: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let rest = '';
  let endedInReturn = false;
  const decode = (chunk?: Buffer): string => {
    decoder ??= new TextDecoder(encodingOf(chunk ?? Buffer.of()), { fatal: true });
    try {
      return decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw new InvalidInput(`The bytes are not valid ${decoder.encoding.toUpperCase()} text. Save the file as UTF-8`);
    }
  };
  for await (const chunk of file === '-' ? process.stdin : createReadStream(file)) {
    const text: string = decode(chunk as Buffer);
    const [first = '', ...others] = (endedInReturn ? text.replace(/^\n/, '') : text).split(/\r\n?|\n/);
    endedInReturn = text.endsWith('\r');
    const lines = [rest + first, ...others];
    rest = lines.pop() ?? '';
    if (rest.length > LARGEST_DOCUMENT) throw new TooLarge(`A line is longer than ${LARGEST_DOCUMENT} bytes`);
    yield* lines;
  }
  yield rest + decode();
}
