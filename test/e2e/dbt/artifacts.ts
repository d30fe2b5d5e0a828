// Writes the artifacts of small made-up projects, in the shapes that dbt gives them.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Json } from '../../support/catalog.ts';

export interface Model {
  /** `{name}` stands for a parent. A model without SQL is a source. */
  sql?: string;
  /** Its columns in catalog.json, each as `name` or `name type`. Without them it is not in that file. */
  built?: string[];
  /** Further members of its entry in the manifest. */
  [member: string]: Json;
}

export interface Run {
  /** Which day it ran on. */
  day: number;
  models: Record<string, Model>;
  /** Entries of the manifest, each with its `result`, if any. */
  tests?: Record<string, Json>;
  exposures?: Record<string, Json>;
  database?: string | null;
  which?: string;
}

export const timeOf = (day: number): number => Date.UTC(2025, 0, day);

export function artifactsOf(
  project: string,
  { day, models, tests = {}, exposures = {}, database = 'db', which = 'build' }: Run,
) {
  const metadata = { generated_at: new Date(timeOf(day)).toISOString() };
  const kindOf = (name: string) =>
    models[name]?.resource_type ?? (models[name]?.sql === undefined ? 'source' : 'model');
  const idOf = (name: string) => `${kindOf(name)}.${project}.${name}`;
  const manifest: Json = {
    metadata: { ...metadata, project_name: project, adapter_type: 'spark' },
    nodes: {},
    sources: {},
    exposures: {},
  };
  const catalog: Json = { metadata, nodes: {}, sources: {} };
  const results: Json[] = [];
  for (const [name, { sql, built, ...members }] of Object.entries(models)) {
    const part = sql === undefined ? 'sources' : 'nodes';
    const parents = [...(sql ?? '').matchAll(/\{(\w+)\}/g)].map((match) => match[1] as string);
    manifest[part][idOf(name)] = {
      name,
      resource_type: kindOf(name),
      database,
      schema: 's',
      original_file_path: `models/${name}.sql`,
      raw_code: sql?.replace(/\{(\w+)\}/g, "{{ some_macro(ref('$1')) }}"),
      compiled_code: sql?.replace(/\{(\w+)\}/g, 's.$1'),
      depends_on: { nodes: parents.map(idOf) },
      ...members,
    };
    if (!built) continue;
    const columns = built.map((text, index) => ({
      name: text.split(' ')[0],
      type: text.split(' ')[1] ?? 'int',
      index,
    }));
    catalog[part][idOf(name)] = {
      metadata: { type: 'table', database, schema: 's', name: members.alias ?? name },
      columns: Object.fromEntries(columns.map((column) => [column.name, column])),
    };
  }
  for (const [name, { on, result, ...members }] of Object.entries(tests)) {
    const id = `test.${project}.${name}`;
    manifest.nodes[id] = {
      name,
      resource_type: 'test',
      attached_node: idOf(on),
      depends_on: { nodes: [idOf(on)] },
      ...members,
    };
    if (result) results.push({ unique_id: id, message: null, ...result });
  }
  for (const [name, { on, ...members }] of Object.entries(exposures)) {
    const depends_on = { nodes: on.map(idOf) };
    manifest.exposures[`exposure.${project}.${name}`] = { name, resource_type: 'exposure', depends_on, ...members };
  }
  return {
    'manifest.json': manifest,
    'catalog.json': catalog,
    'run_results.json': { metadata, args: { which }, results },
  };
}

export function writeFiles(folder: string, files: Record<string, unknown>): void {
  mkdirSync(folder, { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
}
