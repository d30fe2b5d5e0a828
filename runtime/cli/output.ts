import type { Change } from '../../shared/engine/state/session.ts';

const MOST_DETAILS = 40;
const CHARACTERS_IN_A_WRITE = 64 * 1024;

/** Escapes control characters: names come from outside data, and must not send escape sequences to the terminal. */
export function plain(text: string): string {
  return text.replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
}

export function print(lines: string[]): void {
  process.stdout.write(lines.map((line) => `${plain(line)}\n`).join(''));
}

/** Prints a long text no faster than its reader takes it. */
export async function printInPieces(pieces: Iterable<string>): Promise<void> {
  let text = '';
  for (const piece of pieces) {
    text += piece;
    if (text.length < CHARACTERS_IN_A_WRITE) continue;
    await new Promise((resolve) => process.stdout.write(text, resolve));
    text = '';
  }
  process.stdout.write(text);
}

export function warn(line: string): void {
  process.stderr.write(`${plain(line)}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function changeLines({ action, type, name, details }: Change): string[] {
  const more = details.length > MOST_DETAILS ? [`and ${details.length - MOST_DETAILS} more`] : [];
  return [`${action} ${type} ${name}`, ...[...details.slice(0, MOST_DETAILS), ...more].map((line) => `    ${line}`)];
}
