import { isJsonObject } from '../../../../events/json.ts';
import { yieldIfDue } from '../../../util/event-loop.ts';
import { type JsonObject, parseOrUndefined } from './json.ts';
import { InvalidLog, MAX_LINE_BYTES, MIB } from './limits.ts';

export type Pieces = AsyncIterable<Buffer> | Iterable<Buffer>;

export interface LineVisitor {
  /** Returns true to stop reading. An `InvalidLog` from here gains the file's name and the line's number. */
  visit(action: JsonObject): boolean | undefined;
  /** Passes over lines that are plainly an `add` or `remove`, unparsed. */
  skipFiles?: boolean;
}

const NEWLINE = 0x0a;

/** Streams the actions of a commit or JSON checkpoint, holding one line at a time. */
export async function readActions(location: string, pieces: Pieces, visitor: LineVisitor): Promise<void> {
  let lineNumber = 1;
  let partial: Buffer[] = [];
  let partialBytes = 0;

  function refuse(cause: string): InvalidLog {
    return new InvalidLog(`${location}, line ${lineNumber}: ${cause}`);
  }

  function hold(bytes: Buffer): void {
    partial.push(bytes);
    partialBytes += bytes.length;
    if (partialBytes > MAX_LINE_BYTES) throw refuse(`the line is longer than the limit of ${MAX_LINE_BYTES / MIB} MiB`);
  }

  function finishLine(piece: Buffer, start: number, end: number): string {
    if (partialBytes === 0) return piece.toString('utf8', start, end);
    hold(piece.subarray(start, end));
    const line = Buffer.concat(partial).toString();
    partial = [];
    partialBytes = 0;
    return line;
  }

  function visitLine(line: string): boolean | undefined {
    // Trimming also takes off a carriage return and a byte order mark.
    const text = line.trim();
    if (text === '' || (visitor.skipFiles && (text.startsWith('{"add":{') || text.startsWith('{"remove":{')))) return;
    const action = parseOrUndefined(text);
    // The parser's own message is left out, since it quotes the line, and statistics hold data.
    if (!isJsonObject(action)) throw refuse('not a JSON object; the file is damaged or cut short');
    try {
      return visitor.visit(action);
    } catch (error) {
      throw error instanceof InvalidLog ? refuse(error.message) : error;
    }
  }

  for await (const piece of pieces) {
    let start = 0;
    for (let end = piece.indexOf(NEWLINE); end >= 0; end = piece.indexOf(NEWLINE, start)) {
      if (visitLine(finishLine(piece, start, end))) return;
      lineNumber++;
      start = end + 1;
    }
    if (start < piece.length) hold(piece.subarray(start));
    await yieldIfDue();
  }
  visitLine(Buffer.concat(partial).toString());
}
