import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

const outdir = process.argv[2] ?? 'dist';

await rm(outdir, { recursive: true, force: true });
await build({
  entryPoints: ['runtime/lakeline.ts'],
  outdir,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  // What is behind an `import()` gets a file of its own, which is read on first use.
  splitting: true,
  chunkNames: 'chunks/[name]-[hash]',
  sourcemap: true,
  // Node parses the map of each file that it loads, and a stack trace needs only the positions.
  sourcesContent: false,
  // Bundled CommonJS packages call `require` for Node's own modules.
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  mainFields: ['module', 'main'],
  // Native code and WebAssembly cannot be bundled.
  external: ['libsql', 'pg-native', '@polyglot-sql/sdk'],
  logLevel: 'warning',
});
