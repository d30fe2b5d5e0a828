// `movedTo` names only a table's next entity. It may have moved on since, and the dataset that it left with has followed.
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { type Dataset, isLocation } from '../../claims/dataset.ts';
import { gather } from '../../claims/gather.ts';
import { existenceOf } from '../../claims/merge.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { LastApplied } from '../../ownership/last-applied.ts';
import { bindings } from '../../resolver/binding.ts';
import type { Session } from '../state/session.ts';
import { lastDeparture } from './departures.ts';

/** Finds and locks the present entity of the table that has left `origin`. */
export async function lockDestination(
  session: Session,
  lock: Lock,
  origin: LastApplied,
  movedTo: EntityName,
): Promise<EntityName> {
  const dataset = (await lastDeparture(session, origin))?.dataset;
  const to = (dataset && (await destinationOf(session, origin, dataset))) || movedTo;
  return (await lock.extend([entityKey(to)])) ? lockDestination(session, lock, origin, movedTo) : to;
}

/** The present entity of the table that left `origin` with this dataset. Undefined if it has none. */
export async function destinationOf(
  session: Session,
  origin: LastApplied,
  dataset: Dataset,
  passed: string[] = [],
): Promise<EntityName | undefined> {
  const { ledger } = session;
  const { entity, identity, movedTo } = origin;
  const binding = await ledger.get(bindings, dataset);
  if (!binding || !identity || !movedTo || !isLocation(dataset) || passed.includes(entityKey(entity)))
    return binding?.entity;
  const there = existenceOf(await gather(ledger, [dataset]));
  const isOwn = there?.identity === identity && (there.state === 'exists' || binding.evidence === 'moved');
  if (isOwn || !there?.identity) return binding.entity;
  // The folder no longer leads to the table: another table has it, or it has held a copy since.
  const onward = await lastDeparture(session, { entity: movedTo, identity });
  if (!onward?.dataset) return movedTo;
  return destinationOf(session, onward.written, onward.dataset, [...passed, entityKey(entity)]);
}
