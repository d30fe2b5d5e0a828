// Creations, renames and drops. A catalog reports none of them: they follow from which name holds which UUID.
import { checkpoints } from '../../shared/claims/checkpoint.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import { looksLikeCopy } from '../../shared/resolver/copies.ts';
import { folderOf, type Name } from '../../shared/sources/iceberg/catalog.ts';
import { pathScope } from '../../shared/sources/iceberg/path-table.ts';
import { pointerOf } from '../../shared/tracking/folders.ts';
import type { Sightings } from '../../shared/tracking/groups.ts';
import { Matcher } from '../../shared/tracking/matcher.ts';
import { type Entry, readTracked, type Tracked } from '../../shared/tracking/memory.ts';
import { sameJson } from '../../shared/util/collections.ts';
import { eachUntilError } from '../../shared/util/concurrency.ts';
import { holdersOf, trackedAt } from './known.ts';
import { LOADS_AT_ONCE, readNames } from './read-names.ts';
import { idOfName, nameOf, type Reader } from './reader.ts';
import { refresh, store, untilStored } from './refresh.ts';

/** Whether a table that no name is seen to hold is dropped. `isReplaced`: another table has its name. */
type IsDropped = (missing: Tracked, isReplaced: boolean) => boolean;

/**
 * Reads these names, and applies the new tables and the renames that they show. A table that has left its name for an
 * unknown one is dropped only if `isDropped`. Without that, the names that depend on the table are given back.
 */
export async function settleNames(reader: Reader, names: Name[], isDropped?: IsDropped): Promise<Name[]> {
  let open: Name[] = [];
  await reader.context.engine.stage(namesKey(reader), async () => {
    open = await untilStored(() => settle(reader, names, isDropped));
    return {};
  });
  return open;
}

/**
 * Those of these tables that the ledger now has under another name, or none. Another worker may have read the names
 * before we did and stored them after, and so missed that a table had come back.
 */
export async function movedSince(reader: Reader, tracked: Tracked[]): Promise<Tracked[]> {
  if (tracked.length === 0) return [];
  const { engine, clients } = reader.context;
  await engine.afterFindings([namesKey(reader)]);
  const ids = tracked.map(({ id }) => id);
  const stored = await readTracked(clients.ledger, reader.source.prefix, ids);
  return tracked.filter(({ id, entry }) => !sameJson(stored.get(id)?.entry?.key, entry?.key));
}

function namesKey({ source }: Reader): string {
  return `${source.prefix} names`;
}

async function settle(reader: Reader, names: Name[], isDropped?: IsDropped): Promise<Name[]> {
  const { ledger } = reader.context.clients;
  const { prefix } = reader.source;
  const seen = await readNames(reader, names);
  const held = await trackedAt(
    reader,
    [...seen.values()].map(({ name }) => name),
  );
  const entryAt = ({ entry }: Tracked): Entry | undefined => entry && seen.get(idOfName(nameOf(entry)))?.entry;
  const left = held.filter((one) => entryAt(one)?.content.id !== one.entry?.content.id);
  const inPlace = held.filter((one) => !left.includes(one));
  // Whoever stored one of these names while we waited for the lock may have read it before the commit that we came for.
  const changed = inPlace.filter((one) => !sameJson(entryAt(one), one.entry));
  await eachUntilError(changed, LOADS_AT_ONCE, async (one) => void (await refresh(reader, one)));
  const stayed = new Set(inPlace.map(entryAt));
  const arrived = [...seen.values()].flatMap(({ entry }) => (entry && !stayed.has(entry) ? [entry] : []));

  const matcher = new Matcher(ledger, prefix);
  await matcher.leave(left.flatMap(({ entry }) => entry ?? []));
  const plain = await matcher.arrive(arrived);
  await store(reader, new Map(plain.map(({ id, entry }) => [id, entry])));
  await takeFromPaths(
    reader,
    plain.map(({ entry }) => entry),
  );
  const sightings = await matcher.rest();
  const missing = left.filter(({ id }) => sightings.get(id) === undefined);
  if (missing.length > 0 && !isDropped) return [...seen.values()].map(({ name }) => name);
  const staying = new Set(missing.filter((tracked) => !isDropped?.(tracked, entryAt(tracked) !== undefined)));
  for (const tracked of missing) if (!staying.has(tracked)) await followTwin(reader, tracked, sightings);
  withhold(sightings, staying, left, entryAt);
  await store(reader, sightings);
  return [];
}

/** Leaves these tables where the ledger has them. Whatever has come to their names waits too, and so on. */
function withhold(
  sightings: Sightings,
  staying: Set<Tracked>,
  left: Tracked[],
  entryAt: (tracked: Tracked) => Entry | undefined,
): void {
  const idOf = new Map([...sightings].flatMap(([id, entry]) => (entry ? [[entry, id]] : [])));
  const byId = new Map(left.map((tracked) => [tracked.id, tracked]));
  for (const tracked of staying) {
    const entry = entryAt(tracked);
    const successor = (entry && idOf.get(entry)) ?? '';
    sightings.delete(tracked.id);
    sightings.delete(successor);
    if (byId.has(successor)) staying.add(byId.get(successor) as Tracked);
  }
}

/** A table that was known by its path alone may have been registered. Its catalog now says what is current. */
async function takeFromPaths({ context }: Reader, entries: Entry[]): Promise<void> {
  const scopes = entries.flatMap((entry) => pointerOf(entry) ?? []).map((file) => pathScope(folderOf(file)));
  for (const { key } of await context.clients.ledger.getAll(checkpoints, scopes)) {
    const withdrawn: Findings = { claims: [{ scope: key, source: 'storage', facts: [] }], problems: [] };
    await context.engine.apply(key, async () => ({ ...withdrawn, checkpoints: [{ key, state: undefined }] }));
  }
}

/** Registering a table under a new name and then dropping the old one is a rename, unless the new one is a copy. */
async function followTwin(reader: Reader, { id, entry, seenAt }: Tracked, sightings: Sightings): Promise<void> {
  if (id !== entry?.content.id) return;
  const [twin, rival] = (await holdersOf(reader, id)).filter(
    (other) =>
      !sightings.has(other.id) &&
      other.seenAt >= seenAt &&
      !looksLikeCopy(other.entry?.key.join('.') ?? '', entry.key.join('.')),
  );
  if (!twin || rival) return;
  sightings.set(id, twin.entry).set(twin.id, undefined);
}
