import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { decode, encode } from '@jridgewell/sourcemap-codec';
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

// Node keeps every position as an array once any error's stack is read. One for each line takes a fifth of the memory.
for (const name of await readdir(outdir, { recursive: true })) {
  if (!name.endsWith('.map')) continue;
  const map = JSON.parse(await readFile(join(outdir, name), 'utf8'));
  const lines = decode(map.mappings).map((positions) => positions.slice(0, 1).map((position) => position.slice(0, 4)));
  await writeFile(join(outdir, name), JSON.stringify({ ...map, names: [], mappings: encode(lines) }));
}
