import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Json } from './catalog.ts';

/** Logs that Spark and delta-rs wrote. Its README says what each shows. */
export const DELTA_FIXTURES = fileURLToPath(new URL('../fixtures/delta', import.meta.url));

export const FIXTURE_NAMES = readdirSync(DELTA_FIXTURES).filter((name) => name !== 'README.md');

/** What the table's own writer reports. */
export function expectedOf(name: string, file = 'expected.json'): Json {
  const { oracle: _, ...expected } = JSON.parse(readFileSync(join(DELTA_FIXTURES, name, file), 'utf8'));
  return expected;
}

/** Copies a fixture's log, and no data file, as it stood at a version. Files that are there already stay. */
export function copyFixtureLog(name: string, folder: string, version = Number.POSITIVE_INFINITY): void {
  cpSync(join(DELTA_FIXTURES, name, '_delta_log'), join(folder, '_delta_log'), {
    recursive: true,
    force: false,
    filter: (file) => Number(/^\d{20}/.exec(basename(file))?.[0] ?? 0) <= version,
  });
}
