import { url } from '../../catalog/api.ts';
import { type Entity, type EntityName, entityKey } from '../../catalog/entities.ts';
import { EDGE } from '../../ownership/edge-slots.ts';
import { appliedEdges, appliedEntities, type LastApplied, type LastAppliedEdge } from '../../ownership/last-applied.ts';
import type { Marks } from '../../ownership/ownership.ts';
import type { Slot } from '../../ownership/slots.ts';
import { plainLocation } from '../../storage/location.ts';
import { ownAccount, type Session } from '../state/session.ts';
import { settledLastApplied } from '../write/finish.ts';
import { CRAWLERS_BOT, FIRST_VERSION } from './feeder.ts';

/**
 * A ledger from a backup does not know what we wrote since, and would treat it as somebody else's for ever. This marks
 * as ours, on an entity and the edges into it, the values that equal the desired ones. It sends nothing.
 */
export function reclaim(session: Session, entity: EntityName): Promise<void> {
  const { ledger } = session;
  const key = entityKey(entity);
  return ledger.withLocks([key], async (lock) => {
    const [stored, edges] = await Promise.all([
      settledLastApplied(session, lock, entity),
      ledger.inGroups(appliedEdges, [key]),
    ]);
    const account = await ownAccount(session);
    const lastApplied = stored && (await withCreator(session, stored, account));
    const marks = lastApplied && (taken(lastApplied.marks, lastApplied.foundCuration) ?? lastApplied.marks);
    const isDrawnByUs = ({ marks: own, authors = [] }: LastAppliedEdge): boolean =>
      own[EDGE]?.ours === true || (own[EDGE]?.same === true && authors.every((author) => author === account));
    await lock.commit([
      ...(marks && (lastApplied !== stored || marks !== stored.marks)
        ? [appliedEntities.put({ ...lastApplied, marks })]
        : []),
      ...edges.filter(isDrawnByUs).flatMap((edge) => {
        const own = taken(edge.marks);
        return own ? [appliedEdges.put({ ...edge, marks: own, authors: undefined, seenAt: undefined })] : [];
      }),
    ]);
  });
}

/** Marks a table as created by us, not found, if its first version shows that we made it after the backup. */
async function withCreator({ catalog }: Session, lastApplied: LastApplied, account: string): Promise<LastApplied> {
  if (lastApplied.created || lastApplied.sourceHash !== undefined || lastApplied.entity.type !== 'table')
    return lastApplied;
  const first = await catalog.get<Entity>(url`/tables/${lastApplied.id}/versions/${FIRST_VERSION}`);
  const isMarked =
    lastApplied.modelled || lastApplied.properties.some((name) => first?.extension?.[name] !== undefined);
  if (first?.updatedBy !== account) return lastApplied;
  if (account === CRAWLERS_BOT && !isMarked) return { ...lastApplied, foundCuration: undefined };
  const location = lastApplied.location ?? (first.locationPath && plainLocation(first.locationPath));
  const asFound = { found: undefined, foundCuration: undefined, replaced: undefined };
  return { ...lastApplied, ...asFound, created: true, ownsStructure: true, location };
}

/** Marks as ours the values that equal the desired ones, except those found before us. Undefined if there are none. */
function taken(marks: Marks, found: Record<Slot, string> = {}): Marks | undefined {
  const ours = Object.entries(marks)
    .filter(([slot, { same, digest }]) => same && found[slot] !== digest)
    .map(([slot, { digest }]) => [slot, { digest, ours: true }]);
  return ours.length > 0 ? { ...marks, ...Object.fromEntries(ours) } : undefined;
}
