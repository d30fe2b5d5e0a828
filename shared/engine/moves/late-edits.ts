import { randomUUID } from 'node:crypto';
import { entityKey } from '../../catalog/entities.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { propertySlot, withProperties } from '../../ownership/dates.ts';
import { appliedEntities, type Present } from '../../ownership/last-applied.ts';
import { partsOf, type Slot, type Slots } from '../../ownership/slots.ts';
import { pickBy } from '../../util/collections.ts';
import { originOf, othersProperties } from '../plan/carried.ts';
import { groupsOf, withProductsInDomain } from '../plan/curation.ts';
import { othersCuration } from '../plan/kept.ts';
import { moveKey, moves, type Transfer } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { workItems } from '../state/work.ts';
import { lockDestination } from '../write/destination.ts';
import { hindrancesTo } from '../write/hindrances.ts';
import { removedByOthers } from './late-removals.ts';

type Values = Pick<Transfer, 'slots' | 'properties' | 'dates'>;

/**
 * Forwards to a table's new entity what people wrote on the old one during the move, since they meant that table.
 * Returns the old entity with its updated last applied state.
 */
export async function forwardLateEdits(session: Session, lock: Lock, present: Present): Promise<Present> {
  const { observed, lastApplied } = present;
  const { entity: from, movedTo, leftBehind, live, retiredFor } = lastApplied;
  // `live && retiredFor` means that somebody restored the old entity on purpose, so edits there stay there.
  if (!movedTo || !leftBehind || (live && retiredFor)) return present;
  const shown = othersCuration({ doc: observed, lastApplied });
  const hidden = await hiddenIn(session, leftBehind.slots, shown.slots);
  const slots = { ...hidden, ...shown.slots };
  const dates = shown.dates && pickBy(shown.dates, (slot) => !(slot in hidden));
  // Custom properties are defined for each entity type.
  const canFollow = from.type === movedTo.type && !observed.extensionHidden;
  const properties = canFollow ? othersProperties(session.config, observed, lastApplied) : leftBehind.properties;
  const [before, now] = [withProperties(leftBehind.slots, leftBehind.properties), withProperties(slots, properties)];
  const written = pickBy(now, (slot, value) => value !== before[slot]);
  const missing = pickBy(before, (slot) => !(slot in now));
  const retracted = await removedByOthers(session, present, missing);
  const late = editedIn({ slots, properties, dates }, Object.keys({ ...written, ...retracted }));
  const removed = pickBy(shown.removed, (slot, { ours }) => ours && leftBehind.removed?.includes(slot) === false);
  if ([late.slots, late.properties, retracted, removed].every((part) => Object.keys(part).length === 0)) return present;

  const to = await lockDestination(session, lock, lastApplied, movedTo);
  // The table has come back before it was written elsewhere, so the edits are where they belong.
  if (entityKey(to) === entityKey(from)) return present;
  const [origin, key] = [originOf(lastApplied), moveKey({ from, to })];
  const pending = await session.ledger.get(moves, key);
  const transfer: Transfer = pending?.luggage
    ? {
        ...pending.luggage,
        slots,
        properties,
        dates,
        removed: { ...pending.luggage.removed, ...removed },
        retracted: pickBy({ ...pending.luggage.retracted, ...retracted }, (slot) => !(slot in now)),
      }
    : { ...late, removed, retracted, origin, isLate: true };
  const left = { slots, properties, removed: Object.keys(shown.removed), at: observed.updatedAt };
  const noted = { ...lastApplied, leftBehind: { ...leftBehind, ...left } };
  await lock.commit([
    moves.put({ from, to, origin, edges: [], detach: [], leader: key, ...pending, luggage: transfer }),
    workItems.put({ id: randomUUID(), subject: `late edits ${from.fqn}`, datasets: [], entities: [to] }),
    appliedEntities.put(noted),
  ]);
  return { observed, lastApplied: noted };
}

/** The values that are missing only because what they name is deleted, as an owner can be. Nobody removed those. */
async function hiddenIn(session: Session, left: Slots, shown: Slots): Promise<Slots> {
  const missing = pickBy(left, (slot) => !(slot in shown));
  const hindrances = await hindrancesTo(session, missing);
  return pickBy(missing, (slot) => {
    const hindrance = hindrances.get(partsOf(slot).member);
    return hindrance !== undefined && !hindrance.onlyIfNew;
  });
}

/** A group such as the owners replaces the destination's, so all of it goes along with an edit of one member. */
function editedIn({ slots, properties, dates }: Values, differing: Slot[]): Values {
  const groupOf = withProductsInDomain(groupsOf([]));
  const unitOf = (slot: Slot): string => groupOf(slot)?.name ?? slot;
  const edited = new Set(differing.map(unitOf));
  const isEdited = (slot: Slot): boolean => edited.has(unitOf(slot));
  return {
    slots: pickBy(slots, isEdited),
    properties: pickBy(properties, (name) => isEdited(propertySlot(name))),
    dates: dates && pickBy(dates, isEdited),
  };
}
