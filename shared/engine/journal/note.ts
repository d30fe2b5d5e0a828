import type { LakeEvent } from '../../../events/envelope.ts';
import type { Ledger } from '../../ledger/ledger.ts';
import { messageOf } from '../../util/errors.ts';
import type { Sequence } from '../../util/packed-list.ts';
import { clipped } from '../../util/text.ts';
import type { Change } from '../state/session.ts';
import { entriesFor, journal } from './entries.ts';
import { type Sighting, sightings } from './freshness.ts';

const LONGEST_TEXT = 500;

/** The least time between a process's writes of one outcome of a function, since all workers share these rows. */
const EVERY_MS: Record<Sighting['outcome'], number> = { changed: 1000, failed: 1000, unchanged: 5000 };

export interface Run {
  functionName: string;
  event: Partial<LakeEvent>;
  eventTime: number;
  changes: Sequence<Change>;
  succeeded: boolean;
  /** The error that the run threw, or the first failure among the parts of its job. */
  failure?: unknown;
}

interface Notebook {
  /** When each outcome of each function was last noted. */
  noted: Map<string, Partial<Record<Sighting['outcome'], number>>>;
  /** How many changes failed to reach the ledger. The next entry reports them as `omitted`. */
  lost: number;
}

const notebooks = new WeakMap<Ledger, Notebook>();

/** Keeps what a run changed, and how fresh its source is, in at most one commit. It never throws. `through` is the run's unit of work. */
export async function noteInJournal({ ledger }: { ledger: Ledger }, run: Run, through: Ledger = ledger): Promise<void> {
  const notebook = notebooks.get(ledger) ?? { noted: new Map(), lost: 0 };
  notebooks.set(ledger, notebook);
  const { functionName, event, changes } = run;
  const omitted = changes.length > 0 ? notebook.lost : 0;
  notebook.lost -= omitted;
  try {
    const at = Date.now();
    const subject = event.partitionkey && clipped(event.partitionkey, LONGEST_TEXT);
    const eventId = event.id && clipped(event.id, LONGEST_TEXT);
    const failed = run.succeeded ? undefined : true;
    const entries = entriesFor({ at, functionName, subject, eventId, failed, omitted: omitted || undefined }, changes);
    const writes = entries.map((entry) => journal.put(entry));
    const outcome = outcomeOf(run);
    if (isFromSource(run) && takeTurn(notebook, functionName, outcome, at)) {
      const reason = run.failure === undefined ? undefined : clipped(messageOf(run.failure), LONGEST_TEXT);
      const delayMs = Math.max(0, at - run.eventTime);
      writes.push(sightings.put({ functionName, outcome, at, delayMs, subject, reason }));
    }
    await through.commit(writes);
  } catch {
    notebook.lost += omitted + changes.length;
  }
}

function outcomeOf({ succeeded, failure, changes }: Run): Sighting['outcome'] {
  if (!succeeded || failure !== undefined) return 'failed';
  return changes.length > 0 ? 'changed' : 'unchanged';
}

/** An operation has no event, and `resolve` only answers a question. */
function isFromSource({ functionName, event }: Run): boolean {
  return event.type !== undefined && functionName !== 'resolve';
}

function takeTurn({ noted }: Notebook, functionName: string, outcome: Sighting['outcome'], now: number): boolean {
  const times = noted.get(functionName) ?? {};
  if (Math.abs(now - (times[outcome] ?? 0)) < EVERY_MS[outcome]) return false;
  // A recovery is noted at once, or the source would go on looking broken.
  noted.set(functionName, outcome === 'failed' ? { failed: now } : { ...times, [outcome]: now });
  return true;
}
