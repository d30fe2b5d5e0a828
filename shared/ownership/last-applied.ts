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
} from '../catalog/entities.ts';
import type { Source } from '../claims/claim.ts';
import type { Dataset } from '../claims/dataset.ts';
import { Collection } from '../ledger/collection.ts';
import type { ColumnRef, KnownColumn } from './column-ref.ts';
import type { SavedEdge } from './mappings.ts';
import type { Marks } from './ownership.ts';
import type { Slot, Slots } from './slots.ts';

/** By `lakeline forget`, by an exclusion, or by a change of evidence. */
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
  /** Its primary key, and its dbt model, are ours to take away. */
  keyed?: boolean;
  modelled?: boolean;
  columns: Record<ColumnKey, KnownColumn>;
  history: ColumnEvent[];
  /** The source's id for the table, within which its column ids hold. */
  identity?: string;
  /** The table that it stood for before its found structure returned. Its columns still have that table's ids. */
  lastIdentity?: string;
  /** The location that we wrote, which is therefore no evidence of anything. */
  location?: string;
  /** The strongest source that last said it exists. */
  source?: Source;
  /** The digest of the goal that it had in full when we last saw it. */
  reached?: string;
  /** The newest commit that we have acted on. */
  commit?: string;
  /** The reason for which we deleted it. It outlasts a restore by somebody else, so that we delete once. */
  retiredFor?: string;
  /** It is deleted, and we did it. */
  retired?: true;
  /** Its datasets went to this entity. */
  movedTo?: EntityName;
  /** What people had written when they went. If it is outdated, the next table of this name does not inherit it. */
  leftBehind?: { slots: Slots; properties: Record<string, unknown>; outdated: boolean; shared?: true };
  /** The server shows no edges of a deleted entity, and a later move needs them. */
  edgesWhenRetired?: { all: Edge[]; others: Edge[] };
  /** Repairs that wait for the edge's other end, since an edge with a deleted end takes no write. */
  owedEdges?: SavedEdge[];
  found?: FoundStructure;
  /** Digests of what others had written before we first changed the structure. */
  foundCuration?: Record<Slot, string>;
  /** Other people's values that ours have replaced. They return when ours are retracted. */
  replaced?: { slots?: Slots; properties?: Record<string, unknown>; model?: DataModel };
  kept?: Kept[];
  keptEdges?: KeptEdge[];
  /** These datasets went elsewhere and left their curation, so it is not that of any other which comes. */
  curatedFor?: Dataset[];
  /** Claims on it were taken back, as opposed to outdated. It is cleared once a source has shaped it again. */
  withdrawn?: Withdrawal;
  /** Its test cases have to be looked through, and these datasets' profiles deleted. */
  staleRecords?: Dataset[];
  /** The entity when we last saw it, by which to tell that one of the two was restored from a backup. */
  seen?: { updatedAt: number; version: number; properties: string };
  /** Its `updatedAt` just before a table moved into the place that another had left. */
  enteredAt?: number;
  /** Our properties were changed without the ledger, which may be from a backup and not know of records up to then. */
  unknownUntil?: number;
  columnIds?: ColumnIds;
  /** After a restore: the columns as the history left them. */
  claimed?: Record<ColumnKey, KnownColumn>;
  /** The catalog was restored from before a move out of it, which has to be made again. */
  redo?: { dataset: Dataset; copy: boolean; lasting: boolean; edges: LastAppliedEdge[] };
}

/** An entity that the catalog holds, live or soft-deleted, with our account of it. */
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
  /** Columns that somebody else dropped or retyped, at which the server lost their tags and mappings. */
  disturbed: ColumnKey[];
  /** The dropped columns, by which to know them when they return. */
  dropped?: Record<ColumnKey, ColumnRef>;
  /** After a restore from a backup, the catalog's edges and the claims have different changes to follow. */
  only?: 'edges' | 'claims';
}

/**
 * Fingerprints of values that were ours and no longer are, newest last. A catalog that is restored from a backup
 * shows such values again, and only these tell them from a person's.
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
  /** On an edge that we did not draw: who else has written to it. Our own writes hide that in the catalog. */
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

/** What others wrote on a column that is not there now. It is put back, as theirs, when the column is. */
export interface Kept {
  ref: ColumnRef;
  /** Their values, and their removals of ours, without the column's key. */
  slots: Slots;
  removed: Marks;
  column?: Pick<Column, 'constraint' | 'extension'>;
  /** The table's constraints that named the column. */
  constraints?: Entity['tableConstraints'];
  /** Another table took the entity, so this returns only with its own table. */
  strict?: true;
  /** It has been put back. It is kept for a catalog that is restored from before that. */
  returned?: true;
}

/** Other people's part of an edge, while one of its ends or columns is not there. */
export interface KeptEdge {
  from: End;
  to: End;
  /** Absent where the edge is still drawn, and only mappings wait. */
  details?: EdgeDetails;
  mappings: { from: EndColumn; to: EndColumn; function?: string }[];
}

export type End = { type: string; fqn: string; id?: string };

export type EndColumn = ColumnRef & { suffix: string };

export interface ColumnIds {
  /** For each name that has changed hands: the column that had it first, if any did. */
  first: Record<ColumnKey, SourceIdentity | null>;
  /** The custom property as we last saw it. */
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
