// `movedTo` names only a table's next entity. It may have moved on since, and the dataset that it left with has followed.
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { isLocation } from '../../claims/dataset.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { LastApplied } from '../../ownership/last-applied.ts';
import { type Binding, bindings } from '../../resolver/binding.ts';
import { locationsOf } from '../../resolver/successors.ts';
import type { Session } from '../state/session.ts';
import { lastDeparted } from '../write/departures.ts';

/** Finds and locks the present entity of the table that has left `origin`. */
export async function lockDestination(
  session: Session,
  lock: Lock,
  origin: LastApplied,
  movedTo: EntityName,
): Promise<EntityName> {
  const to = (await bindingOfTable(session, origin))?.entity ?? movedTo;
  return (await lock.extend([entityKey(to)])) ? lockDestination(session, lock, origin, movedTo) : to;
}

async function bindingOfTable(session: Session, origin: LastApplied): Promise<Binding | undefined> {
  const { ledger } = session;
  const dataset = await lastDeparted(session, origin);
  if (dataset === undefined) return undefined;
  const own = origin.identity && isLocation(dataset) ? await locationsOf(ledger, origin.identity) : [dataset];
  if (own.includes(dataset)) return ledger.get(bindings, dataset);
  // Another table has the folder now. A later folder that this one left leads to it too, and a copy does not.
  const bound = await ledger.getAll(bindings, own);
  return bound.find(({ evidence }) => evidence === 'moved') ?? (own.length === 1 ? bound[0] : undefined);
}
