import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: ['runtime/lakeline.ts'],
  outdir: 'dist',
  bundle: true,
  // Commands and drivers are loaded on first use, each from its own chunk.
  splitting: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  minify: true,
  keepNames: true,
  mainFields: ['module', 'main'],
  // Native code cannot be bundled.
  external: ['libsql', 'pg-native'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
