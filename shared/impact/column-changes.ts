import { type ColumnMoves, indexColumns, moved } from '../catalog/columns/column-index.ts';
import { sameDisplay, signatureOf } from '../catalog/columns/equivalence.ts';
import type { Column } from '../catalog/entities.ts';
import type { SchemaChange } from './model.ts';

/** The drops, renames and retypes between two schemas. A field dropped or renamed with its parent is not listed. */
export function columnChanges(before: Column[], after: Column[], moves: ColumnMoves): SchemaChange[] {
  const successors = new Map(indexColumns(after).map((entry) => [entry.key, entry]));
  const goneWithParent = new Set<Column>();
  return indexColumns(before).flatMap(({ key, suffix, column: old }): SchemaChange[] => {
    const column = suffix.slice(1);
    const next = successors.get(moved(key, moves) ?? '');
    if (!next) {
      for (const child of old.children ?? []) goneWithParent.add(child);
      return goneWithParent.has(old)
        ? []
        : [{ change: 'drop', column, ...(successors.has(key) && { replaced: true }) }];
    }
    const changes: SchemaChange[] = [];
    if (old.name !== next.column.name) changes.push({ change: 'rename', column, to: next.suffix.slice(1) });
    if (isRetyped(old, next.column))
      changes.push({ change: 'retype', column, from: typeText(old), to: typeText(next.column) });
    return changes;
  });
}

export function typeText({ dataTypeDisplay, dataType }: Column): string {
  return dataTypeDisplay ?? dataType.toLowerCase();
}

/** A struct's display changes with any of its fields, so it is ignored: the fields are compared separately. */
function isRetyped(old: Column, next: Column): boolean {
  if (signatureOf(old) !== signatureOf(next)) return true;
  return !(old.children?.length && next.children?.length) && !sameDisplay(old, next);
}
