import { InvalidInput } from '../../events/errors.ts';
import type { IcebergHint } from '../../events/iceberg.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import { problems } from '../../shared/claims/problems.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import { Forbidden } from '../../shared/sources/iceberg/catalog.ts';
import { allTracked, type Entry } from '../../shared/tracking/memory.ts';
import { PartlyUnavailable } from '../../shared/util/errors.ts';
import { compare, settleNew } from './compare.ts';
import { nameOf, type Reader } from './reader.ts';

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
    if (!(await hasBeenPolled(reader))) await acceptAddress(reader);
    // Renames come first. Comparing a table also applies the claims at its earlier names, which may be outdated.
    if (full) await compare(reader, false, listed);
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

/** A changed address that has none of our tables is another catalog, such as dev's, and would drop them all. */
async function acceptAddress(reader: Reader): Promise<void> {
  const { context, followed } = reader;
  const before = await readCheckpoint<string>(context.clients.ledger, addressKey(reader.source.prefix));
  const tables: Entry[] = [];
  for await (const { entry } of allTracked(context.clients.ledger, followed.prefix))
    if (entry && entry.content.type !== 'NAMESPACE') tables.push(entry);
  const sample = tables.filter((_, index) => index % Math.ceil(tables.length / NAMES_COMPARED) === 0);
  let isSame = before === undefined || sample.length === 0;
  for (const entry of isSame ? [] : sample) {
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

function pollKey({ source }: Reader): string {
  return `${source.prefix} poll`;
}

/** The key under which the ledger keeps the address that a catalog's tables came from. */
export function addressKey(prefix: string): string {
  return `${prefix} address`;
}
