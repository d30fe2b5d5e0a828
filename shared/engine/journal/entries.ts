import { randomBytes } from 'node:crypto';
import { Collection } from '../../ledger/collection.ts';
import type { Sequence } from '../../util/packed-list.ts';
import { clipped } from '../../util/text.ts';
import type { Description } from '../state/describe.ts';
import type { Change } from '../state/session.ts';

const LONGEST_NAME = 1200;
const CHANGES_IN_A_ROW = 10;
const LINES_IN_A_CHANGE = 60;
/** In characters of JSON. */
const LARGEST_DIFF = 8000;
const LARGEST_ROW = 16_000;
const MOST_ROWS = 1000;

/** A change as the journal stores it: with its diff, or else its detail lines. */
export interface KeptChange extends Omit<Change, keyof Description>, Partial<Description> {
  /** How many further differences there was no room for. */
  more?: number;
}

/** What one run of a function changed. A large run has several entries. */
export interface JournalEntry {
  /** Sorts newest first. */
  key: string;
  at: number;
  functionName: string;
  /** The event's key: a location, a job. */
  subject?: string;
  eventId?: string;
  /** The run failed after these changes. */
  failed?: true;
  changes: KeptChange[];
  /** How many changes from about this time are missing from the journal. */
  omitted?: number;
}

export const journal: Collection<JournalEntry> = new Collection<JournalEntry>('changes', (entry) => entry.key);

const PROCESS = randomBytes(4).toString('hex');
let runs = 0;

/** Packs a run's changes, in their order, into rows of bounded size and number. */
export function entriesFor(run: Omit<JournalEntry, 'key' | 'changes'>, changes: Sequence<Change>): JournalEntry[] {
  const stem = `${descending(run.at, 13)}${descending(runs++, 6)}-${PROCESS}`;
  const entries: JournalEntry[] = [];
  let room = 0;
  let left = changes.length;
  for (const change of changes) {
    const kept = keptOf(change);
    const size = JSON.stringify(kept).length;
    const last = entries.at(-1);
    if (last && size <= room && last.changes.length < CHANGES_IN_A_ROW) {
      last.changes.push(kept);
      room -= size;
    } else if (last && entries.length === MOST_ROWS) {
      last.omitted = left;
      break;
    } else {
      const key = `${stem}-${String(entries.length).padStart(3, '0')}`;
      entries.push({ ...run, key, changes: [kept], omitted: last ? undefined : run.omitted });
      room = LARGEST_ROW - size;
    }
    left--;
  }
  return entries;
}

export function keptOf({ action, type, name, details, diff = [] }: Change & Partial<Description>): KeptChange {
  const head = { action, type, name: clipped(name, LONGEST_NAME) };
  const all = diff.length || details.length;
  if (diff.length > 0) {
    const kept = fitting(diff, (one) => ({ ...one, name: clipped(one.name, LONGEST_NAME) }));
    return { ...head, diff: kept, more: all - kept.length || undefined };
  }
  const kept = fitting(details, (line) => clipped(line, LONGEST_NAME));
  return { ...head, details: kept, more: all - kept.length || undefined };
}

function fitting<Line>(lines: Line[], shorten: (line: Line) => Line): Line[] {
  let size = 0;
  return lines
    .slice(0, LINES_IN_A_CHANGE)
    .map(shorten)
    .filter((line) => {
      size += JSON.stringify(line).length;
      return size <= LARGEST_DIFF;
    });
}

/** Scans go in key order, so a greater number must give a string that sorts earlier. */
function descending(number: number, digits: number): string {
  return String(10 ** digits - 1 - (number % 10 ** digits)).padStart(digits, '0');
}
