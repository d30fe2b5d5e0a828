import type { SourceColumn } from '../catalog/columns/source-column.ts';
import type { DataModel, PartitionColumn } from '../catalog/entities.ts';
import type { PropertyValues } from '../catalog/properties.ts';
import { byText, canonicalJson } from '../util/collections.ts';
import type { Dataset } from './dataset.ts';
import { type Edition, type Editions, editionsAt, withEdition } from './editions.ts';

export type Source = 'govern' | 'dbt' | 'storage' | 'openlineage';

export type TableFormat = 'delta' | 'iceberg';

/** A column as its path of field names. */
export type ColumnPath = string[];

interface About {
  dataset: Dataset;
  /** When this was so, in epoch ms by the source's clock. It breaks ties between scopes. */
  at: number;
}

/** How far a Delta log has got at one location, by which a move is told from a backup. */
export interface LogState {
  version: number;
  /** The times of its last few commits, oldest first. */
  times: number[];
  /** When we first saw it there, and its version then. */
  since: number;
  firstVersion: number;
}

export interface Exists extends About {
  kind: 'exists';
  format?: TableFormat;
  location?: string;
  /** The source's own id for the table, which survives a change of location. */
  identity?: string;
  /** Differs with every commit. */
  commit?: string;
  log?: LogState;
  /** The table was written at this time, and not merely read. */
  written?: true;
}

export interface Gone extends About {
  kind: 'gone';
  identity?: string;
  log?: LogState;
  /** When the log was last seen to be there. */
  lastSeenAt?: number;
  /** The source had never been seen there: this only overrules what runs say of a table in that format. */
  unseen?: TableFormat;
  /** An old event played again: it yields to whatever the catalog learnt since. */
  replayed?: true;
}

export interface Structure extends About {
  kind: 'structure';
  columns: SourceColumn[];
  /** `whole` lists every column, `some` may leave any out, and `names` is a guess for want of either. */
  covers: 'whole' | 'some' | 'names';
  /** Top-level columns only. Without a type, a column is partitioned by its value. */
  partitions?: PartitionColumn[];
  /** Top-level columns. Empty says that there is none. */
  primaryKey?: string[];
  tableType?: 'Regular' | 'Iceberg' | 'View' | 'MaterializedView';
  /** A view's SQL. */
  definition?: string;
}

export interface TagChoice {
  /** Tags or glossary terms; the first that exists is used. */
  existing: string[];
  /** Created if none does. */
  otherwise?: { classification: string; name: string };
}

export interface EdgeFact extends About {
  kind: 'edge';
  from: Dataset;
  mappings: { from: ColumnPath; to: ColumnPath }[];
  sql?: string;
  pipeline?: Dataset;
  /** Wanted only while the pipeline has no other edge into this dataset. */
  fallback?: true;
}

export interface Job extends About {
  kind: 'job';
  tasks: { name: string; downstream: string[] }[];
}

export type Fact =
  | Exists
  | Gone
  | Structure
  | EdgeFact
  | Job
  | (About & { kind: 'properties'; values: PropertyValues })
  /** Values for custom properties that somebody else has defined. A reference is `{type, fqn}`. */
  | (About & { kind: 'extension'; values: Record<string, unknown> })
  | (About & { kind: 'model'; model: Omit<DataModel, 'upstream'>; upstream: Dataset[] })
  /** With `overwrite`, here and on owners, the value replaces even a person's. */
  | (About & { kind: 'description'; column?: ColumnPath; text: string; overwrite?: true })
  | (About & { kind: 'tag'; column?: ColumnPath; tag: TagChoice })
  | (About & { kind: 'owners'; names: string[]; overwrite?: true })
  | (About & { kind: 'domain'; name: string })
  | (About & { kind: 'dataProduct'; name: string })
  /** The location holds the table of this name. */
  | (About & { kind: 'alias'; name: Dataset })
  /** An inferred rename moves what is known, but is no proof of a table on its own. `turn` tells renames of one pair apart, and `identity` is the table's id. */
  | (About & {
      kind: 'renamed';
      to: Dataset;
      replayed?: true;
      inferred?: true;
      turn?: number | string;
      identity?: string;
    });

/** What one scope says should be true. */
export interface Claim {
  scope: string;
  source: Source;
  /** Left out for present state read under the function's lock: the ledger's counter then stamps it. */
  stamp?: number;
  /** It stands as if the scope had never been claimed, whatever its stamp. */
  erases?: true;
  /** It replaces the scope's facts whole or not at all, and this decides which. */
  edition?: Edition;
  facts: Fact[];
}

export type StoredClaim = Required<Omit<Claim, 'erases' | 'edition'>> & { editions?: Editions };

/** A newer stamp replaces the scope's facts, an equal one unites with them, an older one is ignored. */
export function combine(before: StoredClaim | undefined, claim: Claim): StoredClaim {
  const stored = claim.erases ? undefined : before;
  const { scope, source, edition } = claim;
  if (edition) {
    const next = withEdition(stored?.editions ?? editionsAt(stored?.stamp ?? 0), edition);
    if (stored && !next) return stored;
    const facts = stored && !next?.wins ? stored.facts : inOrder(claim.facts);
    // The stamp only counts here, so that an edition which loses is remembered too.
    return { scope, source, stamp: (stored?.stamp ?? 0) + 1, facts, editions: next?.editions };
  }
  const stamp = claim.stamp ?? (stored?.stamp ?? 0) + 1;
  if (stored && stamp < stored.stamp) return stored;
  return {
    scope,
    source,
    stamp,
    facts: inOrder(stored?.stamp === stamp ? [...stored.facts, ...claim.facts] : claim.facts),
  };
}

function inOrder(facts: Fact[]): Fact[] {
  const byContent = new Map(facts.map((fact) => [canonicalJson(fact), fact]));
  return [...byContent].sort(([one], [other]) => byText(one, other)).map(([, fact]) => fact);
}
