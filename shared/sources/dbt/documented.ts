import { sameJson, unique } from '../../util/collections.ts';
import { unquoted } from './fields.ts';

export interface Documented {
  description?: string | undefined;
  tags: readonly string[];
  /** Only the keys that we read. */
  meta: Readonly<{ owner?: unknown; openmetadata?: unknown; open_metadata_fqn?: unknown }>;
}

export interface DocumentedColumn extends Documented {
  name: string;
  type?: string | undefined;
}

/** A node or a column, as a manifest has it. */
interface Holder {
  description?: string | undefined;
  tags: string[];
  meta: Record<string, unknown>;
  source_meta?: Holder['meta'];
  config?: Partial<Pick<Holder, 'tags' | 'meta'>> | null;
}

/** Most columns have neither, and a large project has hundreds of thousands of columns. */
const NONE: Pick<Documented, 'tags' | 'meta'> = {
  tags: [],
  meta: { owner: undefined, openmetadata: undefined, open_metadata_fqn: undefined },
};

/** Where tags and `meta` are kept depends on the version of dbt. */
export function documented({ description, tags, meta, source_meta, config }: Holder): Documented {
  const { owner, openmetadata, open_metadata_fqn } = { ...source_meta, ...config?.meta, ...meta };
  const names = [...tags, ...(config?.tags ?? [])].map((tag) => tag.trim()).filter(Boolean);
  const read = { owner, openmetadata, open_metadata_fqn };
  return {
    description: description?.trim(),
    tags: names.length > 0 ? unique(names) : NONE.tags,
    meta: sameJson(read, NONE.meta) ? NONE.meta : read,
  };
}

export function documentedColumn(
  column: Holder & { name: string; data_type?: string | undefined },
  model: Holder,
): DocumentedColumn {
  const { description, tags, meta } = documented(withoutInherited(column, model));
  return { description, tags, meta, name: unquoted(column.name), type: column.data_type };
}

/** dbt 2 copies a model's tags and `meta` to each column that has none. The column's config shows what is its own. */
function withoutInherited(column: Holder, model: Holder): Holder {
  const isCopy = (key: 'tags' | 'meta'): boolean =>
    Boolean(column.config) && column.config?.[key] === undefined && sameJson(column[key], model[key]);
  return { ...column, tags: isCopy('tags') ? [] : column.tags, meta: isCopy('meta') ? {} : column.meta };
}
