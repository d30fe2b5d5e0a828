import { stringify } from 'yaml';
import { isJsonObject } from '../../events/json.ts';
import { canonicalJson, groupBy, uniqueBy } from '../../shared/util/collections.ts';
import type { Env } from '../../shared/util/env.ts';
import type { Outcome } from '../invocation/call.ts';
import type { ProblemEntry } from '../invocation/listings.ts';
import { counted, print, printJson } from './output.ts';
import { withBackend } from './with-backend.ts';
import { runWriting, type WriteFlags } from './writing.ts';

interface ReportFlags {
  json?: boolean;
}

export async function showProblems(env: Env, { json }: ReportFlags): Promise<number> {
  const problems = await withBackend(env, 'ledger only', (backend) => backend.problems());
  const lines = [...groupBy(problems, ({ cause }) => cause)].flatMap(([cause, own]) => [
    `${cause} (${own.length})`,
    ...own.flatMap(({ about, message, fix }) => [
      `  ${about ? `${about}: ` : ''}${message}`,
      ...(fix ? [`    ${fix}`] : []),
    ]),
  ]);
  if (json) printJson(problems);
  else print(lines.length > 0 ? [...lines, ...ruleLines(problems)] : ['No problems']);
  return 0;
}

/** Merges all proposed rules into one YAML document, since a key may appear only once in the config file. */
function ruleLines(problems: ProblemEntry[]): string[] {
  const rules = problems.flatMap(({ rule }) => rule ?? []);
  if (rules.length === 0) return [];
  const text = stringify(joined(rules), { lineWidth: 0, aliasDuplicateObjects: false });
  return ['', '# These rules, for the config file. Check the names that they choose.', ...text.trimEnd().split('\n')];
}

function joined(values: unknown[]): unknown {
  if (values.every(Array.isArray)) return uniqueBy(values.flat(), canonicalJson);
  if (!values.every(isJsonObject)) return values[0];
  const members = groupBy(values.flatMap(Object.entries), ([key]) => key);
  return Object.fromEntries([...members].map(([key, own]) => [key, joined(own.map(([, value]) => value))]));
}

export async function showLetters(env: Env, { json }: ReportFlags): Promise<number> {
  const letters = await withBackend(env, 'ledger only', (backend) => backend.letters());
  const lines = letters.map(({ id, parkedAt, about, reason }) => `${id}  ${parkedAt}  ${about}: ${reason}`);
  if (json) printJson(letters);
  else print(lines.length > 0 ? lines : ['No dead letters']);
  return 0;
}

export async function showLetter(env: Env, id: string): Promise<number> {
  const letter = await withBackend(env, 'ledger only', (backend) => backend.letter(id));
  if (!letter) throw new Error(`There is no dead letter ${id}`);
  printJson(letter);
  return 0;
}

export function replayLetters(env: Env, ids: string[], flags: WriteFlags): Promise<number> {
  return runWriting(env, flags, {
    unit: 'events',
    run: (backend): Promise<Outcome> => backend.withLetters('replay', ids),
    summary: ({ replayed }): string => `${counted(Number(replayed), 'dead letter')} applied`,
  });
}

export function discardLetters(env: Env, ids: string[], flags: WriteFlags): Promise<number> {
  return runWriting(env, flags, {
    unit: 'events',
    skipsReconcile: true,
    run: (backend): Promise<Outcome> => backend.withLetters('discard', ids),
    summary: ({ discarded }): string => `${counted(Number(discarded), 'dead letter')} discarded`,
  });
}
