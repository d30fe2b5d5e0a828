// Commits to a table are applied side by side, with no lock held while the catalog is asked.

import { workItems } from '../../shared/engine/state/work.ts';
import type { Group, Sightings } from '../../shared/tracking/groups.ts';
import { contentKey, readTracked, type Tracked } from '../../shared/tracking/memory.ts';
import { applySightings } from '../../shared/tracking/tracker.ts';
import { sameJson, unique } from '../../shared/util/collections.ts';
import { LockBusy, Unavailable } from '../../shared/util/errors.ts';
import { nameOf, type Reader } from './reader.ts';

const MOST_TRIES = 10;
const TABLES_AT_ONCE = 16;

/** What was read is outdated: another worker has stored one of these contents since, or it has been renamed. */
export class Overtaken extends Error {}

/** Runs a task that reads and then stores, again for as long as it is overtaken. */
export async function untilStored<Result>(task: (isFirst: boolean) => Promise<Result>): Promise<Result> {
  for (let tries = 0; tries < MOST_TRIES; tries++) {
    try {
      return await task(tries === 0);
    } catch (error) {
      if (!(error instanceof Overtaken)) throw error;
    }
  }
  throw new LockBusy('These Iceberg tables keep changing while they are read');
}

/** Call it in `untilStored`. `known` is what the ledger had before the sightings were read. */
export async function store({ context, source }: Reader, sightings: Sightings, known: Tracked[] = []): Promise<void> {
  const earlier = new Map(known.map((one) => [one.id, one]));
  async function check({ members }: Group): Promise<void> {
    const ids = members.map(({ id }) => id);
    const stored = await readTracked(context.clients.ledger, source.prefix, ids);
    if (members.some(({ id, before }) => !sameJson(stored.get(id), earlier.get(id) ?? before))) throw new Overtaken();
  }
  await applySightings({ context, source, groupsAtOnce: TABLES_AT_ONCE, check }, sightings);
}

/**
 * Applies a tracked table's current state. Resolves to false, with nothing stored, if its name no longer holds it.
 * With `evenUnchanged`, the table is compared with the catalog in any case.
 */
export function refresh(reader: Reader, tracked: Tracked, evenUnchanged = false): Promise<boolean> {
  const { context, source } = reader;
  return untilStored(async (isFirst) => {
    const { id } = tracked;
    const before = isFirst ? tracked : (await readTracked(context.clients.ledger, source.prefix, [id])).get(id);
    if (!before?.entry) return true;
    const last = evenUnchanged || before.standing === 'unread' ? undefined : before.entry;
    const reading = await reader.read(nameOf(before.entry), last);
    if (typeof reading === 'string') return reading !== 'absent';
    if (reading.content.id !== before.entry.content.id) return false;
    await store(reader, new Map([[id, reading]]), [before]);
    return true;
  });
}

/** Finishes what an outage of the catalog or a crash left undone of these contents' stored claims. */
export async function finishWork({ context, source }: Reader, tracked: Tracked[]): Promise<void> {
  const subjects = tracked.map(({ id }) => contentKey(source.prefix, id));
  const left = (await context.clients.ledger.inGroups(workItems, subjects)).filter(({ failure }) => !failure);
  for (const subject of unique(left.map((work) => work.subject))) {
    await context.engine
      .apply(subject, async () => ({}))
      .catch((error: unknown) => (error instanceof Unavailable ? Promise.reject(error) : context.fail(subject, error)));
  }
}
