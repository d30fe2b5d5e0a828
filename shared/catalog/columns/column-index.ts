import { groupBy } from '../../util/collections.ts';
import type { Column } from '../entities.ts';
import { joinFqn, safeName } from '../fqn.ts';

/**
 * Names a column within its entity: a dot, then its path as in an FQN. It is in lower case, since the
 * server ignores case when it matches columns, unless a sibling differs only in case.
 */
export type ColumnKey = string;

/** The key of the entity itself. */
export const WHOLE: ColumnKey = '';

export interface Indexed {
  key: ColumnKey;
  /** The column's FQN less the entity's, spelled as the catalog spells it. */
  suffix: string;
  column: Column;
}

/** Every column at every depth, parents first. */
export function indexColumns(columns: Column[]): Indexed[] {
  const all: Indexed[] = [];
  function add(siblings: Column[], parent: Omit<Indexed, 'column'>): void {
    const spellings = groupBy(siblings, (column) => column.name.toLowerCase());
    for (const column of siblings) {
      const part = `.${joinFqn([column.name])}`;
      const alone = spellings.size === siblings.length || spellings.get(column.name.toLowerCase())?.length === 1;
      const entry = { key: parent.key + (alone ? part.toLowerCase() : part), suffix: parent.suffix + part, column };
      all.push(entry);
      if (column.children?.length) add(column.children, entry);
    }
  }
  add(columns, { key: WHOLE, suffix: '' });
  return all;
}

/** The key for a column's FQN suffix, whether or not the entity has that column. */
export function keyOfSuffix(suffix: string, known: Record<ColumnKey, unknown>): ColumnKey {
  return suffix in known ? suffix : suffix.toLowerCase();
}

export function keyOfPath(path: string[], known: Record<ColumnKey, unknown>): ColumnKey {
  return path.length === 0 ? WHOLE : keyOfSuffix(`.${joinFqn(path.map(safeName))}`, known);
}

/** Where each changed column went: to another key, or nowhere. Unchanged columns are left out. */
export type ColumnMoves = Record<ColumnKey, ColumnKey | null>;

export function moved(key: ColumnKey, moves: ColumnMoves): ColumnKey | null {
  const target = moves[key];
  return target === undefined ? key : target;
}

/** Finds top-level columns by the source's names for them, in any letter case. */
export function columnFinder(columns: Column[] = []): (spelling: string) => Column | undefined {
  let byAnyCase: Map<string, Column[]> | undefined;
  return (spelling) => {
    byAnyCase ??= groupBy(columns, (column) => column.name.toLowerCase());
    const name = safeName(spelling);
    const alike = byAnyCase.get(name.toLowerCase());
    return alike?.find((one) => one.name === name) ?? alike?.[0];
  };
}
