import type { Observed } from '../catalog/catalog.ts';
import { type ColumnKey, indexColumns } from '../catalog/columns/column-index.ts';
import { signatureOf } from '../catalog/columns/equivalence.ts';
import { columnsOf, type Entity, type EntityName } from '../catalog/entities.ts';
import { digest, pickBy } from '../util/collections.ts';
import { withEvent } from './column-history.ts';
import { columnAt, type Layout } from './column-ref.ts';
import { datesShown } from './dates.ts';
import { type Kept, type LastApplied, nothingApplied } from './last-applied.ts';
import type { Marks } from './ownership.ts';
import { withPastValues } from './past-values.ts';
import { partsOf, readSlots, type Slots } from './slots.ts';

/** Updates the last applied state with what the catalog shows now. */
export function observe(entity: EntityName, stored: LastApplied | undefined, observed: Observed): LastApplied {
  const before =
    stored?.id === observed.id
      ? stored
      : { ...nothingApplied(entity, observed.id), former: stored && withPastValues(stored.former, stored.marks, {}) };
  const columns: LastApplied['columns'] = {};
  for (const { key, suffix, column } of indexColumns(columnsOf(entity.type, observed))) {
    columns[key] = { ...before.columns[key], suffix, signature: signatureOf(column) };
  }
  const changed = Object.keys(before.columns).filter(
    (key) => before.columns[key]?.signature !== columns[key]?.signature,
  );
  const disturbed = withDescendants(changed, Object.keys(before.columns));
  const lastApplied: LastApplied = {
    ...before,
    live: !observed.deleted,
    ownsStructure: before.ownsStructure && before.sourceHash === observed.sourceHash,
    sourceHash: observed.sourceHash,
    // A new `sourceHash` means that a connector has rewritten the structure, so the found one is outdated.
    found: before.sourceHash === observed.sourceHash ? before.found : undefined,
    columns,
    kept: reopened(before.kept, { identity: before.identity, columns }),
    seen: observed.extensionHidden
      ? before.seen
      : { updatedAt: observed.updatedAt, version: observed.version, properties: propertiesShown(before, observed) },
    ...(!observed.deleted && { retired: undefined, edgesWhenRetired: undefined }),
    ...(disturbed.length > 0 && {
      marks: withoutLostMarks(before.marks, new Set(disturbed), readSlots(entity.type, observed)),
      history: withEvent(before.history, { at: observed.updatedAt, moves: {}, disturbed }),
    }),
  };
  return before.identity === undefined && !before.dates
    ? lastApplied
    : withDates(before, lastApplied, observed, disturbed);
}

/** Also dates an unchanged entity, since a plan that needed no write may have left values without a date. */
function withDates(before: LastApplied, after: LastApplied, observed: Observed, disturbed: ColumnKey[]): LastApplied {
  const { seen } = before;
  const isRestored = observed.updatedAt < (seen?.updatedAt ?? 0);
  // A restore undoes later removals too.
  const dates = pickBy(before.dates ?? {}, (_, { at, digest }) => !isRestored || !!digest || at <= observed.updatedAt);
  const isByPeople = !isRestored && disturbed.length === 0 && seen?.properties === after.seen?.properties;
  return { ...after, dates: datesShown({ ...after, dates }, observed, isByPeople), arrivingDates: undefined };
}

export function withDescendants(roots: ColumnKey[], all: ColumnKey[]): ColumnKey[] {
  const found = new Set(roots);
  const below = (key: ColumnKey): boolean => [...key.matchAll(/\./g)].some((dot) => found.has(key.slice(0, dot.index)));
  return roots.length === 0 ? [] : all.filter((key) => found.has(key) || below(key));
}

/** Drops the marks of values that vanished with a change to their column, since no person removed those. */
function withoutLostMarks(marks: Marks, disturbed: Set<ColumnKey>, slots: Slots): Marks {
  return Object.fromEntries(
    Object.entries(marks).filter(([slot]) => slots[slot] !== undefined || !disturbed.has(partsOf(slot).column)),
  );
}

/** The digest of our custom properties, less the one for column ids. */
export function propertiesShown({ properties }: LastApplied, { extension }: Partial<Entity>): string {
  const values = properties.flatMap((name) => extension?.[name] ?? []);
  return values.length > 0 ? digest(values) : '';
}

/** Marks restored curation as waiting again if its column has vanished since. */
export function reopened(kept: Kept[] | undefined, layout: Layout): Kept[] | undefined {
  return kept?.map((one) => (one.returned && !columnAt(one.ref, layout) ? { ...one, returned: undefined } : one));
}
