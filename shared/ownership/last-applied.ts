import type { Observed } from '../catalog/catalog.ts';
import type { ColumnKey, ColumnMoves } from '../catalog/columns/column-index.ts';
import {
  type Column,
  type DataModel,
  type Edge,
  type EdgeDetails,
  type EdgeEnd,
  type Entity,
  type EntityName,
  entityKey,
  type TagLabel,
} from '../catalog/entities.ts';
import type { Source } from '../claims/claim.ts';
import type { Dataset } from '../claims/dataset.ts';
import { Collection } from '../ledger/collection.ts';
import type { ColumnRef, KnownColumn } from './column-ref.ts';
import type { SavedEdge } from './mappings.ts';
import type { Marks } from './ownership.ts';
import type { Slot, Slots } from './slots.ts';

/** Why claims were taken back: by `lakeline forget`, by an exclusion, or by a change of evidence. */
export type Withdrawal = 'forgotten' | 'excluded' | 'corrected';

/** What we wrote to an entity, and how it looked when we last saw it. */
export interface LastApplied {
  entity: EntityName;
  id: string;
  live: boolean;
  created: boolean;
  /** Its columns came from runs, and no connector has taken the table over. */
  ownsStructure: boolean;
  sourceHash?: string;
  marks: Marks;
  former?: PastValues;
  properties: string[];
  tasks: string[];
  /** Whether we set the primary key (`keyed`) or the dbt model (`modelled`), and so may remove it. */
  keyed?: boolean;
  modelled?: boolean;
  columns: Record<ColumnKey, KnownColumn>;
  history: ColumnEvent[];
  /** The source's id for the table. Column ids are comparable only within one identity. */
  identity?: string;
  /** The `identity` from before the found structure was put back. The columns still have that table's ids. */
  lastIdentity?: string;
  /** The location that we wrote, which the resolver must therefore not take as evidence. */
  location?: string;
  /** The strongest source that last reported that the entity exists. */
  source?: Source;
  /** The digest of the desired state, if the entity fully matched it when we last saw it. */
  reached?: string;
  /** The newest commit that we have acted on. */
  commit?: string;
  /** Why we deleted the entity. It is kept after somebody restores the entity, so that we delete only once. */
  retiredFor?: string;
  /** The entity is deleted, and we deleted it. */
  retired?: true;
  /** The entity that this one's datasets moved to. */
  movedTo?: EntityName;
  /**
   * What people had written, and which desired values they had `removed`, when the datasets moved away. If `outdated`,
   * the next table here does not inherit it.
   */
  leftBehind?: {
    slots: Slots;
    properties: Record<string, unknown>;
    removed?: Slot[];
    /** The entity's `updatedAt` then. */
    at?: number;
    outdated: boolean;
    shared?: true;
  };
  /** When others wrote each of their values. Only a table with an `identity` has them. */
  dates?: Dates;
  /** The dates of values that a write brings from elsewhere. Each counts once the entity shows its value. */
  arrivingDates?: Dates;
  /** Saved at deletion: the server shows no edges of a deleted entity, and a later move needs them. */
  edgesWhenRetired?: { all: Edge[]; others: OthersEdge[] };
  /** Edge repairs that wait for the other end to be restored, since an edge with a deleted end cannot be written. */
  owedEdges?: SavedEdge[];
  /** The ids of the test pipelines that our deletion took off schedule, or `unknown` if it was not noted. */
  unscheduled?: string[] | 'unknown';
  found?: FoundStructure;
  /** Digests of what others had written before we first changed the structure. */
  foundCuration?: Record<Slot, string>;
  /** Other people's values that ours have replaced. They return when ours are retracted. */
  replaced?: { slots?: Slots; properties?: Record<string, unknown>; model?: DataModel };
  kept?: Kept[];
  keptEdges?: KeptEdge[];
  /** People's tags on a pipeline's tasks, which the server does not take now. */
  withheldTaskLabels?: { task: string; label: TagLabel }[];
  /** Datasets that were displaced and left their curation here. No other dataset that arrives inherits it. */
  curatedFor?: Dataset[];
  /** Claims on the entity were taken back, not just outdated. Cleared once a source says again that it exists. */
  withdrawn?: Withdrawal;
  /** Set while records need cleaning up: test cases are checked, and these datasets' profiles are deleted. */
  staleRecords?: Dataset[];
  /** The entity as we last saw it, used to detect that the catalog or the ledger was restored from a backup. */
  seen?: { updatedAt: number; version: number; properties: string };
  /** The entity's `updatedAt` just before a table moved into it, after another had moved out. */
  enteredAt?: number;
  /** The latest moves here from deleted entities, each with this entity's `updatedAt` just before it. */
  arrivals?: { from: EntityName; after: number }[];
  /** The catalog was restored to before the move out of this entity, which was deleted already and so does not show it. */
  isMoveUndone?: true;
  /** Our properties changed without the ledger knowing, so a restored ledger may miss records sent until this time. */
  unknownUntil?: number;
  /** The location of a table that we put here without the ledger knowing, so its claims on the entity are outdated. */
  unknownLocation?: string;
  columnIds?: ColumnIds;
  /** After a restore from a backup: the columns as of the end of `history`, which claims still refer to. */
  claimed?: Record<ColumnKey, KnownColumn>;
  /** The catalog was restored to before a move out of this entity, so the move has to be made again. */
  redo?: { dataset: Dataset; copy: boolean; lasting: boolean; edges: LastAppliedEdge[] };
}

/** A value was written by `at`, on the catalog's clock. Without a `digest`, it was removed by then. */
export interface Dated {
  at: number;
  digest?: string;
}

export type Dates = Record<Slot, Dated>;

/** An entity that exists in the catalog, live or soft-deleted, with its last applied state. */
export interface Present {
  observed: Observed;
  lastApplied: LastApplied;
}

export function endOf({ entity, id }: LastApplied): EdgeEnd {
  return { ...entity, id };
}

export const appliedEntities: Collection<LastApplied> = new Collection<LastApplied>('written', (lastApplied) =>
  entityKey(lastApplied.entity),
);

export function nothingApplied(entity: EntityName, id: string): LastApplied {
  const empty = { marks: {}, properties: [], tasks: [], columns: {}, history: [] };
  return { entity, id, live: true, created: false, ownsStructure: false, ...empty };
}

/** Something that happened to an entity's columns, which its edges and older claims have to follow. */
export interface ColumnEvent {
  serial: number;
  at: number;
  /** Our own renames and drops. */
  moves: ColumnMoves;
  /** Columns that somebody else dropped or retyped, which makes the server discard their tags and mappings. */
  disturbed: ColumnKey[];
  /** References to the dropped columns, to recognise them if they return. */
  dropped?: Record<ColumnKey, ColumnRef>;
  /** After a restore from a backup, the catalog's edges and the claims have different changes to follow. */
  only?: 'edges' | 'claims';
}

/**
 * Fingerprints of values that we once wrote and have since replaced or removed, newest last. A catalog restored from a
 * backup shows such values again, and only these fingerprints tell them from a person's.
 */
export type PastValues = string[];

/** What we wrote to an edge. */
export interface LastAppliedEdge {
  /** `serial` is the last event in that end's column history which the marks have followed. */
  from: EntityName & { id: string; serial: number };
  to: EntityName & { id: string; serial: number };
  marks: Marks;
  /** The marks of a write that was stored before it was sent, and has not been confirmed. */
  intended?: Marks;
  /** On an edge that we did not create: its other authors, since our own writes replace `updatedBy` in the catalog. */
  authors?: string[];
  /** The edge's `updatedAt` when `authors` was last brought up to date. */
  seenAt?: number;
  /** The digest of an adopted edge's description, which is no reason to keep the edge. */
  description?: string;
}

export function edgeKey({ from, to }: Record<'from' | 'to', { type: string; fqn: string }>): string {
  return `${entityKey(from)}\n${entityKey(to)}`;
}

export const appliedEdges: Collection<LastAppliedEdge> = new Collection<LastAppliedEdge>('edges', edgeKey, (edge) =>
  entityKey(edge.to),
);

/** What others wrote on a column that is now absent. It is put back, still owned by them, when the column returns. */
export interface Kept {
  ref: ColumnRef;
  /** Their values, and in `removed` their removals of our values. The slots omit the column's key. */
  slots: Slots;
  removed: Marks;
  dates?: Dates;
  /** Only an earlier release stored `extension` here, and not in `slots`. */
  column?: Pick<Column, 'constraint' | 'extension'>;
  /** Their custom properties of the table itself, in a `strict` entry. */
  properties?: Record<string, unknown>;
  /** The table's constraints that named the column. */
  constraints?: Entity['tableConstraints'];
  /** Another table took over the entity, so this is put back only for the table that it was written on. */
  strict?: true;
  /** Its column or entity is there, but the server does not take these values now. */
  withheld?: true;
  /** Already put back, and kept in case the catalog is restored to before that. */
  returned?: true;
}

/** Other people's part of an edge, as it was read. */
export interface OthersEdge extends Edge {
  /** The column that each mapped suffix meant then, since an end may rename its columns before the edge is drawn again. */
  columns?: Record<'from' | 'to', Record<string, ColumnRef>>;
}

/** Other people's part of an edge, while one of its ends or columns is not there. */
export interface KeptEdge {
  from: End;
  to: End;
  /** Absent if the edge still exists and only its mappings wait. */
  details?: EdgeDetails;
  mappings: { from: EndColumn; to: EndColumn; function?: string }[];
}

export type End = { type: string; fqn: string; id?: string };

export type EndColumn = ColumnRef & { suffix: string };

export interface ColumnIds {
  /** For each name that has passed to another column: the column that had it first on this entity, or null. */
  first: Record<ColumnKey, SourceIdentity | null>;
  /** The `lakelineColumnIds` custom property as we last saw it. */
  shown?: string;
}

type SourceIdentity = KnownColumn['source'];

/** The structure that somebody else had given an entity before we changed it. It returns when our claims are gone. */
export interface FoundStructure extends Shape {
  columns: Column[];
}

type Shape = Pick<
  Entity,
  'tablePartition' | 'tableConstraints' | 'tableType' | 'schemaDefinition' | 'locationPath' | 'fullPath' | 'prefix'
>;

/** An entity as a plan has it so far, and what will be stored as last applied once that is sent. */
export interface Draft {
  doc: Partial<Entity>;
  lastApplied: LastApplied;
}
