import type { SourceColumn } from '../catalog/columns/source-column.ts';
import type { DataModel, PartitionColumn } from '../catalog/entities.ts';
import type { PropertyValues } from '../catalog/properties.ts';
import { byText, canonicalJson } from '../util/collections.ts';
import type { Dataset } from './dataset.ts';
import type { DependencyKind, IndirectKind } from './dependency-kind.ts';
import { type Edition, type Editions, editionsAt, withEdition } from './editions.ts';

export type Source = 'govern' | 'dbt' | 'storage' | 'openlineage' | 'propagate';

export type TableFormat = 'delta' | 'iceberg';

/** A column as its path of field names. */
export type ColumnPath = string[];

interface About {
  dataset: Dataset;
  /** When the fact was true, in epoch ms by the source's clock. It breaks ties between scopes. */
  at: number;
  /** For a fact about `ANY_TABLE`: the pattern of the tables that it is about. */
  tables?: string;
  /** The fact's column is a pattern, or a name that not every table has. It is matched with today's columns. */
  loose?: true;
}

/** The progress of a table's log at one location, used to tell a moved table from a backup of it. */
export interface LogState {
  version: number;
  /** The times of its last few commits, oldest first. */
  times: number[];
  /** When we first saw the log at this location; `firstVersion` is its version then. */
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
  /** Another reader knows this very table as that dataset, and its entity is this one's too. */
  sameAs?: Dataset;
  /** The name that it had when it was dropped, which another table took before it returned. */
  formerly?: { dataset: Dataset; until: number };
  /** The table was written at this time, and not merely read. */
  written?: true;
}

export interface Gone extends About {
  kind: 'gone';
  identity?: string;
  log?: LogState;
  /** When the log was last seen to be there. */
  lastSeenAt?: number;
  /** No log was ever seen at the location, so this only overrules runs that report a table in this format. */
  unseen?: TableFormat;
  /** From a replayed old event, so anything that the catalog has learnt since takes precedence. */
  replayed?: true;
}

export interface Structure extends About {
  kind: 'structure';
  columns: SourceColumn[];
  /** `whole` lists every column, `some` may omit any, and `names` is a guess, used only without a whole schema. */
  covers: 'whole' | 'some' | 'names';
  /** Top-level columns only. Without a type, a column is partitioned by its value. */
  partitions?: PartitionColumn[];
  /** Top-level columns. An empty list states that the table has no primary key. */
  primaryKey?: string[];
  tableType?: 'Regular' | 'Iceberg' | 'View' | 'MaterializedView';
  /** A view's SQL. */
  definition?: string;
}

export interface TagChoice {
  /** Tags or glossary terms; the first that exists is used. */
  existing: string[];
  /** The tag to create if none of `existing` exists. */
  otherwise?: { classification: string; name: string };
}

export interface EdgeFact extends About {
  kind: 'edge';
  from: Dataset;
  /** Without a `kind`, the source did not say, or an earlier release stored the mapping. */
  mappings: { from: ColumnPath; to: ColumnPath; kind?: DependencyKind }[];
  /** Columns that are read and give no value, so the catalog gets no mapping. With `to`, they bear on one column only. */
  indirect?: { from: ColumnPath; to?: ColumnPath; kind: IndirectKind }[];
  /** No column is read but those in `mappings` and `indirect`. */
  traced?: true;
  sql?: string;
  pipeline?: Dataset;
  /** An edge from a pipeline, desired only while no ordinary edge into this dataset names that pipeline. */
  fallback?: true;
}

export interface Job extends About {
  kind: 'job';
  tasks: { name: string; downstream: string[] }[];
}

/** One object of a registered contract is about this dataset. The contract's text is the checkpoint of the scope. */
export interface ContractFact extends About {
  kind: 'contract';
  id: string;
  object: string;
  physicalName: string;
  /** Of the text. */
  digest: string;
}

export type Fact =
  | Exists
  | Gone
  | Structure
  | EdgeFact
  | Job
  | ContractFact
  | (About & { kind: 'properties'; values: PropertyValues })
  /** Values for custom properties that somebody else has defined. A reference is `{type, fqn}`. */
  | (About & { kind: 'extension'; values: Record<string, unknown> })
  | (About & { kind: 'model'; model: Omit<DataModel, 'upstream'>; upstream: Dataset[] })
  /** With `overwrite`, here and on owners, the value replaces even a person's. */
  | (About & { kind: 'description'; column?: ColumnPath; text: string; overwrite?: true })
  /** With an `origin`, the tag was propagated from the column of that FQN. */
  | (About & { kind: 'tag'; column?: ColumnPath; tag: TagChoice; origin?: string })
  /** With `spellings` there is one owner: the first of them that the catalog has. */
  | (About & { kind: 'owners'; names: string[]; spellings?: string[]; overwrite?: true })
  | (About & { kind: 'domain'; name: string })
  | (About & { kind: 'dataProduct'; name: string })
  /** The location holds the table of this name. */
  | (About & { kind: 'alias'; name: Dataset })
  /**
   * An `inferred` rename moves known facts, but does not prove that the table exists. `turn` distinguishes repeated
   * renames between the same two names, and `identity` is the table's id.
   */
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
  /** Omitted for current state read under the function's lock: the claim then gets the stored stamp plus one. */
  stamp?: number;
  /** Discards the scope's stored claim first, whatever its stamp. */
  erases?: true;
  /** With an edition, the facts replace the stored ones entirely or not at all, as `withEdition` decides. */
  edition?: Edition;
  facts: Fact[];
}

export type StoredClaim = Required<Omit<Claim, 'erases' | 'edition'>> & { editions?: Editions };

export function endsName({ kind }: Fact): boolean {
  return kind === 'gone' || kind === 'renamed';
}

/** A newer stamp replaces the scope's facts, an equal one adds to them, and an older one is ignored. */
export function combine(before: StoredClaim | undefined, claim: Claim): StoredClaim {
  const stored = claim.erases ? undefined : before;
  const { scope, source, edition } = claim;
  if (edition) {
    const next = withEdition(stored?.editions ?? editionsAt(stored?.stamp ?? 0), edition);
    if (stored && !next) return stored;
    const facts = stored && !next?.wins ? stored.facts : inOrder(claim.facts);
    // Here the stamp is just a counter. Raising it ensures that a losing edition is stored as seen too.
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
