// `JSON.parse` on one member at a time is several times as fast as a streaming parser, where all members are small.

import { TooLarge } from '../../events/errors.ts';
import { MAX_JSON_DEPTH } from '../../events/json.ts';

/** In characters. Nothing else runs while one is parsed. */
const LARGEST_MEMBER = 32 * 1024 * 1024;
const [QUOTE, BACKSLASH, COMMA, LEFT_BRACE, RIGHT_BRACE, LEFT_BRACKET, RIGHT_BRACKET] = Buffer.from('"\\,{}[]');

/** The file itself, its top-level object or list, or a section in that. */
interface Level {
  brackets: '[]' | '{}';
  members: [string | number, unknown][];
  /** Of the member that is being read, with `null` in place of the `inner` level. */
  text: string;
  inner?: unknown;
  key?: string;
}

/** Cuts JSON text into the members of its sections. Faults of syntax are thrown as `SyntaxError`. */
export class MemberParser {
  private readonly levels: Level[] = [{ brackets: '[]', members: [], text: '' }];
  private depth = 0;
  private isInString = false;
  private isEscaped = false;

  constructor(
    private readonly what: string,
    private readonly trim: (member: unknown, section: string, key: string | number) => unknown,
  ) {}

  write(text: string): void {
    let start = 0;
    const cut = (at: number): void => {
      this.level.text += text.slice(start, at);
      start = at + 1;
      if (this.level.text.length > LARGEST_MEMBER)
        throw new TooLarge(`${this.what} has an entry of more than ${LARGEST_MEMBER} characters`);
    };
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (this.isInString) {
        this.isInString = this.isEscaped || code !== QUOTE;
        this.isEscaped = !this.isEscaped && code === BACKSLASH;
      } else if (code === QUOTE) {
        this.isInString = true;
      } else if (code === LEFT_BRACE || code === LEFT_BRACKET) {
        if (++this.depth > MAX_JSON_DEPTH)
          throw new TooLarge(`${this.what} is nested more than ${MAX_JSON_DEPTH} levels deep`);
        if (this.depth > 2) continue;
        cut(at);
        this.open(code === LEFT_BRACE ? '{}' : '[]');
      } else if (code === RIGHT_BRACE || code === RIGHT_BRACKET) {
        if (this.depth-- > 2) continue;
        cut(at);
        this.close(text.charAt(at));
      } else if (code === COMMA && this.depth > 0 && this.depth <= 2) {
        cut(at);
        this.endMember();
      }
    }
    cut(text.length);
  }

  end(): unknown {
    if (this.depth > 0) throw new SyntaxError('It is not closed');
    return this.member()[1];
  }

  private get level(): Level {
    return this.levels.at(-1) as Level;
  }

  private open(brackets: Level['brackets']): void {
    this.level.text += 'null';
    this.levels.push({ brackets, members: [], text: '', key: String(this.member()[0]) });
  }

  private close(bracket: string): void {
    const { brackets, members, text } = this.level;
    if (this.depth < 0 || bracket !== brackets[1]) throw new SyntaxError('A bracket does not match');
    if (members.length > 0 || /[^ \t\r\n]/.test(text)) this.endMember();
    this.levels.pop();
    this.level.inner = brackets === '[]' ? members.map(([, value]) => value) : Object.fromEntries(members);
  }

  private endMember(): void {
    const { level } = this;
    const [key, value] = this.member();
    level.members.push([key, this.levels.length > 2 ? this.trim(value, level.key ?? '', key) : value]);
    level.text = '';
    level.inner = undefined;
  }

  private member(): [string | number, unknown] {
    const { brackets, members, text, inner } = this.level;
    const [member, another] = Object.entries(JSON.parse(brackets[0] + text + brackets[1]) as object);
    if (!member || another) throw new SyntaxError('One value is expected');
    return [brackets === '[]' ? members.length : member[0], inner ?? member[1]];
  }
}
