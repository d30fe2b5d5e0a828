import { type ColumnKey, type ColumnMoves, indexColumns, WHOLE } from '../../catalog/columns/column-index.ts';
import { columnsOf, withColumns } from '../../catalog/entities.ts';
import { columnAt, type Layout, refTo } from '../../ownership/column-ref.ts';
import { propertySlots } from '../../ownership/dates.ts';
import type { Draft, Kept } from '../../ownership/last-applied.ts';
import { foreignSlots, removals } from '../../ownership/ownership.ts';
import { moveSlots, partsOf, readSlots, type Slot } from '../../ownership/slots.ts';
import { plainLocation } from '../../storage/location.ts';
import { groupBy, pickBy, sameJson, unique } from '../../util/collections.ts';

const TABLES_KEPT = 2;

type OthersCuration = Pick<Kept, 'slots' | 'removed' | 'dates'>;
type KeptValues = OthersCuration & Pick<Kept, 'properties'>;

/** Splits curation into one entry per column. */
export function perColumn({ slots, removed, dates = {} }: OthersCuration, layout: Layout): Kept[] {
  const [values, marks, dated] = [byColumn(slots), byColumn(removed), byColumn(dates)];
  const emptied = Object.keys(dates).filter((slot) => !dates[slot]?.digest);
  return unique([...values.keys(), ...marks.keys(), ...emptied.map((slot) => partsOf(slot).column)]).map((key) => ({
    ref: refTo(key, layout),
    slots: values.get(key) ?? {},
    removed: marks.get(key) ?? {},
    dates: dated.get(key),
  }));
}

export function othersCuration({ doc, lastApplied }: Draft): OthersCuration {
  const owned = { slots: readSlots(lastApplied.entity.type, doc), marks: lastApplied.marks };
  return { slots: foreignSlots(owned), removed: removals(owned), dates: lastApplied.dates };
}

/** The entity's `kept` list, with what others wrote on the columns that these moves drop. */
export function keptAfter(before: Draft, after: Layout, moves: ColumnMoves): Kept[] {
  const { doc, lastApplied } = before;
  const isDropped = (key: ColumnKey | undefined): boolean => key !== undefined && moves[key] === null;
  const earlier = (lastApplied.kept ?? []).filter(
    ({ ref, returned }) => !returned || !isDropped(columnAt(ref, lastApplied)),
  );
  if (!Object.values(moves).includes(null)) return earlier;

  const curated = new Map(perColumn(othersCuration(before), lastApplied).map((one) => [one.ref.key, one]));
  const dropped = indexColumns(columnsOf(lastApplied.entity.type, doc)).flatMap(({ key, suffix, column }): Kept[] => {
    if (!isDropped(key)) return [];
    const constraint = isNullability(column.constraint) ? undefined : column.constraint;
    const constraints = doc.tableConstraints?.filter(
      ({ columns, constraintType }) =>
        columns?.includes(suffix.slice(1)) && !(lastApplied.keyed && constraintType === 'PRIMARY_KEY'),
    );
    if (!(curated.has(key) || constraint || constraints?.length)) return [];
    const ref = refTo(key, lastApplied);
    // A different column has this name now, so the reference must not match by name, though it has no id.
    if (ref.ids === undefined && key in after.columns) Object.assign(ref, { ids: '', identity: after.identity });
    const { slots = {}, removed = {}, dates } = curated.get(key) ?? {};
    return [{ ref, slots, removed, dates, column: { constraint }, constraints }];
  });
  return [...dropped, ...earlier];
}

/**
 * Whether the entity's curation is still about the table that was last applied. It is not if that table has moved away, or
 * if another has moved in that a restored ledger does not know.
 */
export function showsItsTable({ doc, lastApplied: { identity, location, found, leftBehind } }: Draft): boolean {
  const known = location ?? found?.locationPath;
  const isElsewhere = known !== undefined && plainLocation(known) !== plainLocation(doc.locationPath ?? known);
  return identity !== undefined && !leftBehind && !isElsewhere;
}

/** Adds all that others wrote about a table whose entity another table is taking. */
export function withTableKept(kept: Kept[], before: Draft, ownProperties: string[]): Kept[] {
  const { doc, lastApplied } = before;
  const isTheirs = (name: string): boolean => !lastApplied.properties.includes(name) && !ownProperties.includes(name);
  const properties = pickBy(doc.extension ?? {}, isTheirs);
  const dates = lastApplied.dates && pickBy(lastApplied.dates, (slot) => slot in propertySlots(properties));
  const own: Kept[] = perColumn(othersCuration(before), lastApplied);
  if (Object.keys(properties).length > 0)
    own.push({ ref: refTo(WHOLE, lastApplied), slots: {}, removed: {}, properties, dates });
  const all = [...own.map((one): Kept => ({ ...one, strict: true })), ...kept];
  // Keep only the latest tables, since some are replaced every night.
  const tables = unique(all.filter(({ strict }) => strict).map(({ ref }) => ref.identity)).slice(0, TABLES_KEPT);
  return all.filter(({ strict, ref }) => !strict || tables.includes(ref.identity));
}

/** The kept entries that can be put back now, because their column exists, each with that column's key. */
export function dueIn(kept: Kept[], layout: Layout): Map<Kept, ColumnKey> {
  return new Map(
    kept.flatMap((one) => {
      const isOpen = !one.returned && (!one.strict || one.ref.identity === layout.identity);
      const key = isOpen ? columnAt(one.ref, layout) : undefined;
      return key === undefined ? [] : [[one, key]];
    }),
  );
}

/** Merges kept entries into slots. Where two fill the same slot, the earlier entry wins. */
export function slotsOfKept(due: Iterable<[Kept, ColumnKey]>): Required<KeptValues> {
  const merged = { slots: {}, removed: {}, dates: {}, properties: {} };
  for (const [one, key] of [...due].reverse()) {
    Object.assign(merged.properties, one.properties);
    Object.assign(merged.slots, moveSlots(one.slots, { [WHOLE]: key }));
    Object.assign(merged.removed, moveSlots(one.removed, { [WHOLE]: key }));
    Object.assign(merged.dates, moveSlots(one.dates ?? {}, { [WHOLE]: key }));
  }
  return merged;
}

/** Splits the due entries so that no two in one part are for the same column, and merges each part. */
export function versionsOfKept(due: Map<Kept, ColumnKey>): KeptValues[] {
  const ranked = [...groupBy(due, ([, key]) => key).values()].flatMap((own) => [...own.entries()]);
  return [...groupBy(ranked, ([rank]) => `${rank}`).values()].map((part) =>
    slotsOfKept(part.map(([, entry]) => entry)),
  );
}

/** Puts back kept constraints and column properties, and marks them returned. */
export function withReturned({ doc, lastApplied }: Draft, due: Map<Kept, ColumnKey>): Draft {
  if (due.size === 0) return { doc, lastApplied };
  const { type } = lastApplied.entity;
  const columns = structuredClone(columnsOf(type, doc));
  const byKey = new Map(indexColumns(columns).map(({ key, column }) => [key, column]));
  let { tableConstraints } = doc;
  const kept = lastApplied.kept?.flatMap((one): Kept[] => {
    const key = due.get(one);
    if (key === undefined) return [one];
    const column = byKey.get(key);
    const { constraint, extension } = one.column ?? {};
    if (column && constraint && isNullability(column.constraint)) column.constraint = constraint;
    if (column && extension) column.extension ??= extension;
    for (const own of one.constraints ?? []) {
      const fits = own.columns?.every((name) => columns.some((other) => other.name === name));
      const isRival = (other: typeof own): boolean =>
        sameJson(other, own) || (own.constraintType === 'PRIMARY_KEY' && other.constraintType === 'PRIMARY_KEY');
      if (fits && !tableConstraints?.some(isRival)) tableConstraints = [...(tableConstraints ?? []), own];
    }
    return one.strict || key === WHOLE ? [] : [{ ...one, ref: refTo(key, lastApplied), returned: true }];
  });
  return { doc: { ...withColumns(type, doc, columns), tableConstraints }, lastApplied: { ...lastApplied, kept } };
}

/** Nullability comes from the source. Any other constraint is somebody's knowledge of the data. */
export function isNullability(constraint: string | undefined): boolean {
  return constraint === undefined || constraint === 'NULL' || constraint === 'NOT_NULL';
}

function byColumn<Value>(values: Record<Slot, Value>): Map<ColumnKey, Record<Slot, Value>> {
  const groups = groupBy(Object.entries(values), ([slot]) => partsOf(slot).column);
  return new Map([...groups].map(([key, own]) => [key, moveSlots(Object.fromEntries(own), { [key]: WHOLE })]));
}
