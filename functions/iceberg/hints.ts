// Events only say where to look. What is applied is what the catalog answers.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from '../../shared/function.ts';
import type { Name } from '../../shared/sources/iceberg/catalog.ts';
import type { Key } from '../../shared/sources/iceberg/names.ts';
import { isOfCatalog } from '../../shared/sources/iceberg/path-table.ts';
import { pointerOf, trackedIn } from '../../shared/tracking/folders.ts';
import type { Tracked } from '../../shared/tracking/memory.ts';
import { allOf } from '../../shared/util/collections.ts';
import { trackedAtSeats } from './known.ts';
import { movedSince, settleNames } from './names.ts';
import { discover, hasBeenPolled, poll } from './poll.ts';
import { nameOf, type Reader } from './reader.ts';
import { finishWork, refresh } from './refresh.ts';

/** The pauses between looks at a pointer that has not reached a new file. After the last, the commit has failed. */
const PAUSES_MS = [25, 50, 100, 200, 400, 800];
/** By this age of a notification, its commit has ended. */
const STALE_MS = 10_000;

/** Brings the tables of these names up to date, as a catalog's event asks. */
export async function lookAtTables(reader: Reader, keys: Key[]): Promise<void> {
  if (!(await hasBeenPolled(reader))) return void (await poll(reader));
  const names = keys.map((key): Name => ({ key, type: 'ICEBERG_TABLE' }));
  const tracked = await trackedAtSeats(reader, names);
  const seats = new Set(tracked.map(({ entry }) => entry?.seat));
  const unknown = names.filter((name) => !seats.has(reader.placeOf(name).seat) && !reader.whyLeftOut(name));
  await refreshAll(reader, tracked, unknown);
}

/** Brings the tables in a folder up to date. Resolves to whether any catalog has had one there. */
export async function lookAtFolder(readers: Reader[], folder: string, full = false): Promise<boolean> {
  let isKnown = false;
  await allOf(readers, async (reader) => {
    const tracked = await inFolder(reader, folder);
    isKnown ||= tracked.length > 0;
    if (tracked.length === 0) return;
    if (await hasBeenPolled(reader)) await refreshAll(reader, tracked, [], full);
    else await poll(reader);
  });
  return isKnown;
}

/** Looks until a pointer has reached a metadata file. The file lands first, and its commit may yet fail. */
export async function awaitPointer(
  { clients, eventTime, manual }: Context,
  readers: Reader[],
  folder: string,
  file: string,
): Promise<void> {
  const isFirst = versionOf(file) === 0;
  const pointers = async (): Promise<string[]> =>
    (await Promise.all(readers.map((reader) => inFolder(reader, folder))))
      .flat()
      .flatMap(({ entry }) => pointerOf(entry)?.split('/').at(-1) ?? []);
  // A failed commit's number goes to the next one. A first file may be a new table's, in an older table's folder.
  const isReached = (all: string[]): boolean =>
    all.includes(file) || (!isFirst && all.length > 0 && all.every((other) => versionOf(other) >= versionOf(file)));

  for (const pauseMs of [...PAUSES_MS, undefined]) {
    const isKnown = await lookAtFolder(readers, folder);
    if (isReached(await pointers())) return;
    // Nessie's tables are known by their folders too.
    if (!isKnown && (await isOfCatalog(clients.ledger, folder))) return;
    if (isFirst) await allOf(readers, discover);
    // Any later file in an unknown folder is of a catalog that we do not read, or of a table that a poll will find.
    else if (!isKnown) return;
    if (pauseMs === undefined || manual || Date.now() - eventTime > STALE_MS || isReached(await pointers())) return;
    await sleep(pauseMs);
  }
}

function inFolder({ context, source }: Reader, folder: string): Promise<Tracked[]> {
  return trackedIn(context.clients.ledger, source.prefix, folder);
}

async function refreshAll(reader: Reader, tracked: Tracked[], unknown: Name[], full = false): Promise<void> {
  const [stayed, left]: [Tracked[], Tracked[]] = [[], []];
  for (const one of tracked) ((await refresh(reader, one, full)) ? stayed : left).push(one);
  await finishWork(reader, tracked);
  const moved = [...left, ...(await movedSince(reader, stayed))];
  const open = [...unknown, ...moved.flatMap(({ entry }) => (entry ? [nameOf(entry)] : []))];
  if (open.length > 0 && (await settleNames(reader, open)).length > 0) await poll(reader);
}

/** Catalogs name their files `00003-<uuid>.metadata.json`. */
function versionOf(file: string): number {
  return Number(/^\d+(?=-)/.exec(file)?.[0] ?? Number.NaN);
}
