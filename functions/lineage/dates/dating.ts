import { isAhead } from '../../../events/arrival.ts';
import type { LineageEvent } from '../../../events/openlineage.ts';
import { type Checkpoint, readCheckpoint } from '../../../shared/claims/checkpoint.ts';
import { type Dataset, jobDataset } from '../../../shared/claims/dataset.ts';
import { misdatedProblem } from '../../../shared/claims/problems.ts';
import type { Clients, Context } from '../../../shared/function.ts';
import type { LedgerReader } from '../../../shared/ledger/ledger.ts';
import { identify } from '../../../shared/sources/openlineage/identify.ts';
import { digest, unique } from '../../../shared/util/collections.ts';
import { listMisdated } from '../../../shared/withdrawal/staging.ts';
import { type Run, type RunRef, runKey } from '../event/run.ts';
import { scopeOf } from '../history/findings.ts';
import type { History } from '../history/history.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import type { Redating } from './redate.ts';

// An event dated after its arrival gets a guessed time: its arrival time. It may have happened long before, as in a
// file of old events, so the guess moves back if the job's next correctly dated event has an earlier date.

const GUESSED = 'lineage guessed ';
const MOST_KEPT = 100;

/** The times guessed since a root job's last correctly dated event, and where they are stored. */
export interface Guesses extends Pick<Redating, 'runs' | 'datasets'> {
  /** The time of that correctly dated event. */
  after: number;
  /** Oldest first. */
  times: number[];
  /** The checkpoint keys of the guessed events' `Arrivals`. */
  arrivals: string[];
}

/** The guessed time of each event with one run and one wrong date, so that a duplicate gets the same time. */
type Arrivals = { id: string; at: number }[];

interface Received {
  event: LineageEvent;
  own: RunRef;
  subject: string;
}

interface Dated {
  event: LineageEvent;
  wrongDate?: number;
  notes(run: Run): Checkpoint[];
}

export function datingKeys(received: Received): string[] {
  return [guessesKey(received.subject), arrivalsKey(received)];
}

export function guessesKey(subject: string): string {
  return GUESSED + subject;
}

/** The event with its effective time, guessed if it is misdated, and the checkpoints that record the guess. */
export async function dated(clients: Clients, received: Received & { pipeline: Dataset | undefined }): Promise<Dated> {
  const { event, own, subject } = received;
  const key = arrivalsKey(received);
  const arrivals = await readCheckpoint<Arrivals>(clients.ledger, key);
  const at = (time: number): LineageEvent => ({
    ...event,
    eventTime: new Date(time).toISOString(),
    arrivedAt: undefined,
  });
  // Check for an earlier guess first: a duplicate may arrive when its date is no longer in the future.
  const known = arrivals && arrivalIn(arrivals, event);
  if (known) return { event: at(known.at), notes: (): Checkpoint[] => [{ key, state: arrivals }] };
  if (!isMisdated(event)) return { event, notes: (): Checkpoint[] => [] };

  const before = await readCheckpoint<Guesses>(clients.ledger, guessesKey(subject));
  const after = before?.after ?? (await newestTime(clients, received));
  // Events of one request arrive in the same millisecond. Give each a later time, to keep their order.
  const time = Math.max(arrivalOf(event), (before?.times.at(-1) ?? 0) + 1);
  const withNew = <Item>(old: Item[] = [], ...items: Item[]): Item[] => unique([...old, ...items]).slice(-MOST_KEPT);
  const guesses = ({ touched }: Run): Guesses => ({
    after,
    times: withNew(before?.times, time),
    arrivals: withNew(before?.arrivals, key),
    runs: event.run ? withNew(before?.runs, runKey(own)) : (before?.runs ?? []),
    datasets: unique([...(before?.datasets.slice(-10 * MOST_KEPT) ?? []), ...touched]),
  });
  return {
    event: at(time),
    wrongDate: Date.parse(event.eventTime),
    notes: (run): Checkpoint[] => [
      { key, state: withNew(arrivals, { id: idOf(event), at: time }) },
      { key: guessesKey(subject), state: guesses(run) },
    ],
  };
}

/** For a correctly dated event that follows guesses: the redating that moves them before it and clears them. */
export async function outdatedGuesses(ledger: LedgerReader, received: Received): Promise<Redating | undefined> {
  const { event, subject } = received;
  const guesses = await readCheckpoint<Guesses>(ledger, guessesKey(subject));
  const at = Date.parse(event.eventTime);
  if (!guesses || at <= guesses.after || isMisdated(event)) return undefined;
  if (arrivalIn((await readCheckpoint<Arrivals>(ledger, arrivalsKey(received))) ?? [], event)) return undefined;
  const late = guesses.times.filter((time) => time >= at);
  return {
    ...guesses,
    moves: new Map(late.map((time, index) => [time, at - late.length + index])),
    others: guesses.arrivals,
    checkpoints: [{ key: guessesKey(subject), state: undefined }],
  };
}

export async function listWrongDates(context: Context, all: (Received & { wrongDate?: number })[]): Promise<void> {
  const last = all.findLast(({ wrongDate }) => wrongDate !== undefined);
  if (last?.wrongDate === undefined) return;
  const what = `An event of ${(last.event.job ?? last.event.dataset)?.name}`;
  await listMisdated(context, last.subject, misdatedProblem(what, last.wrongDate));
}

function arrivalOf({ arrivedAt = Infinity }: LineageEvent): number {
  return Math.min(arrivedAt, Date.now());
}

function isMisdated(event: LineageEvent): boolean {
  return isAhead(Date.parse(event.eventTime), arrivalOf(event));
}

function idOf(event: LineageEvent): string {
  return digest({ ...event, arrivedAt: undefined, replayed: undefined });
}

function arrivalIn(arrivals: Arrivals, event: LineageEvent): Arrivals[number] | undefined {
  const id = arrivals.length > 0 && idOf(event);
  return arrivals.find((one) => one.id === id);
}

/** The key ends with the job, because `forget` finds a job's checkpoints by that suffix. */
function arrivalsKey({ event, own, subject }: Received): string {
  return `${GUESSED}${event.eventTime} ${own.id} ${event.job ? jobDataset(own.job.namespace, own.job.name) : subject}`;
}

async function newestTime(
  { config, ledger }: Clients,
  { event, pipeline, subject }: Received & { pipeline: Dataset | undefined },
): Promise<number> {
  if (pipeline) return (await readCheckpoint<Pipeline>(ledger, subject))?.at ?? 0;
  const dataset = event.dataset && identify(config, event.dataset)?.dataset;
  const history = dataset ? await readCheckpoint<History>(ledger, scopeOf(dataset, undefined)) : undefined;
  return Math.max(0, ...(history ?? []).map(({ occasions }) => occasions[0]?.last ?? 0));
}
