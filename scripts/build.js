import { rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { BUNDLE, COMPILED, loadBundle } from './load.js';

const outdir = process.argv[2] ?? 'dist';
const launcher = join(outdir, 'lakeline.js');
const common = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
const slimUndici = {
  name: 'slim undici',
  setup: ({ onResolve }) => onResolve({ filter: /^undici$/ }, () => ({ path: resolve('scripts/undici.js') })),
};

await rm(outdir, { recursive: true, force: true });
await build({ ...common, entryPoints: ['scripts/launch.js'], outfile: launcher, format: 'esm' });
// One script, because Node 20 can keep compiled code for a script and not for a module. What is behind an
// `import()` still runs only on first use.
await build({
  ...common,
  entryPoints: ['runtime/lakeline.ts'],
  outfile: join(outdir, BUNDLE),
  format: 'cjs',
  banner: { js: "(function (module, require, importMeta) { 'use strict';" },
  footer: { js: '})' },
  define: { 'import.meta': 'importMeta' },
  supported: { 'dynamic-import': false },
  // Names stay, for stack traces. `keepNames` would set one each time that a closure is made.
  minifySyntax: true,
  minifyWhitespace: true,
  legalComments: 'external',
  plugins: [slimUndici],
  mainFields: ['module', 'main'],
  // Native code and WebAssembly cannot be bundled.
  external: ['libsql', 'pg-native', '@polyglot-sql/sdk'],
});

const { script, exports } = loadBundle(pathToFileURL(launcher));
await exports.loadCommonCode();
await writeFile(join(outdir, COMPILED), script.createCachedData());
