// Finds credentials by the forms that engines write them in. Every pattern runs in linear time.
import { isJsonObject } from './json.ts';

const HIDDEN = '***';

const PASSWORD = 'passw(?:or)?d|passphrase|pwd|secret|(?:access|account|api|private|secret)[._-]?key';
/** These are also ordinary words, so they count only in a URL, as a key, or when given a quoted value. */
const TOKEN = 'token|credentials?|authorization|jaas.config|data_base64';
const NAME = `(?:${PASSWORD}|${TOKEN})`;
/** An optional suffix of a setting's name: Hadoop's Azure keys end in the account's host. */
const NAME_END = String.raw`(?:\.[\w.-]{1,100})?`;
/** A value in single or double quotes. The double quotes may be escaped, as they are inside a JSON string. */
const QUOTED = String.raw`'(?:[^'\\]|\\.|''){0,8192}'?|"(?:[^"\\]|\\.){0,8192}"?|\\"(?:[^"\\]|\\[^"]){0,8192}(?:\\")?`;
const QUOTE = String.raw`\\?['"]`;
const GAP = String.raw`\s{0,20}`;

const SECRET_KEY = new RegExp(`${NAME}${NAME_END}$`, 'i');
const MAY_HOLD_SECRET = new RegExp(`@|${NAME}|sig(?:nature)?=|identified`, 'i');

/** What precedes a quoted secret. A list of quoted column names must not match. */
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

// Each pattern starts at a quote, an = or an @, and looks behind it. A search from each name would read the same
// text a hundred times over.
const QUOTED_VALUE = new RegExp(
  String.raw`(?=(${QUOTE}))(?<=(?:${BEFORE_QUOTED})${GAP})(?!"\w{1,256}"\.)(?:${QUOTED})`,
  'gi',
);
const BARE_VALUE = new RegExp(
  String.raw`(=| -> )(?<=(?:${PASSWORD})${NAME_END}(?:=| -> )|[?;&][\w-]{0,40}(?:${TOKEN}|sig(?:nature)?)=)(?:\{[^}]{0,1024}\}|[^\s;&'"\\]+)`,
  'gi',
);

const USER = String.raw`://[^\s/@:'"[]{0,256}:(?!\d{1,5}[/?;,])`;
/** `://user:password@`, where a password may hold a slash or an @. */
const LOGIN = new RegExp(String.raw`${USER}[^\s'"]{0,256}@`, 'y');
const LOGIN_TO_FIRST_AT = new RegExp(String.raw`@(?<=(${USER}[^\s'"@]{0,256})@)`, 'g');
/** `thin:user/password@`. */
const ORACLE_LOGIN = /(jdbc:oracle:\w{1,10}:)[^\s:@/]{1,256}\/\S{0,256}?(?=@)/gi;

/** Removes credentials from the URLs, options and SQL in a text. Idempotent. */
export function withoutSecrets(text: string): string {
  if (!MAY_HOLD_SECRET.test(text)) return text;
  return (text.includes('@') ? withoutLogins(text).replace(ORACLE_LOGIN, '$1') : text)
    .replace(QUOTED_VALUE, `$1${HIDDEN}$1`)
    .replace(BARE_VALUE, `$1${HIDDEN}`);
}

function withoutLogins(text: string): string {
  let [kept, from] = ['', 0];
  for (let found = LOGIN_TO_FIRST_AT.exec(text); found; found = LOGIN_TO_FIRST_AT.exec(text)) {
    LOGIN.lastIndex = found.index - (found[1] as string).length;
    kept += text.slice(from, LOGIN.lastIndex + '://'.length);
    from = LOGIN.test(text) ? LOGIN.lastIndex : found.index + 1;
    LOGIN_TO_FIRST_AT.lastIndex = from;
  }
  return kept + text.slice(from);
}

/** A setting's value, masked whole if the setting's name suggests a secret. */
export function valueOfSetting(name: string, value: string): string {
  return SECRET_KEY.test(name) ? HIDDEN : withoutSecrets(value);
}

/** `withoutSecrets` for JSON of any shape. Parts that contain no secret are not copied. */
export function jsonWithoutSecrets(value: unknown): unknown {
  return cleaned(value, false);
}

function cleaned(value: unknown, isSecret: boolean): unknown {
  if (typeof value === 'string') return isSecret ? HIDDEN : withoutSecrets(value);
  if (Array.isArray(value)) {
    const items = value.map((item) => cleaned(item, isSecret));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isJsonObject(value)) return value;
  const keys = Object.keys(value);
  let copy: [string, unknown][] | undefined;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index] as string;
    const isPlain = !MAY_HOLD_SECRET.test(key);
    const holdsSecret = key === 'value' ? (hasSecretLabel(value) ?? isSecret) : !isPlain && SECRET_KEY.test(key);
    const name = isPlain ? key : withoutSecrets(key);
    const given = value[key];
    const member = cleaned(given, holdsSecret);
    if (name !== key || member !== given) copy ??= keys.slice(0, index).map((earlier) => [earlier, value[earlier]]);
    copy?.push([name, member]);
  }
  return copy ? Object.fromEntries(copy) : value;
}

function hasSecretLabel({ name, key }: Record<string, unknown>): boolean | undefined {
  const label = typeof name === 'string' ? name : key;
  return typeof label === 'string' ? SECRET_KEY.test(label) : undefined;
}
