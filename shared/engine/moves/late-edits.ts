import { randomUUID } from 'node:crypto';
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import type { LedgerReader, Lock } from '../../ledger/ledger.ts';
import { appliedEntities, type LastApplied, type Present } from '../../ownership/last-applied.ts';
import { pickBy, sameJson } from '../../util/collections.ts';
import { originOf } from '../plan/carried.ts';
import { othersCuration } from '../plan/kept.ts';
import { moveKey, moves, type Transfer } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { workItems } from '../state/work.ts';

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
  const late = Object.fromEntries(Object.entries(slots).filter(([slot, value]) => leftBehind.slots[slot] !== value));
  if (Object.keys(late).length === 0) return present;

  const to = await destinationOf(session.ledger, lastApplied, movedTo);
  // The table has come back before it was written elsewhere, so the edits are where they belong.
  if (entityKey(to) === entityKey(from)) return present;
  await lock.extend([entityKey(to)]);
  const [origin, key] = [originOf(lastApplied), moveKey({ from, to })];
  const pending = await session.ledger.get(moves, key);
  const transfer: Transfer = pending?.luggage
    ? { ...pending.luggage, slots, dates }
    : {
        slots: late,
        removed: {},
        dates: dates && pickBy(dates, (slot) => slot in late),
        properties: {},
        origin,
        isLate: true,
      };
  const noted = { ...lastApplied, leftBehind: { ...leftBehind, slots } };
  await lock.commit([
    moves.put({ from, to, origin, edges: [], detach: [], leader: key, ...pending, luggage: transfer }),
    workItems.put({ id: randomUUID(), subject: `late edits ${from.fqn}`, datasets: [], entities: [to] }),
    appliedEntities.put(noted),
  ]);
  return { observed, lastApplied: noted };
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
