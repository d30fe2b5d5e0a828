import { type ColumnKey, type ColumnMoves, WHOLE } from '../catalog/columns/column-index.ts';
import { parentFqn } from '../catalog/fqn.ts';

export interface KnownColumn {
  suffix: string;
  signature: string;
  /** The column as its source last stated it. */
  source?: { name: string; type: string; id?: string };
  /** The column's key in the entity's `FoundStructure`. */
  found?: ColumnKey;
  /** Set on a column that is kept although no source states it. A whole schema newer than this removes it. */
  sparedAt?: number;
}

/** A table's columns, with the source's id for the table. */
export interface Layout {
  identity?: string;
  columns: Record<ColumnKey, KnownColumn>;
}

/** Identifies a column across renames, a drop and return, and a move of its table. */
export interface ColumnRef {
  key: ColumnKey;
  identity?: string;
  /** The source's ids for the column and its parents. */
  ids?: string;
}

/** Until a table turns column mapping on, a column's id is its name. */
export function idOf(source: KnownColumn['source']): string | undefined {
  return source?.id ?? source?.name;
}

export function refTo(key: ColumnKey, { identity, columns }: Layout): ColumnRef {
  return { key, identity, ids: identity === undefined ? undefined : idsOf(key, columns) };
}

/** Finds a column by id if the layout is of the same table and the source has ids, and otherwise by name. */
export function columnAt({ key, identity, ids }: ColumnRef, layout: Layout): ColumnKey | undefined {
  if (key === WHOLE) return WHOLE;
  const namesake = layout.columns[key];
  if (ids === undefined || identity !== layout.identity) return namesake && key;
  return keysByIds(layout.columns).get(ids) ?? (namesake && namesake.source?.id === undefined ? key : undefined);
}

function idsOf(key: ColumnKey, columns: Layout['columns']): string | undefined {
  const [id, parent] = [idOf(columns[key]?.source), parentFqn(key)];
  return id === undefined || parent === '' ? id : `${idsOf(`.${parent}`, columns)}\n${id}`;
}

const indexes = new WeakMap<Layout['columns'], Map<string | undefined, ColumnKey>>();

function keysByIds(columns: Layout['columns']): Map<string | undefined, ColumnKey> {
  const index = indexes.get(columns) ?? new Map(Object.keys(columns).map((key) => [idsOf(key, columns), key]));
  indexes.set(columns, index);
  return index;
}

/** Where each column of one layout is in another. */
export function movesBetween(before: Layout, after: Layout): ColumnMoves {
  const all = Object.keys(before.columns).map((key) => [key, columnAt(refTo(key, before), after) ?? null]);
  return Object.fromEntries(all.filter(([key, target]) => key !== target));
}
