import { ignoring } from '../../catalog/api.ts';
import { entityKey } from '../../catalog/entities.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEntities } from '../../ownership/last-applied.ts';
import type { SchemaTable } from '../plan/plan.ts';
import type { Session } from '../state/session.ts';

// The server deletes a schema together with its tables, and restores even those that were dropped before.

export function tableKey({ fullyQualifiedName }: SchemaTable): string {
  return entityKey({ type: 'table', fqn: fullyQualifiedName });
}

/** A schema's tables, deleted ones too, read once all of them are locked. */
export async function lockedTables({ catalog }: Session, lock: Lock, schema: string): Promise<SchemaTable[]> {
  for (;;) {
    const tables: SchemaTable[] = [];
    for await (const { id, fullyQualifiedName, deleted } of catalog.tablesIn(schema))
      tables.push({ id, fullyQualifiedName, deleted });
    if (!(await lock.extend(tables.map(tableKey)))) return tables;
  }
}

/** Deletes again the tables that came back with their schema. */
export async function deleteAgain({ catalog, ledger }: Session, tables: SchemaTable[]): Promise<void> {
  // After a crash, another worker may have put one of these tables back into use.
  const inUse = new Set(
    (await ledger.getAll(appliedEntities, tables.map(tableKey))).filter(({ live }) => live).map(({ id }) => id),
  );
  for (const table of tables.filter(({ id }) => !inUse.has(id)))
    await catalog.softDelete('table', table).catch(ignoring(404));
}
