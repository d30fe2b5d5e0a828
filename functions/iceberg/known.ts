// What the ledger knows of a catalog's names.
import { looksLikeCopy } from '../../shared/resolver/copies.ts';
import type { Name } from '../../shared/sources/iceberg/catalog.ts';
import { allTracked, readSeats, readTracked, type Tracked } from '../../shared/tracking/memory.ts';
import { unique, uniqueBy } from '../../shared/util/collections.ts';
import { idOfName, nameOf, type Reader } from './reader.ts';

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
export async function holdersOf({ context, source }: Reader, uuid: string): Promise<Tracked[]> {
  const { ledger } = context.clients;
  const all = [...(await readTracked(ledger, source.prefix, [uuid])).values()];
  for await (const copy of allTracked(ledger, source.prefix, `${uuid} `)) all.push(copy);
  return all.filter(({ entry }) => entry?.content.id === uuid);
}

/** Those of the names under which the ledger has nothing, in the order in which to apply them. */
export async function unknownAmong(reader: Reader, names: Name[]): Promise<Name[]> {
  const known = new Set((await trackedAt(reader, names)).map(({ entry }) => entry && idOfName(nameOf(entry))));
  // Namespaces come before their tables. Of two names for one table, the first is taken for the original.
  const rank = ({ key, type }: Name): number => (type === 'NAMESPACE' ? 0 : looksLikeCopy(key.join('.')) ? 2 : 1);
  return uniqueBy(names, idOfName)
    .filter((name) => !known.has(idOfName(name)))
    .sort((one, other) => rank(one) - rank(other));
}
