import type { Env } from '../../shared/util/env.ts';
import { messageOf, SettingsError } from '../../shared/util/errors.ts';

/** Only `failed` fails the run. `kinder` means that the server lacks a quirk that Lakeline works around. */
export type Status = 'ok' | 'kinder' | 'skipped' | 'warning' | 'failed';

export interface Remedy {
  fix?: string;
  /** For a shell. A word in capitals, such as `ALIAS`, is the user's to fill in. */
  command?: string;
}

export interface Finding extends Remedy {
  check: string;
  status: Status;
  message: string;
}

export interface Report {
  ok: boolean;
  checks: Finding[];
  conformance?: Finding[];
}

/** What every check is given. */
export interface Patient {
  env: Env;
  deadlineMs: number;
}

type Writer = (message: string, fix?: string, command?: string) => Finding;

/** One function for each status, which makes a finding of this check. */
export function findingsOf(check: string): Record<Status, Writer> {
  const writer =
    (status: Status): Writer =>
    (message, fix, command): Finding => ({ check, status, message, fix, command });
  return {
    ok: writer('ok'),
    kinder: writer('kinder'),
    skipped: writer('skipped'),
    warning: writer('warning'),
    failed: writer('failed'),
  };
}

/** Runs one check. An error or a timeout becomes a failed finding, with the remedy that `remedyFor` gives. */
export async function attempt(
  check: string,
  { deadlineMs }: Patient,
  remedyFor: (error: unknown) => Remedy,
  task: (ended: AbortSignal) => Promise<Finding[]>,
): Promise<Finding[]> {
  const ended = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`No answer came in ${deadlineMs / 1000} s`)), deadlineMs);
  });
  try {
    return await Promise.race([task(ended.signal), silence]);
  } catch (error) {
    const remedy = error instanceof SettingsError ? { fix: 'Correct that setting' } : remedyFor(error);
    return [{ check, status: 'failed', message: messageOf(error), ...remedy }];
  } finally {
    clearTimeout(timer);
    ended.abort();
  }
}

/** Closes a client when its check ends or times out. */
export function closeWhen(ended: AbortSignal, close: () => unknown): void {
  ended.addEventListener('abort', () => Promise.resolve().then(close).catch(ignoreFailedClose), { once: true });
}

function ignoreFailedClose(): void {}

/** Quotes text as one shell argument. */
export function quoted(text: string): string {
  return /^[\w./:,@=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** The first few of a list that may be long. */
export function listed(items: string[], most = 5): string {
  return items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}
