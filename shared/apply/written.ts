import type { Held } from '../catalog/catalog.ts';
import type { Edge, EdgeEnd, Entity, EntityName } from '../catalog/entities.ts';
import { columnsOf, entityKey } from '../catalog/entities.ts';
import type { Source } from '../claims/claim.ts';
import { type ColumnKey, type ColumnMoves, indexColumns, keyOfPath, moved } from '../columns/column-index.ts';
import { signatureOf } from '../columns/equivalence.ts';
import { Shelf } from '../ledger/shelf.ts';
import { type Former, withFormer } from './former.ts';
import type { SavedEdge } from './mappings.ts';
import type { Marks } from './ownership.ts';
import { partsOf, readSlots, type Slots } from './slots.ts';

export interface KnownColumn {
  suffix: string;
  signature: string;
  /** The column as its source last stated it. */
  source?: { name: string; type: string; id?: string };
}

/** Something that happened to an entity's columns, which its edges and older claims have to follow. */
export interface ColumnEvent {
  serial: number;
  at: number;
  /** Our own renames and drops. */
  moves: ColumnMoves;
  /** Columns that somebody else dropped or retyped, at which the server lost their tags and mappings. */
  disturbed: ColumnKey[];
}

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

const EVENTS_KEPT = 50;

export function nothingWritten(entity: EntityName, id: string): Written {
  const empty = { marks: {}, properties: [], tasks: [], columns: {}, history: [] };
  return { entity, id, live: true, created: false, ownsStructure: false, ...empty };
}

/** Takes in what the catalog holds now. */
export function observe(entity: EntityName, stored: Written | undefined, held: Entity): Written {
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
    columns,
    ...(!held.deleted && { retired: undefined, edgesWhenRetired: undefined }),
    ...(disturbed.length > 0 && {
      marks: withoutLostMarks(before.marks, new Set(disturbed), readSlots(entity.type, held)),
      history: withEvent(before.history, { at: held.updatedAt, moves: {}, disturbed }),
    }),
  };
}

export function withEvent(history: ColumnEvent[], event: Omit<ColumnEvent, 'serial'>): ColumnEvent[] {
  return [...history, { ...event, serial: lastSerial({ history }) + 1 }].slice(-EVENTS_KEPT);
}

export function lastSerial({ history }: Pick<Written, 'history'>): number {
  return history.at(-1)?.serial ?? 0;
}

/** The column that this path meant at that time: null once it is dropped, though its name may be in use again. */
export function columnMeant(
  { columns, history }: Pick<Written, 'columns' | 'history'>,
  path: string[],
  asOf?: number,
): ColumnKey | null {
  let key: ColumnKey | null = keyOfPath(path, columns);
  if (asOf === undefined) return key;
  for (const event of history) {
    // A name that is no longer in use can only mean the column that left it, whatever the clocks say.
    if (key !== null && (asOf <= event.at || !(key in columns))) key = moved(key, event.moves);
  }
  return key;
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
