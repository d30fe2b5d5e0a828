import { randomUUID } from 'node:crypto';
import type { LakeEvent } from '../../events/envelope.ts';
import { Collection } from '../../shared/ledger/collection.ts';
import type { LedgerReader } from '../../shared/ledger/ledger.ts';
import type { Write } from '../../shared/ledger/store.ts';
import { digest } from '../../shared/util/collections.ts';
import type { Job } from './routing.ts';

// The backlog's rows in the ledger: events that are acknowledged, and still to be applied.

/** A larger event has a row of its own, so that a page of entries stays small. */
const LARGEST_INLINE = 8 * 1024;

export interface Entry {
  /** Starts with the function's name. Within a function, events sort by arrival, and equal hints sort together. */
  key: string;
  functionName: string;
  storedAt: number;
  /** The drain skips the entry until then, since a request or a Knative delivery is expected to apply it. */
  dueAt: number;
  bytes: number;
  event?: LakeEvent;
  /** Consecutive tries during which the process died. */
  deaths?: number;
}

interface Body {
  key: string;
  functionName: string;
  event: LakeEvent;
}

/** Only the row that contains the event is grouped under its function, so group sizes count each event once. */
export const entries: Collection<Entry> = new Collection<Entry>(
  'backlog',
  ({ key }) => key,
  ({ functionName, event }) => event && functionName,
);

const bodies = new Collection<Body>(
  'backlog',
  ({ key }) => bodyKey(key),
  ({ functionName }) => functionName,
);

const WRITER = randomUUID().slice(0, 8);
let serial = 0;

export function newEntry(job: Job, dueInMs: number): { entry: Entry; writes: Write[] } {
  const { fn, event } = job;
  const storedAt = Date.now();
  const key = `${fn.coalesces ? twinsPrefix(job) : prefixOf(fn.name)}${storedAt} ${WRITER} ${String(serial++).padStart(12, '0')}`;
  const body = bodies.put({ key, functionName: fn.name, event });
  const entry: Entry = {
    key,
    functionName: fn.name,
    storedAt,
    dueAt: storedAt + dueInMs,
    bytes: body.json?.length ?? 0,
  };
  if (entry.bytes > LARGEST_INLINE) return { entry, writes: [entries.put(entry), body] };
  return { entry: { ...entry, event }, writes: [entries.put({ ...entry, event })] };
}

export function prefixOf(functionName: string): string {
  return `${functionName} `;
}

export function twinsPrefix({ fn, event }: Job): string {
  return `${prefixOf(fn.name)}${digest(event.data)} `;
}

/** Undefined if the event has been applied and removed since the entry was read. */
export async function eventOf(ledger: LedgerReader, entry: Entry): Promise<LakeEvent | undefined> {
  return entry.event ?? (await ledger.get(bodies, bodyKey(entry.key)))?.event;
}

export function removalOf({ key, event }: Pick<Entry, 'key' | 'event'>): Write[] {
  return [entries.removeKey(key), ...(event ? [] : [bodies.removeKey(bodyKey(key))])];
}

function bodyKey(key: string): string {
  return `#${key}`;
}
