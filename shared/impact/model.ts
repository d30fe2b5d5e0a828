export interface Owner {
  /** `user` or `team`. */
  type: string;
  name: string;
}

/** A table, dashboard or other entity that lies downstream. */
export interface Dependent {
  type: string;
  fqn: string;
  /** The fewest edges that lead to it. */
  distance: number;
  /** False when lineage only shows that it may be affected. */
  certain: boolean;
  columns: { name: string; certain: boolean }[];
  /** The affected entities whose edges into this one have no column mappings. */
  unmappedFrom: string[];
  /** Absent when they could not be read. */
  owners?: Owner[];
}

/** What happens to a table, or with `column` to one of its columns. */
export interface SchemaChange {
  change: 'drop' | 'rename' | 'retype';
  /** Its dotted path before the change. */
  column?: string;
  /** The old type, for a retype. */
  from?: string;
  /** The new name or type. */
  to?: string;
  /** The column is dropped, and another takes its name. */
  replaced?: true;
}

export interface ChangeImpact extends SchemaChange {
  table: string;
  downstream: Dependent[];
}
