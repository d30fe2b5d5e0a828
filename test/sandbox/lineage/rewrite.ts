import { diffParts, partsOf } from '../entities/parts.ts';
import type { ColumnMapping, Entity, Row } from '../model.ts';
import type { Call } from '../router.ts';
import { same } from '../values.ts';

/** The new name of each changed column, or undefined for one that is gone. */
type Fates = Map<string | undefined, string | undefined>;

/**
 * Follows a table's column changes into its edges. A renamed or retyped column counts as dropped, and each edge that
 * is touched has its SQL overwritten with the `schemaDefinition` of the table as `written`.
 */
export function rewriteColumnLineage(call: Call, table: Row, before: Entity, after: Entity, written: Entity): void {
  if (table.kind.type !== 'table') return;
  const fates = columnFates(before, after);
  if (fates.size === 0) return;
  for (const edge of call.store.edges.touching(table)) {
    if (edge.to !== table && !(edge.from === table && edge.to.kind.type === 'table')) continue;
    const columnsLineage = (edge.details.columnsLineage ?? []).flatMap((mapping) => follow(mapping, fates));
    if (same(columnsLineage, edge.details.columnsLineage)) continue;
    edge.details = {
      ...edge.details,
      columnsLineage,
      sqlQuery: written.schemaDefinition as string | undefined,
      updatedAt: call.store.now(),
      updatedBy: call.user.name,
    };
  }
}

function columnFates(before: Entity, after: Entity): Fates {
  const { kept, dropped } = diffParts(partsOf(before), partsOf(after));
  // The children of a dropped struct are not visited, so their mappings are left dangling.
  const fates: Fates = new Map(dropped.map((column) => [column.fullyQualifiedName, undefined]));
  for (const [{ fullyQualifiedName: oldName }, { fullyQualifiedName: newName }] of kept) {
    if (oldName !== newName) fates.set(oldName, newName);
  }
  return fates;
}

function follow(mapping: ColumnMapping, fates: Fates): ColumnMapping[] {
  const fateOf = (name: string | undefined): string | undefined => (fates.has(name) ? fates.get(name) : name);
  const toColumn = fateOf(mapping.toColumn);
  const fromColumns = (mapping.fromColumns ?? []).flatMap((name) => fateOf(name) ?? []);
  return toColumn && fromColumns.length > 0 ? [{ ...mapping, toColumn, fromColumns }] : [];
}
