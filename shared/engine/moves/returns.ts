// A dropped table may return after another has taken its name. What people wrote about it waits on that name's entity.
import { entityKey } from '../../catalog/entities.ts';
import { checkpoints, readCheckpoint } from '../../claims/checkpoint.ts';
import type { Desired } from '../../claims/merge.ts';
import { ownPropertyNames } from '../../config/schema.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import type { Kept, Present } from '../../ownership/last-applied.ts';
import { bindings } from '../../resolver/binding.ts';
import { showsItsTable, withTableKept } from '../plan/kept.ts';
import type { Session } from '../state/session.ts';
import { look } from '../write/finish.ts';

export interface Return {
  kept: Kept[];
  /** The write which notes that an entity has all of it. */
  done(entityId: string): Write;
}

/** What is due to a locked entity whose table is back from a drop under another name. It also locks the old entity. */
export async function returnTo(
  session: Session,
  lock: Lock,
  { existence }: Desired,
  seen: Present | undefined,
): Promise<Return | undefined> {
  if (existence?.state !== 'exists' || !existence.formerly) return undefined;
  const { identity, formerly } = existence;
  const key = `returned ${identity}`;
  const stateFor = (entityId = ''): string => `${entityId} ${formerly.until}`;
  if ((await readCheckpoint(session.ledger, key)) === stateFor(seen?.observed.id)) return undefined;
  const done = (entityId: string): Write => checkpoints.put({ key, state: stateFor(entityId) });

  const entity = (await session.ledger.get(bindings, formerly.dataset))?.entity;
  if (entity) await lock.extend([entityKey(entity)]);
  const old = entity && (await look(session, lock, entity));
  if (!old || old.observed.id === seen?.observed.id) return { kept: [], done };
  const { observed: doc, lastApplied } = old;
  // The old entity still shows this table if its successor has not been written yet.
  const all =
    lastApplied.identity === identity && showsItsTable({ doc, lastApplied })
      ? withTableKept(lastApplied.kept ?? [], { doc, lastApplied }, ownPropertyNames(session.config))
      : (lastApplied.kept ?? []);
  return { kept: all.filter(({ ref, returned }) => ref.identity === identity && !returned), done };
}
