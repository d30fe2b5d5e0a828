// A table that moves leaves a copy of its curation on each entity that it had, and can come back to any of them, in any
// order. So each value that others wrote has a date, which goes wherever the value is copied.

import type { Observed } from '../catalog/catalog.ts';
import { WHOLE } from '../catalog/columns/column-index.ts';
import type { Entity } from '../catalog/entities.ts';
import { canonicalJson } from '../util/collections.ts';
import type { Dates, LastApplied } from './last-applied.ts';
import { digestOf, isOurs } from './ownership.ts';
import { partsOf, readSlots, type Slot, type Slots, slotOf } from './slots.ts';

/** Custom properties are dated like any other value. */
export function propertySlot(name: string): Slot {
  return slotOf(WHOLE, 'extension', name);
}

export function propertySlots(properties: Entity['extension'] = {}): Slots {
  return Object.fromEntries(
    Object.entries(properties).map(([name, value]) => [propertySlot(name), canonicalJson(value)]),
  );
}

export function withProperties(slots: Slots, properties: Entity['extension']): Slots {
  return { ...slots, ...propertySlots(properties) };
}

/**
 * The dates of what an entity shows now. A value that is new since the last look dates from the entity's last change.
 * `isByPeople` tells that what is missing was removed by somebody, and not by a restore or a write of our own.
 */
export function datesShown(lastApplied: LastApplied, observed: Observed, isByPeople: boolean): Dates {
  const { dates: before = {}, arrivingDates: arriving = {}, columns, marks, properties } = lastApplied;
  const slots = withProperties(readSlots(lastApplied.entity.type, observed), observed.extension);
  const ours = new Set(properties.map(propertySlot));
  const dates: Dates = {};
  for (const [slot, value] of Object.entries(slots)) {
    if (ours.has(slot) || isOurs({ slots, marks }, slot)) continue;
    const digest = digestOf(value);
    dates[slot] = [arriving[slot], before[slot]].find((one) => one?.digest === digest) ?? {
      at: observed.updatedAt,
      digest,
    };
  }
  for (const [slot, known] of Object.entries({ ...arriving, ...before })) {
    const { column, field } = partsOf(slot);
    if (slot in slots || (column !== WHOLE && !(column in columns))) continue;
    const removal = [arriving[slot], known].find((one) => one && one.digest === undefined);
    if (field === 'extension' && observed.extensionHidden) dates[slot] = known;
    else if (removal) dates[slot] = removal;
    else if (isByPeople && slot in before) dates[slot] = { at: observed.updatedAt };
  }
  return dates;
}
