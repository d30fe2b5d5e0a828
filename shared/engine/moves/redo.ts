import { randomUUID } from 'node:crypto';
import { entityKey } from '../../catalog/entities.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEdges, appliedEntities, type Present } from '../../ownership/last-applied.ts';
import type { Session } from '../state/session.ts';
import { workItems } from '../state/work.ts';
import type { Hop } from '../write/departures.ts';
import { destinationOf } from '../write/destination.ts';
import { look } from '../write/finish.ts';
import { hopWrites } from './start.ts';

/** Makes a locked entity's move again, together with those that it depends on, as in a swap. */
export async function redoMoves(session: Session, lock: Lock, first: Present): Promise<void> {
  const met = new Map<string, Present | undefined>([[entityKey(first.lastApplied.entity), first]]);
  const hops: Hop[] = [];

  for (const origin of met.values()) {
    if (!origin?.lastApplied.redo) continue;
    const { entity: from, redo } = origin.lastApplied;
    const to = await destinationOf(session, origin.lastApplied, redo.dataset);
    if (!to || entityKey(to) === entityKey(from)) {
      // The table has come back here since.
      const leftBehind = origin.lastApplied.leftBehind?.outdated ? undefined : origin.lastApplied.leftBehind;
      await lock.commit([
        appliedEntities.put({ ...origin.lastApplied, redo: undefined, movedTo: undefined, leftBehind }),
      ]);
      continue;
    }
    await lock.extend([entityKey(to)]);
    if (!met.has(entityKey(to))) met.set(entityKey(to), await look(session, lock, to));
    // Restore our marks, or the edges that we had drawn there would be transferred as somebody else's.
    await lock.commit(redo.edges.map((edge) => appliedEdges.put(edge)));
    hops.push({ from, to, datasets: [redo.dataset], origin, copy: redo.copy, lasting: redo.lasting, isRepeated: true });
  }
  const work = {
    id: randomUUID(),
    subject: `redo ${first.lastApplied.entity.fqn}`,
    datasets: [],
    entities: hops.map(({ to }) => to),
  };
  await lock.commit([...(await hopWrites(session, lock, hops)), workItems.put(work)]);
}
