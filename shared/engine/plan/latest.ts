import { propertySlot, propertySlots, withProperties } from '../../ownership/dates.ts';
import type { Dates, Draft } from '../../ownership/last-applied.ts';
import { digestOf, type GroupOf, isOurs } from '../../ownership/ownership.ts';
import { readSlots, type Slot, type Slots, writeSlots } from '../../ownership/slots.ts';
import { pickBy } from '../../util/collections.ts';
import type { Transfer } from '../state/move.ts';

/** Other people's values that come from elsewhere, under this entity's column keys. */
export interface Arriving extends Pick<Transfer, 'slots' | 'removed' | 'dates' | 'outranks' | 'isLate' | 'tentative'> {
  properties?: Transfer['properties'];
  retracted?: Transfer['retracted'];
}

/**
 * Where the entity and what arrives disagree on a slot, or on slots that exclude each other, only the latest stays.
 * Values without a date are left for `planCuration` to choose between.
 */
export function latestOnly(
  draft: Draft,
  arriving: Arriving[],
  groupOf: GroupOf,
): { draft: Draft; arriving: Arriving[] } {
  if (arriving.every(({ dates }) => !dates)) return { draft, arriving };
  const { doc, lastApplied } = draft;
  const { type } = lastApplied.entity;
  const here = { slots: readSlots(type, doc), removed: {}, properties: doc.extension, dates: lastApplied.dates };
  const sides = [here, ...arriving].map((side: Arriving) => ({ side, dates: datesOf(side) }));

  const unitOf = (slot: Slot): string => groupOf(slot)?.name ?? slot;
  const latestIn = (all: Dates[]): Map<string, number> => {
    const latest = new Map<string, number>();
    for (const [slot, { at }] of all.flatMap((dates) => Object.entries(dates)))
      latest.set(unitOf(slot), Math.max(at, latest.get(unitOf(slot)) ?? at));
    return latest;
  };
  const latest = latestIn(sides.filter(({ side }) => !side.tentative).map(({ dates }) => dates));
  const [staying = here, ...coming] = sides.map(({ side, dates }): Arriving => {
    const own = latestIn([dates]);
    const stands = (slot: Slot): boolean =>
      !dates[slot] || !!side.tentative || own.get(unitOf(slot)) === latest.get(unitOf(slot));
    return {
      ...side,
      slots: pickBy(side.slots, stands),
      properties: side.properties && pickBy(side.properties, (name) => stands(propertySlot(name))),
      dates: pickBy(dates, stands),
    };
  });
  return {
    draft: {
      doc: { ...writeSlots(type, doc, staying.slots), extension: staying.properties },
      lastApplied: { ...lastApplied, arrivingDates: Object.assign({}, ...coming.map(({ dates }) => dates).reverse()) },
    },
    arriving: coming,
  };
}

/** Takes off the entity the values that came with its table, and that somebody removed from the old entity since. */
export function withoutRetracted(draft: Draft, arriving: Arriving[]): Draft {
  const retracted: Slots = Object.assign({}, ...arriving.map((piece) => piece.retracted));
  if (Object.keys(retracted).length === 0) return draft;
  const { doc, lastApplied } = draft;
  const { type } = lastApplied.entity;
  const here = { slots: readSlots(type, doc), marks: lastApplied.marks };
  const slots = pickBy(here.slots, (slot, value) => retracted[slot] !== value || isOurs(here, slot));
  const properties = propertySlots(doc.extension);
  const stays = (name: string): boolean => retracted[propertySlot(name)] !== properties[propertySlot(name)];
  return {
    doc: { ...writeSlots(type, doc, slots), extension: doc.extension && pickBy(doc.extension, stays) },
    lastApplied,
  };
}

/** The dates of a side's removals, and of the values that it really has. */
function datesOf({ slots, properties, dates = {} }: Arriving): Dates {
  const values = withProperties(slots, properties);
  return pickBy(
    dates,
    (slot, { digest }) => digest === (slot in values ? digestOf(values[slot] as string) : undefined),
  );
}
