// Compares a whole catalog with the ledger. Names are read one by one, so a table that is renamed meanwhile can slip
// past. It counts as dropped only once a further pass has missed it too.

import { Forbidden, type Listing, type Name } from '../../shared/sources/iceberg/catalog.ts';
import type { Key } from '../../shared/sources/iceberg/names.ts';
import { pointerOf } from '../../shared/tracking/folders.ts';
import { allTracked, type Entry, type Tracked } from '../../shared/tracking/memory.ts';
import { describeKey } from '../../shared/tracking/source.ts';
import { chunksOf, uniqueBy } from '../../shared/util/collections.ts';
import { eachUntilError } from '../../shared/util/concurrency.ts';
import { unknownAmong } from './known.ts';
import { settleNames } from './names.ts';
import { LOADS_AT_ONCE } from './read-names.ts';
import { type Failure, hiddenProblem, idOfName, nameOf, type Reader } from './reader.ts';
import { finishWork, refresh } from './refresh.ts';

/** New names are taken a few at a time, so that a first pass keeps no hint waiting for long. */
const NAMES_AT_ONCE = 48;
/** In a busy catalog, some name changes hands during every pass. */
const MOST_PASSES = 3;

type Live = Tracked & { entry: Entry };

interface Pass {
  listing: Listing;
  /** The ledger's entries before the pass. */
  live: Live[];
  /** The names that cannot be settled without a drop. */
  open: Name[];
}

/** `listed` are the messages of the last poll's problems. */
export async function compare(
  reader: Reader,
  full: boolean,
  listed: Set<string>,
): Promise<{ failures: Failure[]; tables: number }> {
  const misses = new Map<string, number>();
  for (let count = 1; ; count++) {
    const handovers = reader.handovers;
    const { listing, live, open } = await readAll(reader, { full: full && count === 1, shows: count === 1 });
    const isHidden = (key: Key): boolean =>
      listing.hidden.some((one) => one.key.every((level, at) => key[at] === level));
    const failures = (): Failure[] => [
      ...hiddenFailures(reader, listing),
      ...[...reader.failures.values()].filter(({ key, error }) => !(error instanceof Forbidden && isHidden(key))),
    ];
    // What has just become unreadable may hold a missing table under a new name, so drops wait for the next poll.
    const known = new Set(live.map(({ entry }) => JSON.stringify(entry.key)));
    const isInDoubt = failures().some(
      ({ key, error, problem }) =>
        !listed.has(problem.message) &&
        !(error instanceof Forbidden) &&
        (isHidden(key) || !known.has(JSON.stringify(key))),
    );
    const suspects = new Set<string>();
    const isDropped = ({ id, entry }: Tracked, isReplaced: boolean): boolean => {
      if (!isReplaced && (isInDoubt || isHidden(entry?.key ?? []))) return false;
      const earlier = misses.get(id) ?? 0;
      if (earlier >= (reader.handovers === handovers ? 1 : MOST_PASSES - 1)) return true;
      suspects.add(id);
      return false;
    };
    if (open.length > 0) await settleNames(reader, open, isDropped);
    if (suspects.size === 0 || count === MOST_PASSES)
      return { failures: failures(), tables: listing.names.filter(({ type }) => type !== 'NAMESPACE').length };
    for (const id of suspects) misses.set(id, (misses.get(id) ?? 0) + 1);
  }
}

/** Reads every name that is known or listed, and applies all that needs no drop. `shows`: it reports its progress. */
async function readAll(reader: Reader, { full, shows }: { full: boolean; shows: boolean }): Promise<Pass> {
  const { context, followed } = reader;
  const all: Tracked[] = [];
  for await (const tracked of allTracked(context.clients.ledger, followed.prefix)) all.push(tracked);
  const live = all.filter((one): one is Live => one.entry !== undefined);
  const namespaces = live.flatMap(({ entry }) => (entry.content.type === 'NAMESPACE' ? [entry.key] : []));
  let listing = await followed.catalog.list(namespaces);

  const total = Math.max(listing.names.length, live.length);
  let done = 0;
  const advance = (count: number): void => {
    done = Math.min(done + count, total);
    if (shows) context.progress(done, total);
  };
  const pointers = new Map(listing.names.map((name) => [idOfName(name), name.pointer]));
  const open: Name[] = [];
  // A list that changes while it is paged may skip a table, so each known name is loaded whether it is listed or not.
  const check = async (tracked: Live): Promise<void> => {
    const name = nameOf(tracked.entry);
    const pointer = pointers.get(idOfName(name));
    const isSame =
      !full && tracked.standing !== 'unread' && pointer !== undefined && pointer === pointerOf(tracked.entry);
    if (!isSame && !(await refresh(reader, tracked, full))) open.push(name);
    advance(1);
  };
  await eachUntilError(live, LOADS_AT_ONCE, check);
  await finishWork(reader, all);
  // A table that has left its name may have been renamed after the list was read.
  if (open.length > 0) listing = await followed.catalog.list(namespaces);
  open.push(...(await settleNew(reader, listing.names, advance)));
  return { listing, live, open };
}

/** Gives the names that could not be settled without a drop. */
export async function settleNew(reader: Reader, names: Name[], advance?: (count: number) => void): Promise<Name[]> {
  const fresh = (await unknownAmong(reader, names)).filter((name) => {
    const reason = reader.whyLeftOut(name);
    if (reason) reader.context.exclude(describeKey(reader.source, name.key), reason);
    return reason === undefined;
  });
  const open: Name[] = [];
  for (const some of chunksOf(fresh, NAMES_AT_ONCE)) {
    open.push(...(await settleNames(reader, some)));
    advance?.(some.length);
  }
  return open;
}

function hiddenFailures(reader: Reader, { hidden }: Listing): Failure[] {
  return uniqueBy(hidden, ({ key }) => JSON.stringify(key))
    .filter(({ key }) => key.length === 0 || !reader.whyLeftOut({ key: [...key, '*'], type: 'ICEBERG_TABLE' }))
    .map(({ key, error }) => {
      const subject =
        key.length > 0
          ? `The namespace ${describeKey(reader.source, key)}`
          : `The list of namespaces ${reader.source.where}`;
      return { key, subject, error, problem: hiddenProblem(subject, error) };
    });
}
