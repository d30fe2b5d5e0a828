// The catalog and the ledger may each be restored from a backup, so the ledger alone cannot say which source column a
// catalog name means. A patch that gives a name to another column therefore records the id in a custom property.

import * as z from 'zod';
import type { Observed } from '../../catalog/catalog.ts';
import { type ColumnKey, indexColumns } from '../../catalog/columns/column-index.ts';
import { signatureOf } from '../../catalog/columns/equivalence.ts';
import { columnsOf, type Entity } from '../../catalog/entities.ts';
import { type Config, propertyNameIn } from '../../config/schema.ts';
import { withEvent } from '../../ownership/column-history.ts';
import { idOf, type Layout, movesBetween } from '../../ownership/column-ref.ts';
import type { ColumnIds, LastApplied, Present } from '../../ownership/last-applied.ts';
import { propertiesShown } from '../../ownership/observe.ts';
import { moveSlots } from '../../ownership/slots.ts';
import { parseOrUndefined } from '../../sources/delta/format/json.ts';
import { canonicalJson, digest } from '../../util/collections.ts';
import type { Origin } from '../state/move.ts';

const shownSchema = z.object({ table: z.string(), ids: z.record(z.string(), z.string()) });

export function hasIds({ columns }: Layout): boolean {
  return Object.values(columns).some(({ source }) => source?.id !== undefined);
}

/** Records the names that pass from one column to another between two layouts. */
export function trackedIds(before: Layout & Pick<LastApplied, 'columnIds'>, after: Layout): ColumnIds | undefined {
  if (before.identity !== undefined && before.identity !== after.identity) return undefined;
  if (before.identity === undefined || !hasIds(after)) return before.columnIds;
  const first = { ...before.columnIds?.first };
  for (const [key, target] of Object.entries(movesBetween(before, after))) {
    if (!before.columns[key]?.source) continue;
    for (const name of target === null ? [key] : [key, target]) {
      if (!(name in first)) first[name] = before.columns[name]?.source ?? null;
    }
  }
  return Object.keys(first).length > 0 ? { ...before.columnIds, first } : before.columnIds;
}

/**
 * A table that moves takes along which names have changed hands, so that they stay listed. Their first columns are those
 * that this entity had, since a backup of it from before the listing shows these.
 */
export function broughtIds(origins: Origin[], after: LastApplied): ColumnIds | undefined {
  const own = origins.filter(({ identity }) => identity !== undefined && identity === after.identity);
  const keys = own.flatMap((origin) => Object.keys(trackedIds(origin, after)?.first ?? {}));
  const first = Object.fromEntries(keys.map((key) => [key, after.columns[key]?.source ?? null]));
  return keys.length > 0 ? { ...after.columnIds, first: { ...first, ...after.columnIds?.first } } : after.columnIds;
}

/**
 * The custom property's value: the column id behind each name that has changed hands. A name that is back with its first
 * column stays listed, or a restored ledger could not tell the way back from an erased property.
 */
export function idsToShow({ columnIds, columns, identity }: LastApplied): string | undefined {
  const ids = Object.keys(columnIds?.first ?? {}).flatMap((key) => {
    const id = columns[key]?.source?.id;
    return id === undefined ? [] : [[key, id]];
  });
  return ids.length > 0 ? canonicalJson({ table: tableOf(identity), ids: Object.fromEntries(ids) }) : undefined;
}

export function idsShown(config: Config, { extension }: Partial<Entity>): string | undefined {
  return extension?.[propertyNameIn(config, 'lakelineColumnIds') ?? '']?.toString();
}

/** The last applied state, corrected to the column ids in the catalog's custom property where the two differ. */
export function withShownIds(config: Config, stored: LastApplied, observed: Observed): LastApplied {
  const shown = idsShown(config, observed);
  const shownColumns = indexColumns(columnsOf(stored.entity.type, observed));
  // Dropping a column leaves the property as it was, so only the column itself shows that the drop was undone.
  const isDropUndone = shownColumns.some(({ key }) => stored.columnIds?.first[key] && !(key in stored.columns));
  if (observed.extensionHidden || (shown === stored.columnIds?.shown && !isDropUndone)) return stored;
  const first = { ...stored.columnIds?.first };
  const unchanged = { ...stored, columnIds: { first, shown } };
  const stated = parseShown(shown, stored.identity);
  if (!stated || !propertyNameIn(config, 'lakelineColumnIds') || (!shown && wasOnlyErased(stored, observed)))
    return unchanged;

  const { ids } = stated;
  if (stored.identity === undefined) for (const key of Object.keys(ids)) first[key] = null;
  if (stated.table !== tableOf(stored.identity)) return unchanged;

  const columns = identified(shownColumns, ids, stored);
  const live = { identity: stored.identity, columns };
  const moves = movesBetween(stored, live);
  for (const key of Object.keys(ids)) if (!(key in first)) first[key] = stored.columns[key]?.source ?? null;
  return {
    ...stored,
    columns,
    columnIds: trackedIds(unchanged, live),
    claimed: stored.claimed ?? stored.columns,
    marks: moveSlots(stored.marks, moves),
    dates: stored.dates && moveSlots(stored.dates, moves),
    history: withEvent(stored.history, { at: observed.updatedAt, moves, disturbed: [], only: 'edges' }),
  };
}

/**
 * For an entity that a restored ledger does not know: its columns' ids, worked out from another entity of the same table.
 * Undefined if the entity says that it is of another table.
 */
export function withIdsOf(config: Config, { observed, lastApplied }: Present, other: Origin): LastApplied | undefined {
  const shown = idsShown(config, observed);
  const stated = parseShown(shown, other.identity);
  if (observed.extensionHidden || stated?.table !== tableOf(other.identity)) return undefined;
  const sources = identified(indexColumns(columnsOf(lastApplied.entity.type, observed)), stated.ids, other);
  const columns = Object.entries(lastApplied.columns).map(([key, known]) => [
    key,
    { ...known, source: sources[key]?.source },
  ]);
  const firstHere = Object.keys(stated.ids).map((key) => [key, other.columns[key]?.source ?? null]);
  const first = { ...Object.fromEntries(firstHere), ...other.columnIds?.first };
  return {
    ...lastApplied,
    identity: other.identity,
    columns: Object.fromEntries(columns),
    columnIds: { first, shown },
  };
}

function parseShown(shown: string | undefined, identity: string | undefined): z.output<typeof shownSchema> | undefined {
  return shown === undefined
    ? { table: tableOf(identity), ids: {} }
    : shownSchema.safeParse(parseOrUndefined(shown)).data;
}

/** A column has the id that the property gives it, or else it is the first that had its name. */
function identified(
  shown: ReturnType<typeof indexColumns>,
  ids: Record<ColumnKey, string>,
  stored: Origin,
): LastApplied['columns'] {
  const byId = new Map(Object.values(stored.columns).map((known) => [idOf(known.source), known]));
  const columns: LastApplied['columns'] = {};
  for (const { key, suffix, column } of shown) {
    const id = ids[key] ?? idOf(stored.columnIds?.first[key] ?? undefined);
    const known = id === undefined || id === idOf(stored.columns[key]?.source) ? stored.columns[key] : byId.get(id);
    const source = id === undefined ? known?.source : { type: '', ...known?.source, name: column.name, id };
    columns[key] = { ...known, suffix, signature: signatureOf(column), source };
  }
  return columns;
}

/** Whether somebody merely cleared the property, as opposed to the catalog being restored from a backup. */
function wasOnlyErased(stored: LastApplied, observed: Observed): boolean {
  const { seen } = stored;
  return (
    seen !== undefined &&
    observed.version > seen.version &&
    ['', seen.properties].includes(propertiesShown(stored, observed))
  );
}

/** A short digest of the table's identity, since column ids are valid only within one table. */
function tableOf(identity: string | undefined): string {
  return digest(identity).slice(0, 8);
}
