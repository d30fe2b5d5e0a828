import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

const outdir = process.argv[2] ?? 'dist';

await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: ['runtime/lakeline.ts'],
  outdir,
  bundle: true,
  // Commands and drivers are loaded on first use, each from its own chunk.
  splitting: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  minify: true,
  keepNames: true,
  mainFields: ['module', 'main'],
  // Native code and WebAssembly cannot be bundled.
  external: ['libsql', 'pg-native', '@polyglot-sql/sdk'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
