import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';

function lint(files) {
  const cwd = mkdtempSync(join(tmpdir(), 'lakeline-imports-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const root of ['events', 'shared', 'functions', 'runtime']) mkdirSync(join(cwd, root));
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, file)), { recursive: true });
    writeFileSync(join(cwd, file), text);
  }
  const { status, stderr } = spawnSync(process.execPath, [resolve('scripts/check-imports.js')], { cwd });
  return { status, said: String(stderr) };
}

it('lets a new function, with subfolders, import what comes before it', () => {
  const files = {
    'functions/index.ts': "import { a } from './fresh/index.ts';",
    'functions/fresh/index.ts': "import { a } from './part/a.ts';",
    'functions/fresh/part/a.ts': "import type { Context } from '../../../shared/function.ts';",
  };
  expect(lint(files)).toEqual({ status: 0, said: '' });
});

it.each([
  [
    'shared/claims/ comes before shared/engine/plan/',
    { 'shared/claims/a.ts': "import type { A } from '../engine/plan/a.ts';" },
  ],
  ['shared/util/ comes before runtime/cli/', { 'shared/util/a.ts': "await import('../../runtime/cli/a.ts');" }],
  ['no function imports another', { 'functions/one/sql/a.ts': "export { a } from '../../other/a.ts';" }],
  ['functions/ comes before functions/index.ts', { 'functions/one/a.ts': "import { a } from '../index.ts';" }],
  ['shared/fresh/a.ts has no place', { 'shared/fresh/a.ts': "import { a } from '../util/a.ts';" }],
  ['test/support/a.ts has no place', { 'runtime/cli/a.ts': "import { a } from '../../test/support/a.ts';" }],
  [
    'These folders import each other',
    {
      'functions/one/a.ts': "import { b } from './sql/b.ts';",
      'functions/one/sql/c.ts': "import { d } from '../d.ts';",
    },
  ],
])('fails with "%s"', (said, files) => {
  expect(lint(files)).toEqual({ status: 1, said: expect.stringContaining(said) });
});
