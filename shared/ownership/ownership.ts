import { digest, pickBy } from '../util/collections.ts';
import { atOnce, each, type Steps } from '../util/event-loop.ts';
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

/** The value of every mapping. */
const EMPTY_DIGEST = digest('');

/** Newer servers store text from a POST with HTML escapes, which is the same text. */
export function digestOf(value: string): string {
  if (value === '') return EMPTY_DIGEST;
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
export function foreignSlots(observed: Owned): Slots {
  return atOnce(findingForeign(observed));
}

export function* findingForeign(observed: Owned): Steps<Slots> {
  const foreign: Slots = {};
  yield* each(Object.keys(observed.slots), (slot) => {
    if (!isOurs(observed, slot)) foreign[slot] = observed.slots[slot] as string;
  });
  return foreign;
}

/** Marks of values that we saw stored and that somebody has removed. */
export function removals({ slots, marks }: Owned): Marks {
  return pickBy(marks, (slot) => slots[slot] === undefined);
}

/**
 * The three-way merge. A value is replaced or retracted only while it equals what we wrote; anybody
 * else's edit stands, and so does their removal. Of wanted slots that exclude each other, the first wins.
 */
export function own(observed: Owned, desired: Slots, groupOf?: GroupOf): Owned {
  return atOnce(owning(observed, desired, groupOf));
}

export function* owning(observed: Owned, desired: Slots, groupOf: GroupOf = (): undefined => undefined): Steps<Owned> {
  const slots = yield* findingForeign(observed);
  const marks: Marks = {};
  const closed = new Set(Object.keys(slots).map((slot) => groupOf(slot)?.name));
  yield* each(Object.keys(desired), (slot) => {
    const value = desired[slot] as string;
    const [found, mark, group] = [observed.slots[slot], observed.marks[slot], groupOf(slot)];
    const isForeign = found !== undefined && !isOurs(observed, slot);
    // Where our value has become the wanted one, we wrote that too, and the ledger was restored from before.
    if (found === value && mark?.ours && isForeign) {
      marks[slot] = { digest: digestOf(value), ours: true };
    } else if (isForeign) {
      marks[slot] = { digest: digestOf(found), ours: false, ...(found === value && { same: true }) };
    } else if (found === undefined && mark) {
      marks[slot] = mark;
    } else if (!group || !closed.has(group.name) || (found !== undefined && !group.single)) {
      const digest = found === value && mark ? mark.digest : digestOf(value);
      marks[slot] = mark?.ours && mark.digest === digest ? mark : { digest, ours: true };
      slots[slot] = found !== undefined && mark?.digest === digest ? found : value;
      if (group?.single) closed.add(group.name);
    }
  });
  return { slots, marks };
}

/** Makes a slot and its rivals ours, whoever filled or emptied them. It changes `observed`. */
export function seize(observed: Owned, slot: Slot, groupOf: GroupOf): void {
  const group = groupOf(slot)?.name;
  delete observed.marks[slot];
  const rivals = group ? Object.keys(observed.slots).filter((other) => groupOf(other)?.name === group) : [];
  for (const other of [slot, ...rivals]) {
    const value = observed.slots[other];
    if (value !== undefined) observed.marks[other] = { digest: digestOf(value), ours: true };
  }
}

/**
 * The marks after a write whose outcome may be unknown. Where the catalog shows the new value, the new
 * mark counts; where it does not, the old one still does.
 */
export function* confirming(before: Marks, intended: Marks, shown: Slots): Steps<Marks> {
  if (before === intended) return before;
  const marks: Marks = {};
  yield* each(Object.keys(before), (slot) => {
    if (intended[slot] || shown[slot] !== undefined) marks[slot] = before[slot] as Mark;
  });
  yield* each(Object.keys(intended), (slot) => {
    const [value, mark] = [shown[slot], intended[slot] as Mark];
    if (value !== undefined && mark !== marks[slot] && digestOf(value) === mark.digest) marks[slot] = mark;
  });
  return marks;
}

/** `after`, or `before` itself if that has the very same marks, which spares later steps a comparison. */
export function* unlessSame(before: Marks, after: Marks): Steps<Marks> {
  let [count, isSame] = [0, true];
  yield* each(Object.keys(after), (slot) => {
    count++;
    isSame &&= before[slot] === after[slot];
  });
  return isSame && count === Object.keys(before).length ? before : after;
}
