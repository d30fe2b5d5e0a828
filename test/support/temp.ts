import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';

/** A new empty folder that goes when the run ends. */
export function tempFolder(): string {
  return mkdtempSync(join(tempRoot(), 't'));
}

/** One folder for a process and its children, which may be killed before they can tidy up. */
function tempRoot(): string {
  if (!process.env.TEST_LAKELINE_TEMP) {
    const root = realpathSync(mkdtempSync(join(tmpdir(), 'lakeline-test-')));
    process.once('exit', () => rmSync(root, { recursive: true, force: true }));
    process.env.TEST_LAKELINE_TEMP = root;
  }
  return process.env.TEST_LAKELINE_TEMP;
}

/** A value for LAKELINE_LEDGER. The file does not exist yet. */
export function tempLedger(): string {
  return join(tempFolder(), 'ledger.db');
}

/** A value for LAKELINE_CONFIG. An object is written as YAML, and text or bytes as they are. */
export function tempConfig(config: object | string): string {
  const file = join(tempFolder(), 'lakeline.yaml');
  writeFileSync(file, typeof config === 'string' || Buffer.isBuffer(config) ? config : stringify(config));
  return file;
}

/** Vitest's global setup. */
export function setup(): void {
  tempRoot();
}
