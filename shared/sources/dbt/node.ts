import { digest } from '../../util/collections.ts';
import { type Documented, type DocumentedColumn, documented } from './documented.ts';
import { type Entry, isRelation, type Manifest, parentsOf, relationsBehind } from './manifest.ts';
import { renderPlain } from './plain-jinja.ts';
import { type Relation, relationOf } from './relation.ts';

/** A relation or an exposure, as one manifest defines it. */
export interface Node extends Documented {
  id: string;
  /** dbt's resource type. */
  kind: string;
  /** Undefined for an exposure. */
  relation?: Relation | undefined;
  /** The schema and database that its own config asks for, where the manifest says. */
  configured?: string | undefined;
  exposureType?: string | undefined;
  groupOwner?: { name?: string | undefined; emails: string[] } | undefined;
  /** Undefined for a model of another project, which this manifest only names. */
  path?: string | undefined;
  isPython: boolean;
  rawSql?: string | undefined;
  /** Our own rendering of the raw SQL, where dbt has not compiled it. */
  renderedSql?: string | undefined;
  columns: DocumentedColumn[];
  /** The relations that it reads, through any ephemeral models. */
  parents: string[];
}

export function nodesIn(manifest: Manifest): Node[] {
  return [...manifest.entries]
    .filter(([, entry]) => isRelation(entry) || entry.resource_type === 'exposure')
    .map(([id, entry]) => ({
      ...documented(entry),
      id,
      kind: entry.resource_type,
      relation: isRelation(entry) ? relationOf(entry) : undefined,
      configured:
        entry.config?.schema === undefined
          ? undefined
          : JSON.stringify([entry.config.schema, entry.config.database ?? null]),
      exposureType: entry.type,
      groupOwner: groupOwnerOf(manifest, entry),
      path: entry.original_file_path,
      isPython: entry.language === 'python',
      rawSql: entry.raw_code,
      renderedSql: entry.compiled_code ? undefined : renderPlain(manifest, entry),
      columns: entry.columns,
      parents: relationsBehind(manifest, parentsOf(entry)),
    }));
}

function groupOwnerOf({ groups }: Manifest, { group, config }: Entry): Node['groupOwner'] {
  const { name, email = [] } = groups.get(group ?? config?.group ?? '')?.owner ?? {};
  const emails = email.map((one) => one.trim()).filter(Boolean);
  return name !== undefined || emails.length > 0 ? { name: name?.trim(), emails } : undefined;
}

/** A digest of a node's own code: its raw SQL and its parents. */
export function codeOf({ rawSql, parents }: Node): string {
  return digest([rawSql, parents]);
}
