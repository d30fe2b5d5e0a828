// Holds the order of the source's folders, as part of `npm run lint`. Biome finds cycles between files, but its
// import rules would need a block of settings for each line of this list.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const under = (folder, names) => names.split(' ').map((name) => `${folder}/${name}`);

/** Each may import only itself and those before it. The longest name that starts a file's path is its place. */
const ORDER = [
  'events/',
  ...under('shared', 'util/ ledger/ storage/ metastore/ kubernetes/ catalog/ config/ claims/ ownership/ resolver/'),
  'shared/sql/',
  'shared/monitoring/',
  'shared/contracts/',
  ...under('shared/sources', 'dbt/ delta/ iceberg/ marquez/ nessie/ table-catalogs.ts openlineage/ open-table.ts'),
  'shared/sources/evidence/',
  ...under('shared', 'impact/ propagation/'),
  ...under('shared/engine', 'state/ plan/ journal/ brake/ read/ notices/ write/ records/ contracts/ moves/ apply/'),
  ...under('shared/engine', 'adopt/ retention/'),
  ...under('shared', 'engine/engine.ts function.ts lookup/ withdrawal/ tracking/'),
  'functions/',
  'functions/index.ts',
  ...under('runtime', 'settings/ monitoring/ kafka/ access/ knative/ invocation/ delivery/ doctor/ console/ http/'),
  ...under('runtime', 'cli/ lakeline.ts'),
];

const RELATIVE_IMPORT = /(?:\bfrom |\bimport[ (]\s*)'(\.\.?\/[^']+\.ts)'/g;

const placeOf = (file) => ORDER.findLast((place) => file.startsWith(place));
const functionOf = (file) => /^functions\/([^/]+)\//.exec(file)?.[1];

function whyNot(file, imported) {
  const [from, to] = [placeOf(file), placeOf(imported)];
  if (!from || !to) return `${from ? imported : file} has no place in the order of scripts/check-imports.js`;
  if (ORDER.indexOf(to) > ORDER.indexOf(from)) return `${from} comes before ${to}`;
  const [one, other] = [functionOf(file), functionOf(imported)];
  return one && other && one !== other ? 'no function imports another' : undefined;
}

/** The folders that lead from `path` back to its start. Subfolders need no place in the order, only no cycle. */
function cycleFrom(path, graph, seen = new Set()) {
  for (const next of graph.get(path.at(-1)) ?? []) {
    if (next === path[0]) return [...path, next];
    const cycle = !seen.has(next) && cycleFrom([...path, next], graph, seen.add(next));
    if (cycle) return cycle;
  }
  return undefined;
}

const files = ['events', 'shared', 'functions', 'runtime']
  .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => `${root}/${name.replaceAll('\\', '/')}`))
  .filter((file) => file.endsWith('.ts'));
const [faults, graph] = [[], new Map()];
for (const file of files) {
  const folder = posix.dirname(file);
  for (const [, specifier] of readFileSync(file, 'utf8').matchAll(RELATIVE_IMPORT)) {
    const imported = posix.join(folder, specifier);
    const reason = whyNot(file, imported);
    if (reason) faults.push(`${file} may not import ${imported}: ${reason}`);
    else if (posix.dirname(imported) !== folder)
      graph.set(folder, (graph.get(folder) ?? new Set()).add(posix.dirname(imported)));
  }
}
const cycle = [...graph.keys()].map((folder) => cycleFrom([folder], graph)).find(Boolean);
if (cycle) faults.push(`These folders import each other: ${cycle.join(' > ')}`);

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
