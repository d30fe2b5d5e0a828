// Importing these would load every lazy part of them.
const { isAscii } = process.getBuiltinModule('node:buffer');
const { existsSync, readFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const { fileURLToPath } = process.getBuiltinModule('node:url');
const { Script } = process.getBuiltinModule('node:vm');

export const BUNDLE = 'bundle.js';
export const COMPILED = 'bundle.v8';

/** Runs the bundle that lies beside `url`. V8 ignores compiled code from another release of Node, and compiles afresh. */
export function loadBundle(url) {
  const [filename, compiled] = [BUNDLE, COMPILED].map((name) => fileURLToPath(new URL(name, url)));
  const source = readFileSync(filename);
  const cachedData = existsSync(compiled) ? readFileSync(compiled) : undefined;
  const script = new Script(source.toString(isAscii(source) ? 'latin1' : 'utf8'), { filename, cachedData });
  const module = {};
  script.runInThisContext()(module, createRequire(url), import.meta);
  return { script, exports: module.exports };
}
