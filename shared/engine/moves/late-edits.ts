import { randomUUID } from 'node:crypto';
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import type { LedgerReader, Lock } from '../../ledger/ledger.ts';
import { propertySlot, propertySlots } from '../../ownership/dates.ts';
import { appliedEntities, type LastApplied, type Present } from '../../ownership/last-applied.ts';
import type { Slot } from '../../ownership/slots.ts';
import { pickBy, sameJson } from '../../util/collections.ts';
import { originOf, othersProperties } from '../plan/carried.ts';
import { othersCuration } from '../plan/kept.ts';
import { moveKey, moves, type Transfer } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { workItems } from '../state/work.ts';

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
  const { slots, dates } = othersCuration({ doc: observed, lastApplied });
  // Custom properties are defined for each entity type.
  const canFollow = from.type === movedTo.type && !observed.extensionHidden;
  const properties = canFollow ? othersProperties(session.config, observed, lastApplied) : leftBehind.properties;
  const late = editsSince(leftBehind, { slots, properties, dates });
  if (!late) return present;

  const to = await destinationOf(session.ledger, lastApplied, movedTo);
  // The table has come back before it was written elsewhere, so the edits are where they belong.
  if (entityKey(to) === entityKey(from)) return present;
  await lock.extend([entityKey(to)]);
  const [origin, key] = [originOf(lastApplied), moveKey({ from, to })];
  const pending = await session.ledger.get(moves, key);
  const transfer: Transfer = pending?.luggage
    ? { ...pending.luggage, slots, properties, dates }
    : { ...late, removed: {}, origin, isLate: true };
  const noted = { ...lastApplied, leftBehind: { ...leftBehind, slots, properties } };
  await lock.commit([
    moves.put({ from, to, origin, edges: [], detach: [], leader: key, ...pending, luggage: transfer }),
    workItems.put({ id: randomUUID(), subject: `late edits ${from.fqn}`, datasets: [], entities: [to] }),
    appliedEntities.put(noted),
  ]);
  return { observed, lastApplied: noted };
}

/** What differs from the values that were left behind. A missing value counts only if its date says that it was removed. */
function editsSince(left: Values, { slots, properties, dates }: Values): Values | undefined {
  const before = { ...left.slots, ...propertySlots(left.properties) };
  const now = { ...slots, ...propertySlots(properties) };
  const isEdited = (slot: Slot): boolean =>
    now[slot] !== before[slot] && (slot in now || (dates?.[slot] !== undefined && !dates[slot].digest));
  if (!Object.keys({ ...before, ...now }).some(isEdited)) return undefined;
  return {
    slots: pickBy(slots, isEdited),
    properties: pickBy(properties, (name) => isEdited(propertySlot(name))),
    dates: dates && pickBy(dates, isEdited),
  };
}

/** The table's current entity, since it may have moved again meanwhile. */
async function destinationOf(
  ledger: LedgerReader,
  { entity, identity }: LastApplied,
  movedTo: EntityName,
): Promise<EntityName> {
  for await (const { to, origin } of ledger.scan(moves, `${entityKey(entity)}\n`))
    if (origin.identity === identity) return to;
  const next = await ledger.get(appliedEntities, entityKey(movedTo));
  return (next?.identity === identity && !sameJson(next?.movedTo, entity) && next?.movedTo) || movedTo;
}
