// A patch that changes only text, tags or the location leaves no other trace, so these values must show that it landed.
import { WHOLE } from '../../catalog/columns/column-index.ts';
import type { Entity, EntityType } from '../../catalog/entities.ts';
import { withProperties } from '../../ownership/dates.ts';
import { digestOf } from '../../ownership/ownership.ts';
import { readSlots, type Slot, type Slots, slotOf } from '../../ownership/slots.ts';
import { unique } from '../../util/collections.ts';

/** A patch lands whole or not at all, so a few of its values speak for the rest. */
const VALUES_KEPT = 16;

/** The digests of a value before and after a patch. */
export interface ChangedValue {
  slot: Slot;
  before?: string;
  after?: string;
}

export function changedValues(type: EntityType, observed: Entity, doc: Partial<Entity>): ChangedValue[] {
  const [old, current] = [valuesOf(type, observed), valuesOf(type, doc)];
  return unique([...Object.keys(old), ...Object.keys(current)])
    .filter((slot) => old[slot] !== current[slot])
    .slice(0, VALUES_KEPT)
    .map((slot) => ({ slot, before: digestAt(old, slot), after: digestAt(current, slot) }));
}

/** The majority decides: a person may have made one of these changes too, or undone one. */
export function areUnchanged(type: EntityType, observed: Entity, changed: ChangedValue[]): boolean {
  const values = valuesOf(type, observed);
  const showing = (side: 'before' | 'after'): number =>
    changed.filter((one) => digestAt(values, one.slot) === one[side]).length;
  return showing('before') > showing('after');
}

function valuesOf(type: EntityType, doc: Partial<Entity>): Slots {
  const location = doc.locationPath ? { [slotOf(WHOLE, 'locationPath')]: doc.locationPath } : {};
  return { ...location, ...withProperties(readSlots(type, doc), doc.extension) };
}

function digestAt(values: Slots, slot: Slot): string | undefined {
  const value = values[slot];
  return value === undefined ? undefined : digestOf(value);
}
