// The catalog and the ledger may each be restored from a backup, so the ledger alone cannot say which of the source's
// columns a name in the catalog is. A patch that gives a name to another column therefore says so in a custom property.

import * as z from 'zod';
import type { Observed } from '../../catalog/catalog.ts';
import { type ColumnKey, indexColumns } from '../../catalog/columns/column-index.ts';
import { signatureOf } from '../../catalog/columns/equivalence.ts';
import { columnsOf, type Entity } from '../../catalog/entities.ts';
import { type Config, propertyNameIn } from '../../config/schema.ts';
import { withEvent } from '../../ownership/column-history.ts';
import { idOf, type Layout, movesBetween } from '../../ownership/column-ref.ts';
import type { ColumnIds, LastApplied } from '../../ownership/last-applied.ts';
import { propertiesShown } from '../../ownership/observe.ts';
import { moveSlots } from '../../ownership/slots.ts';
import { parseOrUndefined } from '../../sources/delta/format/json.ts';
import { canonicalJson, digest } from '../../util/collections.ts';
import type { Origin } from '../state/move.ts';

const shownSchema = z.object({ table: z.string(), ids: z.record(z.string(), z.string()) });

export function hasIds({ columns }: Layout): boolean {
  return Object.values(columns).some(({ source }) => source?.id !== undefined);
}

/** Notes the names that change hands between two layouts. */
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

/** A table that moves takes this account along, so that the property means the same wherever it is. */
export function broughtIds(origins: Origin[], after: LastApplied): ColumnIds | undefined {
  const origin = origins.find(({ identity }) => identity !== undefined && identity === after.identity);
  const first = origin && trackedIds(origin, after)?.first;
  return first && Object.keys(first).length > 0
    ? { ...after.columnIds, first: { ...first, ...after.columnIds?.first } }
    : after.columnIds;
}

/** The custom property's value: the id behind each name that is not with its first column. */
export function idsToShow({ columnIds, columns, identity }: LastApplied): string | undefined {
  const ids = Object.entries(columnIds?.first ?? {}).flatMap(([key, first]) => {
    const id = columns[key]?.source?.id;
    return id === undefined || id === idOf(first ?? undefined) ? [] : [[key, id]];
  });
  return ids.length > 0 ? canonicalJson({ table: tableOf(identity), ids: Object.fromEntries(ids) }) : undefined;
}

export function idsShown(config: Config, { extension }: Partial<Entity>): string | undefined {
  return extension?.[propertyNameIn(config, 'lakelineColumnIds') ?? '']?.toString();
}

/** Our account of an entity, with the ids that the catalog shows where the two have parted. */
export function withShownIds(config: Config, stored: LastApplied, observed: Observed): LastApplied {
  const shown = idsShown(config, observed);
  if (observed.extensionHidden || shown === stored.columnIds?.shown) return stored;
  const first = { ...stored.columnIds?.first };
  const unchanged = { ...stored, columnIds: { first, shown } };
  const stated =
    shown === undefined
      ? { table: tableOf(stored.identity), ids: {} }
      : shownSchema.safeParse(parseOrUndefined(shown)).data;
  if (!stated || !propertyNameIn(config, 'lakelineColumnIds') || (!shown && wasOnlyErased(stored, observed)))
    return unchanged;

  const ids: Record<ColumnKey, string> = stated.ids;
  if (stored.identity === undefined) for (const key of Object.keys(ids)) first[key] = null;
  if (stated.table !== tableOf(stored.identity)) return unchanged;

  const byId = new Map(Object.values(stored.columns).map((known) => [idOf(known.source), known]));
  const columns: LastApplied['columns'] = {};
  for (const { key, suffix, column } of indexColumns(columnsOf(stored.entity.type, observed))) {
    const id = ids[key] ?? idOf(first[key] ?? undefined);
    const known = id === undefined || id === idOf(stored.columns[key]?.source) ? stored.columns[key] : byId.get(id);
    const source = id === undefined ? known?.source : { type: '', ...known?.source, name: column.name, id };
    columns[key] = { ...known, suffix, signature: signatureOf(column), source };
  }
  const live = { identity: stored.identity, columns };
  const moves = movesBetween(stored, live);
  for (const key of Object.keys(ids)) if (!(key in first)) first[key] = stored.columns[key]?.source ?? null;
  return {
    ...stored,
    columns,
    columnIds: trackedIds(unchanged, live),
    claimed: stored.claimed ?? stored.columns,
    marks: moveSlots(stored.marks, moves),
    history: withEvent(stored.history, { at: observed.updatedAt, moves, disturbed: [], only: 'edges' }),
  };
}

/** Somebody cleared the property, and nothing else went back. */
function wasOnlyErased(stored: LastApplied, observed: Observed): boolean {
  const { seen } = stored;
  return (
    seen !== undefined &&
    observed.version > seen.version &&
    ['', seen.properties].includes(propertiesShown(stored, observed))
  );
}

/** Column ids hold within one table. */
function tableOf(identity: string | undefined): string {
  return digest(identity).slice(0, 8);
}
