import type { Held } from '../catalog/catalog.ts';
import { type ColumnKey, indexColumns } from '../catalog/columns/column-index.ts';
import { signatureOf } from '../catalog/columns/equivalence.ts';
import type { DataModel, Edge, EdgeEnd, Entity, EntityName } from '../catalog/entities.ts';
import { columnsOf, entityKey } from '../catalog/entities.ts';
import type { Source } from '../claims/claim.ts';
import type { Dataset } from '../claims/dataset.ts';
import type { ColumnIds } from '../engine/plan/column-ids.ts';
import type { FoundStructure } from '../engine/plan/found.ts';
import type { Kept } from '../engine/plan/kept.ts';
import { reopened } from '../engine/plan/kept.ts';
import type { KeptEdge } from '../engine/write/kept-edges.ts';
import { Shelf } from '../ledger/table.ts';
import { digest } from '../util/collections.ts';
import type { ColumnEvent } from './column-history.ts';
import { withEvent } from './column-history.ts';
import type { WrittenEdge } from './last-applied-edge.ts';
import type { SavedEdge } from './mappings.ts';
import type { Marks } from './ownership.ts';
import { type Former, withFormer } from './past-values.ts';
import type { Slot } from './slots.ts';
import { partsOf, readSlots, type Slots } from './slots.ts';

export interface KnownColumn {
  suffix: string;
  signature: string;
  /** The column as its source last stated it. */
  source?: { name: string; type: string; id?: string };
  /** Its key in the structure that we found. */
  found?: ColumnKey;
  /** No source states it. A whole schema from after this time removes it. */
  sparedAt?: number;
}

/** By `lakeline forget`, by an exclusion, or by a change of evidence. */
export type Withdrawal = 'forgotten' | 'excluded' | 'corrected';

/** What we wrote to an entity, and how it looked when we last saw it. */
export interface Written {
  entity: EntityName;
  id: string;
  live: boolean;
  created: boolean;
  /** Its columns came from runs, and no connector has taken the table over. */
  ownsStructure: boolean;
  sourceHash?: string;
  marks: Marks;
  former?: Former;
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
  leftBehind?: { slots: Slots; properties: Record<string, unknown>; outdated: boolean };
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
  redo?: { dataset: Dataset; copy: boolean; lasting: boolean; edges: WrittenEdge[] };
}

/** An entity that the catalog holds, live or soft-deleted, with our account of it. */
export interface Present {
  held: Held;
  written: Written;
}

export function endOf({ entity, id }: Written): EdgeEnd {
  return { ...entity, id };
}

export const writtenEntities: Shelf<Written> = new Shelf<Written>('written', (written) => entityKey(written.entity));

export function nothingWritten(entity: EntityName, id: string): Written {
  const empty = { marks: {}, properties: [], tasks: [], columns: {}, history: [] };
  return { entity, id, live: true, created: false, ownsStructure: false, ...empty };
}

/** Takes in what the catalog holds now. */
export function observe(entity: EntityName, stored: Written | undefined, held: Held): Written {
  const before =
    stored?.id === held.id
      ? stored
      : { ...nothingWritten(entity, held.id), former: stored && withFormer(stored.former, stored.marks, {}) };
  const columns: Written['columns'] = {};
  for (const { key, suffix, column } of indexColumns(columnsOf(entity.type, held))) {
    columns[key] = { ...before.columns[key], suffix, signature: signatureOf(column) };
  }
  const changed = Object.keys(before.columns).filter(
    (key) => before.columns[key]?.signature !== columns[key]?.signature,
  );
  const disturbed = withDescendants(changed, Object.keys(before.columns));
  return {
    ...before,
    live: !held.deleted,
    ownsStructure: before.ownsStructure && before.sourceHash === held.sourceHash,
    sourceHash: held.sourceHash,
    // A connector has stated the structure anew.
    found: before.sourceHash === held.sourceHash ? before.found : undefined,
    columns,
    kept: reopened(before.kept, { identity: before.identity, columns }),
    seen: held.extensionHidden
      ? before.seen
      : { updatedAt: held.updatedAt, version: held.version, properties: propertiesShown(before, held) },
    ...(!held.deleted && { retired: undefined, edgesWhenRetired: undefined }),
    ...(disturbed.length > 0 && {
      marks: withoutLostMarks(before.marks, new Set(disturbed), readSlots(entity.type, held)),
      history: withEvent(before.history, { at: held.updatedAt, moves: {}, disturbed }),
    }),
  };
}

export function withDescendants(roots: ColumnKey[], all: ColumnKey[]): ColumnKey[] {
  const found = new Set(roots);
  const below = (key: ColumnKey): boolean => [...key.matchAll(/\./g)].some((dot) => found.has(key.slice(0, dot.index)));
  return roots.length === 0 ? [] : all.filter((key) => found.has(key) || below(key));
}

/** A value that vanished together with a change to its column was not removed by a person. */
function withoutLostMarks(marks: Marks, disturbed: Set<ColumnKey>, slots: Slots): Marks {
  return Object.fromEntries(
    Object.entries(marks).filter(([slot]) => slots[slot] !== undefined || !disturbed.has(partsOf(slot).column)),
  );
}

/** The digest of our custom properties, less the one for column ids. */
export function propertiesShown({ properties }: Written, { extension }: Partial<Entity>): string {
  const values = properties.flatMap((name) => extension?.[name] ?? []);
  return values.length > 0 ? digest(values) : '';
}
