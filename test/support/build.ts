import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));

/** The bundled command line. It is built once for a process and its children, so no run sees a stale `dist/`. */
export function builtCli(): string {
  process.env.TEST_LAKELINE_CLI ||= build();
  return process.env.TEST_LAKELINE_CLI;
}

function build(): string {
  // Under node_modules, the bundle finds its native dependencies.
  const cache = join(CHECKOUT, 'node_modules', '.cache');
  mkdirSync(cache, { recursive: true });
  const folder = mkdtempSync(join(cache, 'lakeline-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  execFileSync(process.execPath, ['scripts/build.js', folder], { cwd: CHECKOUT, stdio: 'inherit' });
  writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
  return join(folder, 'lakeline.js');
}

/** Vitest's global setup. */
export function setup(): void {
  builtCli();
}
