import { createHash } from 'node:crypto';
import * as z from 'zod';
import { InvalidInput } from '../../../events/errors.ts';
import { parseWith } from '../../../events/json.ts';
import { mapOf } from '../../../events/limits.ts';
import { digest, unique } from '../../util/collections.ts';
import { checkedAsRead } from '../../util/large-json.ts';
import { documentedColumn } from './documented.ts';
import { header, text } from './fields.ts';

/** dbt 1.3 renamed the fields that hold SQL. */
const OLDEST_SCHEMA = 7;
const RELATIONS = ['model', 'seed', 'snapshot', 'source'];

const free = z.record(z.string(), z.unknown()).catch({});
const tags = z.union([z.array(z.string()), z.string().transform((one) => [one])]).catch([]);

const column = z.object({
  name: z.string(),
  description: text,
  data_type: text,
  tags,
  meta: free,
  config: z.object({ tags: tags.optional(), meta: free.optional() }).nullish(),
});

const stated = z.object({
  name: z.string().min(1),
  resource_type: z.string(),
  package_name: text,
  database: text,
  schema: text,
  alias: text,
  identifier: text,
  source_name: text,
  relation_name: text,
  original_file_path: text,
  description: text,
  language: text,
  version: z.union([z.string(), z.number()]).nullish(),
  latest_version: z.union([z.string(), z.number()]).nullish(),
  raw_code: text,
  compiled_code: text,
  tags,
  meta: free,
  source_meta: free,
  config: z
    .object({
      // A source's may be any text that a template gave, which dbt takes as true.
      enabled: z.boolean().nullish().catch(undefined),
      materialized: text,
      alias: text,
      group: text.catch(undefined),
      delimiter: text,
      contract: z.object({ enforced: z.boolean() }).nullish().catch(undefined),
      tags,
      meta: free,
      schema: z.unknown().optional(),
      database: z.unknown().optional(),
    })
    .nullish(),
  /** With --defer, dbt before 1.8 puts another run's node here, and later ones note its relation. */
  deferred: z.boolean().nullish().catch(undefined),
  defer_relation: z.unknown().optional(),
  columns: mapOf(column, Infinity).nullish(),
  depends_on: z.object({ nodes: z.array(z.string()).nullish() }).nullish(),
  /** The type of an exposure. */
  type: text,
  /** Of an exposure or a group. A group may have several addresses. */
  owner: z.object({ name: text, email: tags }).nullish().catch(undefined),
  group: text.catch(undefined),
  attached_node: text,
  column_name: text,
  test_metadata: z.object({ name: z.string(), kwargs: free }).nullish(),
  freshness: free,
});

const entry = stated.transform((one) => ({
  ...one,
  columns: Object.values(one.columns ?? {}).map((column) => documentedColumn(column, one)),
}));

export const manifestParts = checkedAsRead(entry, ['nodes', 'sources', 'exposures', 'groups'], ['metadata']);
const entries = z.record(z.string(), manifestParts.schema);

const schema = z.object({
  metadata: header.extend({ project_name: text, project_id: text, adapter_type: text }),
  nodes: entries,
  sources: entries.nullish(),
  exposures: entries.nullish(),
  groups: entries.nullish(),
});

export type Entry = z.output<typeof entry>;

export interface Manifest {
  /** The same for every version of dbt. */
  projectId: string;
  projectName: string | undefined;
  adapter: string;
  /** Epoch ms. */
  at: number;
  /** Models, seeds, snapshots, sources, tests and exposures, by their unique ids. */
  entries: Map<string, Entry>;
  /** By name, which is unique across packages. */
  groups: Map<string, Entry>;
}

export function readManifest(json: unknown, what: string): Manifest {
  const { metadata, nodes, sources, exposures, groups } = parseWith(schema, json, what);
  const version = /\/manifest\/v(\d+)/.exec(metadata.dbt_schema_version ?? '')?.[1];
  if (Number(version) < OLDEST_SCHEMA) throw new InvalidInput(`${what} is of schema v${version}: use dbt 1.5 or later`);
  const all = Object.entries({ ...nodes, ...sources, ...exposures });
  // dbt 1.5 gives only the hash of the project's name.
  const packages = unique(all.flatMap(([, one]) => one.package_name ?? [])).sort();
  const projectName = metadata.project_name ?? packages.find((name) => md5(name) === metadata.project_id);
  return {
    projectId: projectName ? md5(projectName) : (metadata.project_id ?? digest(packages)),
    projectName,
    adapter: metadata.adapter_type ?? 'generic',
    at: metadata.generated_at,
    entries: new Map(all.filter(([, one]) => one.config?.enabled !== false)),
    groups: new Map(Object.values(groups ?? {}).map((group) => [group.name, group])),
  };
}

/** Whether the node is stored as a table or a view. */
export function isRelation(entry: Entry): boolean {
  return RELATIONS.includes(entry.resource_type) && !isEphemeral(entry);
}

export function isEphemeral(entry: Entry): boolean {
  return entry.config?.materialized === 'ephemeral';
}

/** The relations among these nodes, with an ephemeral model replaced by its parents. */
export function relationsBehind({ entries }: Manifest, ids: string[]): string[] {
  const reached = new Set(ids);
  const relations: string[] = [];
  for (const id of reached) {
    const entry = entries.get(id);
    if (entry && isRelation(entry)) relations.push(id);
    else if (entry && isEphemeral(entry)) for (const parent of parentsOf(entry)) reached.add(parent);
  }
  return relations;
}

export function parentsOf(entry: Entry): string[] {
  return entry.depends_on?.nodes ?? [];
}

function md5(name: string): string {
  return createHash('md5').update(name).digest('hex');
}
