// Finds credentials by the forms that engines write them in. Every pattern takes time in proportion to the text.
import { isJsonObject } from './json.ts';

const HIDDEN = '***';

const PASSWORD = 'passw(?:or)?d|passphrase|pwd|secret|(?:access|account|api|private|secret)[._-]?key';
/** These are also ordinary words, so they count only in a URL, as a key, or when given a quoted value. */
const TOKEN = 'token|credentials?|authorization|jaas.config|data_base64';
const NAME = `(?:${PASSWORD}|${TOKEN})`;
/** Hadoop's Azure keys end in the account's host. */
const NAME_END = String.raw`(?:\.[\w.-]{1,100})?`;
/** In single or double quotes, which may themselves be escaped, as JSON escapes the text that it holds. */
const QUOTED = String.raw`'(?:[^'\\]|\\.|''){0,8192}'?|"(?:[^"\\]|\\.){0,8192}"?|\\"(?:[^"\\]|\\[^"]){0,8192}(?:\\")?`;
const QUOTE = String.raw`\\?['"]`;
const GAP = String.raw`\s{0,20}`;

const SECRET_KEY = new RegExp(`${NAME}${NAME_END}$`, 'i');
const MAY_HOLD_SECRET = new RegExp(`@|${NAME}|sig(?:nature)?=|identified`, 'i');

/** What stands before a quoted secret. A list of quoted column names must not fit. */
const BEFORE_QUOTED = [
  // {"name": "DB_PASSWORD", "value": "x"}
  `${NAME}${NAME_END}${QUOTE}${GAP},${GAP}${QUOTE}value${QUOTE}${GAP}:`,
  // "password": "x", and token = 'x'
  `${NAME}${NAME_END}(?:${QUOTE})?${GAP}(?::|=>?)`,
  // OPTIONS (password 'x')
  String.raw`(?:${PASSWORD}|credentials|identified by)${NAME_END}(?:${QUOTE})?\s`,
  // .option("password", "x")
  String.raw`\.(?:option|config|set|put)\w{0,10}\(${QUOTE}[\w.-]{0,100}${NAME}${NAME_END}${QUOTE},`,
].join('|');

/** The first group stays, and the rest is the secret. */
const VALUES = [
  String.raw`((?:${BEFORE_QUOTED})${GAP})(?!"\w{1,256}"\.)(?:${QUOTED})`,
  String.raw`((?:${PASSWORD})${NAME_END}(?:=| -> )|[?;&][\w-]{0,40}(?:${TOKEN}|sig(?:nature)?)=)(?:\{[^}]{0,1024}\}|[^\s;&'"\\]+)`,
].map((source) => new RegExp(source, 'gi'));

/** `://user:password@`, where a password may hold a slash or an @, and Oracle's `thin:user/password@`. */
const LOGIN =
  /(:\/\/)[^\s/@:'"[]{0,256}:(?!\d{1,5}[/?;,])[^\s'"]{0,256}@|(jdbc:oracle:\w{1,10}:)[^\s:@/]{1,256}\/\S{0,256}?(?=@)/gi;

/** Text without the credentials in its URLs, options and SQL. Doing it twice changes nothing. */
export function withoutSecrets(text: string): string {
  if (!MAY_HOLD_SECRET.test(text)) return text;
  return VALUES.reduce((rest, pattern) => rest.replace(pattern, hide), text.replace(LOGIN, '$1$2'));
}

function hide(match: string, kept: string): string {
  const quote = /^\\?['"]/.exec(match.slice(kept.length))?.[0] ?? '';
  return kept + quote + HIDDEN + quote;
}

/** For a name and value that are given apart. */
export function valueOfSetting(name: string, value: string): string {
  return SECRET_KEY.test(name) ? HIDDEN : withoutSecrets(value);
}

/** The same for JSON of any shape. */
export function jsonWithoutSecrets(value: unknown, name = ''): unknown {
  if (typeof value === 'string') return valueOfSetting(name, value);
  if (Array.isArray(value)) return value.map((item) => jsonWithoutSecrets(item, name));
  if (!isJsonObject(value)) return value;
  const label = [value.name, value.key].find((one) => typeof one === 'string');
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      withoutSecrets(key),
      jsonWithoutSecrets(member, key === 'value' ? (label ?? name) : key),
    ]),
  );
}
