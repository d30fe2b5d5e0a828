import type { Entity } from '../../catalog/entities.ts';
import type { Existence } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import type { LastApplied } from '../../ownership/last-applied.ts';
import { isOnlyOurs } from './found.ts';

export const UNCLAIMED = 'no longer claimed';

export interface Standing {
  existence: Existence | undefined;
  /** The entity lies in a service that we manage. */
  creatable: boolean;
  /** No dataset resolves to it any longer. */
  vacant: boolean;
  /** A table is moving to it. */
  isDestination?: boolean;
}

export type Fate =
  | { action: 'create' | 'keep' | 'restore' }
  | { action: 'delete'; reason: string }
  | { action: 'leave'; problem?: Problem };

/** Whether an entity should be there. Where somebody overrules us, we act again only on newer evidence. */
export function planExistence(
  name: string,
  standing: Standing,
  present?: { observed: Entity; lastApplied: LastApplied },
): Fate {
  const { existence, creatable, vacant } = standing;
  const awaited = existence?.state !== 'gone' && !vacant;
  if (!present) {
    if (existence?.state === 'exists' && creatable) return { action: 'create' };
    const message = `${name} is not in the catalog. What is claimed of it waits until it is`;
    const fix = 'Check the name, or ingest it. If a namespaces rule names its service, create: true there makes it';
    return { action: 'leave', ...(awaited && { problem: { cause: 'waiting', message, fix } }) };
  }
  const { observed, lastApplied } = present;
  if (observed.deleted) {
    // A restored ledger may not know that we deleted it when a table left, and a move keeps its commits' old times.
    const isOurDeletion = lastApplied.retired || (standing.isDestination && lastApplied.leftBehind !== undefined);
    if (existence?.state === 'exists' && (isOurDeletion || (creatable && isNewer(existence, observed, lastApplied)))) {
      return { action: 'restore' };
    }
    // The claim that the table was gone has been withdrawn.
    const isUnclaimed = !existence || (existence.state === 'gone' && existence.unseen);
    if (lastApplied.retired && lastApplied.withdrawn && isUnclaimed && !isOnlyOurs(lastApplied) && !lastApplied.movedTo)
      return { action: 'restore' };
    const message = `${name} was deleted in the catalog, and has not been written since`;
    const problem: Problem = { cause: 'overruled', message, fix: 'Restore it in the catalog, or write to it again' };
    return { action: 'leave', ...(awaited && !lastApplied.retired && { problem }) };
  }
  const reason = reasonToRetire(standing, observed, lastApplied);
  if (reason === undefined) return { action: 'keep' };
  if (reason !== lastApplied.retiredFor) return { action: 'delete', reason };
  const message = `${name} is gone from its source, but somebody restored it in the catalog`;
  return { action: 'leave', problem: { cause: 'overruled', message, fix: 'Delete it in the catalog' } };
}

function isNewer(existence: Existence & { state: 'exists' }, observed: Entity, lastApplied: LastApplied): boolean {
  if (existence.commit !== undefined && lastApplied.commit !== undefined)
    return existence.commit !== lastApplied.commit;
  return (existence.writtenAt ?? 0) > observed.updatedAt;
}

function reasonToRetire(
  { existence, vacant }: Standing,
  observed: Entity,
  lastApplied: LastApplied,
): string | undefined {
  const onlyOurs = isOnlyOurs(lastApplied);
  if (existence?.state === 'gone' && !existence.unseen) {
    const outdated = existence.replayed && !onlyOurs && observed.updatedAt > existence.at;
    return outdated ? undefined : `gone since ${new Date(existence.at).toISOString()}`;
  }
  if (existence?.state === 'exists') return undefined;
  if (vacant && lastApplied.movedTo) return `moved to ${lastApplied.movedTo.fqn}`;
  return onlyOurs ? UNCLAIMED : undefined;
}
