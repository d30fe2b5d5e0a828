import { digest } from '../collections.ts';
import type { Slot, Slots } from './slots.ts';

/** A value that we saw stored in a slot that we want filled. A value that we found there is never ours. */
export interface Mark {
  digest: string;
  ours: boolean;
  /** It is not ours, but is the very value that we want. */
  same?: true;
}

export type Marks = Record<Slot, Mark>;

export interface Owned {
  slots: Slots;
  marks: Marks;
}

/** Slots of one group exclude each other, as two tiers do. Undefined for a slot that stands alone. */
export type GroupOf = (slot: Slot) => { name: string; single: boolean } | undefined;

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"' };

/** Newer servers store text from a POST with HTML escapes, which is the same text. */
export function digestOf(value: string): string {
  return digest(
    value.replace(/&(?:#(\d{1,4})|(amp|lt|gt|quot));/g, (_match, code?: string, name?: string) =>
      code ? String.fromCharCode(Number(code)) : (ENTITIES[name ?? ''] ?? ''),
    ),
  );
}

export function isOurs({ slots, marks }: Owned, slot: Slot): boolean {
  const [value, mark] = [slots[slot], marks[slot]];
  return value !== undefined && mark?.ours === true && mark.digest === digestOf(value);
}

/** What other people and tools wrote. */
export function foreignSlots(held: Owned): Slots {
  return Object.fromEntries(Object.entries(held.slots).filter(([slot]) => !isOurs(held, slot)));
}

/** Marks of values that we saw stored and that somebody has removed. */
export function removals({ slots, marks }: Owned): Marks {
  return Object.fromEntries(Object.entries(marks).filter(([slot]) => slots[slot] === undefined));
}

/**
 * The three-way merge. A value is replaced or retracted only while it equals what we wrote; anybody
 * else's edit stands, and so does their removal. Of wanted slots that exclude each other, the first wins.
 */
export function own(held: Owned, wanted: Slots, groupOf: GroupOf = (): undefined => undefined): Owned {
  const slots = foreignSlots(held);
  const marks: Marks = {};
  const closed = new Set(Object.keys(slots).map((slot) => groupOf(slot)?.name));
  for (const [slot, value] of Object.entries(wanted)) {
    const [found, mark, group] = [held.slots[slot], held.marks[slot], groupOf(slot)];
    // Where our value has become the wanted one, we wrote that too, and the ledger was restored from before.
    if (found === value && mark?.ours && !isOurs(held, slot)) {
      marks[slot] = { digest: digestOf(value), ours: true };
    } else if (found !== undefined && !isOurs(held, slot)) {
      marks[slot] = { digest: digestOf(found), ours: false, ...(found === value && { same: true }) };
    } else if (found === undefined && mark) {
      marks[slot] = mark;
    } else if (!group || !closed.has(group.name) || (found !== undefined && !group.single)) {
      marks[slot] = { digest: digestOf(value), ours: true };
      slots[slot] = found !== undefined && mark?.digest === marks[slot].digest ? found : value;
      if (group?.single) closed.add(group.name);
    }
  }
  return { slots, marks };
}

/** Makes a slot and its rivals ours, whoever filled or emptied them. It changes `held`. */
export function seize(held: Owned, slot: Slot, groupOf: GroupOf): void {
  const group = groupOf(slot)?.name;
  delete held.marks[slot];
  for (const [other, value] of Object.entries(held.slots)) {
    if (other === slot || (group && groupOf(other)?.name === group))
      held.marks[other] = { digest: digestOf(value), ours: true };
  }
}

/**
 * The marks after a write whose outcome may be unknown. Where the catalog shows the new value, the new
 * mark counts; where it does not, the old one still does.
 */
export function confirm(before: Marks, intended: Marks, shown: Slots): Marks {
  const marks: Marks = {};
  for (const [slot, mark] of Object.entries(before))
    if (intended[slot] || shown[slot] !== undefined) marks[slot] = mark;
  for (const [slot, mark] of Object.entries(intended)) {
    const value = shown[slot];
    if (value !== undefined && digestOf(value) === mark.digest) marks[slot] = mark;
  }
  return marks;
}
