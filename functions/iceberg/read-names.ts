// Reads some names, and as many others as it takes to tell where their tables came from and went.
import pMap from 'p-map';
import type { Name } from '../../shared/sources/iceberg/catalog.ts';
import { type Entry, readSeats, readTracked } from '../../shared/tracking/memory.ts';
import { groupBy, uniqueBy } from '../../shared/util/collections.ts';
import { holdersOf, unknownAmong } from './known.ts';
import { idOfName, nameOf, type Reader } from './reader.ts';
import { Overtaken } from './refresh.ts';

export const LOADS_AT_ONCE = 8;
const MOST_LISTINGS = 3;

/** What each name that could be read holds, by `idOfName`. */
type Seen = Map<string, { name: Name; entry?: Entry }>;

/** Call it in `untilStored`. */
export async function readNames(reader: Reader, names: Name[]): Promise<Seen> {
  const [seen, asked]: [Seen, Set<string>] = [new Map(), new Set()];
  await readWithOldNames(reader, names, seen, asked);
  // A dropped table's successor inherits what people wrote, unless that table is back under a name that is new to us.
  for (let listings = 0; listings < MOST_LISTINGS && (await succeedsDropped(reader, seen)); listings++) {
    const unknown = await unknownAmong(reader, (await reader.followed.catalog.list([])).names);
    const unread = unknown.filter((name) => !asked.has(idOfName(name)) && !reader.whyLeftOut(name));
    if (unread.length === 0) break;
    await readWithOldNames(reader, unread, seen, asked);
  }
  await confirmTwins(reader, seen);
  return seen;
}

/** Whether a name has gone from a dropped table, which none of these names holds, to another. */
async function succeedsDropped({ context, source }: Reader, seen: Seen): Promise<boolean> {
  const { ledger } = context.clients;
  const entries = entriesIn(seen).filter(({ content }) => content.type !== 'NAMESPACE');
  const found = new Set(entries.map(({ content }) => content.id));
  const names = entries.map(({ seat }) => seat);
  const seats = [...(await readSeats(ledger, source.prefix, names)).values()];
  const ids = seats.flatMap(({ holder }) => (holder === undefined || found.has(holder) ? [] : [holder]));
  return [...(await readTracked(ledger, source.prefix, ids)).values()].some(({ entry }) => !entry);
}

/** Also reads the names under which the ledger has the tables found, since they may have left them. */
async function readWithOldNames(reader: Reader, names: Name[], seen: Seen, asked: Set<string>): Promise<void> {
  const { ledger } = reader.context.clients;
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
}

/** A table that is renamed between two reads seems to have both names. A second read tells that from a real twin. */
async function confirmTwins(reader: Reader, seen: Seen): Promise<void> {
  const twins = [...groupBy(entriesIn(seen), ({ content }) => content.id).values()].filter(({ length }) => length > 1);
  for (const entry of twins.flat()) {
    const reading = await reader.read(nameOf(entry), entry);
    if (reading === 'absent' || (typeof reading === 'object' && reading.content.id !== entry.content.id))
      throw new Overtaken();
  }
}

function entriesIn(seen: Seen): Entry[] {
  return [...seen.values()].flatMap(({ entry }) => entry ?? []);
}
