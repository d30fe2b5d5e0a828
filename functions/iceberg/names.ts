// Creations, renames and drops. A catalog reports none of them: they follow from which name holds which UUID.
import pMap from 'p-map';
import { checkpoints } from '../../shared/claims/checkpoint.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import { looksLikeCopy } from '../../shared/resolver/copies.ts';
import { folderOf, type Name } from '../../shared/sources/iceberg/catalog.ts';
import type { Key } from '../../shared/sources/iceberg/names.ts';
import { pathScope } from '../../shared/sources/iceberg/path-table.ts';
import { pointerOf } from '../../shared/tracking/folders.ts';
import type { Sightings } from '../../shared/tracking/groups.ts';
import { Matcher } from '../../shared/tracking/matcher.ts';
import { allTracked, type Entry, readSeats, readTracked, type Tracked } from '../../shared/tracking/memory.ts';
import { unique, uniqueBy } from '../../shared/util/collections.ts';
import { idOfName, nameOf, type Reader } from './reader.ts';
import { store, untilStored } from './refresh.ts';

export const LOADS_AT_ONCE = 8;

/** Whether a table that no name is seen to hold may be taken for dropped. */
export type MayDrop = (key: Key) => boolean;

/** What each name that could be read holds, by `idOfName`. */
type Seen = Map<string, { name: Name; entry?: Entry }>;

/**
 * Reads these names, and applies the new tables and the renames that they show. A table that has left its name for an
 * unknown one is dropped only with `mayDrop`. Without it, the names that depend on that table are given back.
 */
export async function settleNames(reader: Reader, names: Name[], mayDrop?: MayDrop): Promise<Name[]> {
  let open: Name[] = [];
  await reader.context.engine.stage(`${reader.source.prefix} names`, async () => {
    open = await untilStored(() => settle(reader, names, mayDrop));
    return {};
  });
  return open;
}

async function settle(reader: Reader, names: Name[], mayDrop?: MayDrop): Promise<Name[]> {
  const { ledger } = reader.context.clients;
  const { prefix } = reader.source;
  const seen = await readWithOldNames(reader, names);
  const held = await trackedAt(
    reader,
    [...seen.values()].map(({ name }) => name),
  );
  const entryAt = ({ entry }: Tracked): Entry | undefined => entry && seen.get(idOfName(nameOf(entry)))?.entry;
  const left = held.filter((one) => entryAt(one)?.content.id !== one.entry?.content.id);
  const stayed = new Set(held.filter((one) => !left.includes(one)).map(entryAt));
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
  if (missing.length > 0 && !mayDrop) return [...seen.values()].map(({ name }) => name);
  for (const tracked of missing) {
    if (!entryAt(tracked) && !mayDrop?.(tracked.entry?.key ?? [])) sightings.delete(tracked.id);
    else await followTwin(reader, tracked, sightings);
  }
  await store(reader, sightings);
  return [];
}

/** A table that was known by its path alone may have been registered. Its catalog now says what is current. */
async function takeFromPaths({ context }: Reader, entries: Entry[]): Promise<void> {
  const scopes = entries.flatMap((entry) => pointerOf(entry) ?? []).map((file) => pathScope(folderOf(file)));
  for (const { key } of await context.clients.ledger.getAll(checkpoints, scopes)) {
    const withdrawn: Findings = { claims: [{ scope: key, source: 'storage', facts: [] }], problems: [] };
    await context.engine.apply(key, async () => ({ ...withdrawn, checkpoints: [{ key, state: undefined }] }));
  }
}

/** Also reads the names under which the ledger has the tables found, since they may have left them. */
async function readWithOldNames(reader: Reader, names: Name[]): Promise<Seen> {
  const { ledger } = reader.context.clients;
  const seen: Seen = new Map();
  const asked = new Set<string>();
  for (let due = uniqueBy(names, idOfName); due.length > 0; ) {
    for (const name of due) asked.add(idOfName(name));
    const readings = await pMap(due, (name) => reader.read(name), { concurrency: LOADS_AT_ONCE });
    const ids: string[] = [];
    for (const [index, reading] of readings.entries()) {
      const [name, entry] = [due[index] as Name, typeof reading === 'object' ? reading : undefined];
      if (reading !== 'unknown') seen.set(idOfName(name), { name, entry });
      if (entry) ids.push(entry.content.id);
    }
    const known = await readTracked(ledger, reader.source.prefix, ids);
    const holders = await pMap(known.keys(), (id) => holdersOf(reader, id), { concurrency: 1 });
    due = uniqueBy(
      holders.flat().flatMap(({ entry }) => (entry ? [nameOf(entry)] : [])),
      idOfName,
    ).filter((name) => !asked.has(idOfName(name)));
  }
  return seen;
}

/** What the ledger has under these names. */
export async function trackedAt(reader: Reader, names: Name[]): Promise<Tracked[]> {
  const asked = new Set(names.map(idOfName));
  return (await trackedAtSeats(reader, names)).filter(({ entry }) => entry && asked.has(idOfName(nameOf(entry))));
}

/** What the ledger has under these names' entities, however the levels of a namespace are divided. */
export async function trackedAtSeats(reader: Reader, names: Name[]): Promise<Tracked[]> {
  const [{ ledger }, { prefix }] = [reader.context.clients, reader.source];
  const seats = await readSeats(
    ledger,
    prefix,
    names.map((name) => reader.placeOf(name).seat),
  );
  const ids = unique([...seats.values()].flatMap(({ wantedBy }) => wantedBy));
  return [...(await readTracked(ledger, prefix, ids)).values()].filter(({ entry }) => entry);
}

/** A live table can be registered under a second name, with the same UUID. */
async function holdersOf({ context, source }: Reader, uuid: string): Promise<Tracked[]> {
  const { ledger } = context.clients;
  const all = [...(await readTracked(ledger, source.prefix, [uuid])).values()];
  for await (const copy of allTracked(ledger, source.prefix, `${uuid} `)) all.push(copy);
  return all.filter(({ entry }) => entry?.content.id === uuid);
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
