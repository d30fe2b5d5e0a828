import { InvalidInput } from '../../events/errors.ts';
import type { IcebergHint } from '../../events/iceberg.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import { problems } from '../../shared/claims/problems.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import { looksLikeCopy } from '../../shared/resolver/copies.ts';
import { Forbidden, type Listing, type Name } from '../../shared/sources/iceberg/catalog.ts';
import type { Key } from '../../shared/sources/iceberg/names.ts';
import { pointerOf } from '../../shared/tracking/folders.ts';
import { allTracked, type Entry, type Tracked } from '../../shared/tracking/memory.ts';
import { describeKey } from '../../shared/tracking/source.ts';
import { chunksOf, uniqueBy } from '../../shared/util/collections.ts';
import { eachUntilError } from '../../shared/util/concurrency.ts';
import { PartlyUnavailable } from '../../shared/util/errors.ts';
import { LOADS_AT_ONCE, settleNames, trackedAt } from './names.ts';
import { type Failure, hiddenProblem, idOfName, nameOf, type Reader } from './reader.ts';
import { finishWork, refresh } from './refresh.ts';

/** New names are taken a few at a time, so that a first pass keeps no hint waiting for long. */
const NAMES_AT_ONCE = 48;
const NAMES_COMPARED = 20;

interface PollState {
  address: string;
  /** When the last complete poll began, and how many requests it made. */
  startedAt: number;
  calls: number;
}

export interface Polled {
  catalog: string;
  /** How many tables and views it lists. Absent if the poll was skipped. */
  tables?: number;
}

type Live = Tracked & { entry: Entry };

/** Compares a whole catalog with the ledger, at one request for each table, view and namespace that is unchanged. */
export async function poll(reader: Reader, { full = false, routine }: IcebergHint = {}): Promise<Polled> {
  const { context, followed } = reader;
  const { ledger, config } = context.clients;
  const [subject, askedAt] = [pollKey(reader), Date.now()];
  const polled: Polled = { catalog: followed.name };
  async function run(): Promise<Findings> {
    const last = await readCheckpoint<PollState>(ledger, subject);
    const [startedAt, calls] = [Date.now(), followed.catalog.calls];
    const restMs = routine && last ? (last.calls * 1000) / config.iceberg.callsPerSecond : 0;
    const isRecent =
      last?.address === followed.address && last.startedAt <= startedAt && askedAt - last.startedAt < restMs;
    if (isRecent && !full && !context.manual) return {};
    const listed = new Set((await ledger.inGroups(problems, [subject])).map(({ message }) => message));
    const { failures, tables } = await compare(reader, full, listed);
    for (const { subject: what, error, problem } of failures)
      if (!(error instanceof Forbidden) && (context.manual || !listed.has(problem.message))) context.fail(what, error);
    polled.tables = tables;
    const state: PollState = { address: followed.address, startedAt, calls: followed.catalog.calls - calls };
    return { checkpoints: [{ key: subject, state }], problems: failures.map(({ problem }) => problem) };
  }
  // Other catalogs' events clear the function's own note of an outage, so each catalog has its own.
  const noteOutage = (error?: Error): Promise<unknown> =>
    context.engine.stage(`${subject} outage`, async () => ({
      problems: error
        ? [{ cause: 'waiting', message: `Tables ${followed.where} are not current: ${error.message}` }]
        : [],
    }));
  try {
    await context.engine.stage(subject, run);
  } catch (error) {
    if (error instanceof PartlyUnavailable) await noteOutage(error);
    throw error;
  }
  if (polled.tables !== undefined) await noteOutage();
  return polled;
}

/** Applies the names that are new to the ledger. If one has replaced a table, only a poll can tell where that went. */
export async function discover(reader: Reader): Promise<void> {
  if (!(await hasBeenPolled(reader))) return void (await poll(reader));
  const { names } = await reader.followed.catalog.list([]);
  if ((await settleNew(reader, names)).length > 0) await poll(reader);
}

/** False until a poll has shown that the settings still name the catalog that the ledger knows. */
export async function hasBeenPolled(reader: Reader): Promise<boolean> {
  const known = await readCheckpoint<string>(reader.context.clients.ledger, addressKey(reader.source.prefix));
  return known === reader.followed.address;
}

/** `listed` are the messages of the last poll's problems. */
async function compare(
  reader: Reader,
  full: boolean,
  listed: Set<string>,
): Promise<{ failures: Failure[]; tables: number }> {
  const { context, followed } = reader;
  const all: Tracked[] = [];
  for await (const tracked of allTracked(context.clients.ledger, followed.prefix)) all.push(tracked);
  const live = all.filter((one): one is Live => one.entry !== undefined);
  const namespaces = live.flatMap(({ entry }) => (entry.content.type === 'NAMESPACE' ? [entry.key] : []));
  let listing = await followed.catalog.list(namespaces);
  if (!(await hasBeenPolled(reader))) await acceptAddress(reader, live);

  const total = Math.max(listing.names.length, live.length);
  let done = 0;
  const advance = (count: number): void => {
    done = Math.min(done + count, total);
    context.progress(done, total);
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

  const isHidden = (key: Key): boolean => listing.hidden.some((one) => one.key.every((level, at) => key[at] === level));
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
  if (open.length > 0) await settleNames(reader, open, (key) => !isInDoubt && !isHidden(key));
  return { failures: failures(), tables: listing.names.filter(({ type }) => type !== 'NAMESPACE').length };
}

/** Gives the names that could not be settled without a drop. */
async function settleNew(reader: Reader, names: Name[], advance?: (count: number) => void): Promise<Name[]> {
  const known = new Set((await trackedAt(reader, names)).map(({ entry }) => entry && idOfName(nameOf(entry))));
  const fresh = uniqueBy(names, idOfName).filter((name) => {
    const reason = !known.has(idOfName(name)) && reader.whyLeftOut(name);
    if (reason) reader.context.exclude(describeKey(reader.source, name.key), reason);
    return reason === undefined;
  });
  // Namespaces come before their tables. Of two names for one table, the first is taken for the original.
  const rank = ({ key, type }: Name): number => (type === 'NAMESPACE' ? 0 : looksLikeCopy(key.join('.')) ? 2 : 1);
  const open: Name[] = [];
  for (const some of chunksOf(
    fresh.sort((one, other) => rank(one) - rank(other)),
    NAMES_AT_ONCE,
  )) {
    open.push(...(await settleNames(reader, some)));
    advance?.(some.length);
  }
  return open;
}

/** A changed address that has none of our tables is another catalog, such as dev's, and would drop them all. */
async function acceptAddress(reader: Reader, live: Live[]): Promise<void> {
  const { context, followed } = reader;
  const before = await readCheckpoint<string>(context.clients.ledger, addressKey(reader.source.prefix));
  const tables = live.filter(({ entry }) => entry.content.type !== 'NAMESPACE');
  const sample = tables.filter((_, index) => index % Math.ceil(tables.length / NAMES_COMPARED) === 0);
  let isSame = before === undefined || sample.length === 0;
  for (const { entry } of isSame ? [] : sample) {
    const reading = await reader.read(nameOf(entry));
    isSame ||= typeof reading === 'object' && reading.content.id === entry.content.id;
  }
  if (!isSame) {
    throw new InvalidInput(
      `The tables ${followed.where} came from ${before}, and ${followed.address} does not have them. ` +
        `Correct the setting, or give the new catalog another name. To replace the old one, first run lakeline forget '${before}' --yes`,
    );
  }
  const checkpoints = [{ key: addressKey(reader.source.prefix), state: followed.address }, ...followed.checkpoints];
  await context.engine.stage(addressKey(reader.source.prefix), async () => ({ checkpoints }));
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

function pollKey({ source }: Reader): string {
  return `${source.prefix} poll`;
}

/** The key under which the ledger keeps the address that a catalog's tables came from. */
export function addressKey(prefix: string): string {
  return `${prefix} address`;
}
