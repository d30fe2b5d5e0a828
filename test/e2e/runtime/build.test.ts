import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { builtCli, CHECKOUT } from '../../support/build.ts';
import { lakeline, tempFolder } from '../../support/lakeline.ts';

it('names a line of the source in a stack trace', async () => {
  const preload = join(tempFolder(), 'trace-output.cjs');
  writeFileSync(preload, 'process.stdout.write = () => process.stderr.write(new Error().stack);');

  const { stderr } = await lakeline(['config-schema'], { NODE_OPTIONS: `--require "${preload}"` });

  const [, line] = /runtime\/cli\/output\.ts:(\d+):\d+/.exec(stderr) ?? [];
  const source = readFileSync(join(CHECKOUT, 'runtime/cli/output.ts'), 'utf8').split('\n');
  expect(source[Number(line) - 1], stderr).toContain('process.stdout.write');
});

// The types promise named exports, but a CommonJS package in a file of its own has only `default`.
it('takes only the default export from a CommonJS package that is loaded on first use', () => {
  const folder = join(dirname(builtCli()), 'chunks');
  const names = readdirSync(folder).filter((name) => name.endsWith('.js'));
  const chunks = names.map((name) => ({ name, code: readFileSync(join(folder, name), 'utf8') }));
  const commonJs = chunks.filter(({ code }) => /^export default require_/m.test(code));
  const lines = chunks.flatMap(({ code }) => code.split('\n'));

  const imports = lines.filter((line) => commonJs.some(({ name }) => line.includes(`import("./${name}")`)));

  expect(imports).not.toEqual([]);
  for (const line of imports) expect(line).toContain('{ default: ');
});
