import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { InvalidInput, TooLarge } from '../../events/errors.ts';
import { decodeText } from '../../events/json.ts';

/** Before and after gunzip. Kafka topics that we create take a record of this size. */
export const LARGEST_BODY = 16 * 1024 * 1024;

const tooLarge = (): TooLarge => new TooLarge(`The request body is larger than ${LARGEST_BODY} bytes`);

/** The text of a request, plain or gzipped, whole or chunked. */
export async function readBody(request: Request): Promise<string> {
  if (Number(request.headers.get('content-length')) > LARGEST_BODY) throw tooLarge();
  const chunks: Uint8Array[] = [];
  let size = 0;
  // Leaving the loop must not cancel the stream: that would close the connection before our answer.
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    size += chunk.length;
    if (size > LARGEST_BODY) throw tooLarge();
    chunks.push(chunk);
  }
  return decodeText(await decoded(Buffer.concat(chunks), request.headers.get('content-encoding')?.toLowerCase()));
}

async function decoded(bytes: Buffer, encoding = 'identity'): Promise<Buffer> {
  if (encoding === 'identity') return bytes;
  if (encoding !== 'gzip' && encoding !== 'x-gzip') throw new InvalidInput('The only Content-Encoding taken is gzip');
  return promisify(gunzip)(bytes, { maxOutputLength: LARGEST_BODY }).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ERR_BUFFER_TOO_LARGE' ? tooLarge() : new InvalidInput('The request body is not valid gzip');
  });
}
