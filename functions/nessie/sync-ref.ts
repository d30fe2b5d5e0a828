import { randomUUID } from 'node:crypto';
import type { Problem } from '../../shared/claims/problems.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Context } from '../../shared/function.ts';
import { Forbidden } from '../../shared/sources/iceberg/catalog.ts';
import { type Nessie, UnknownReference } from '../../shared/sources/nessie/client.ts';
import { History } from '../../shared/sources/nessie/history.ts';
import type { Reference } from '../../shared/sources/nessie/model.ts';
import type { Ref } from '../../shared/sources/nessie/names.ts';
import { refKey } from '../../shared/sources/nessie/names.ts';
import { readTracked } from '../../shared/tracking/memory.ts';
import { type Comparison, compareAll, compareSince } from './compare.ts';
import { Pass } from './pass.ts';
import { type RefState, readRefState } from './ref-state.ts';

const FIRST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 60_000;
const MOST_KEYS_NAMED = 10;

export interface Poll {
  context: Context;
  nessie: Nessie;
  /** Every table is read and compared with the catalog, changed or not. */
  full: boolean;
}

export interface RefResult {
  ref: string;
  /** Null if the ref is deleted, or we may not read it. */
  hash: string | null;
  /** How many keys were looked at. */
  keys: number;
  deleted?: true;
}

interface Synced extends Findings {
  result: RefResult;
}

/** Whether there is nothing to do for a ref that Nessie lists with this hash. */
export function isCurrent(poll: Poll, state: RefState | undefined, listed: Reference | undefined): boolean {
  if (poll.full || !state || !listed || state.forbidden || isRetryDue(poll, state)) return false;
  return state.name === listed.name && state.hash === listed.hash;
}

/** Brings a ref up to date. Reads its head under the lock, so a worker that waited never applies an older head. */
export async function syncRef(poll: Poll, ref: Ref): Promise<RefResult> {
  const { context, nessie } = poll;
  const { result } = await context.engine.apply(refKey(ref), async (): Promise<Synced> => {
    const before = await readRefState(context.clients.ledger, ref);
    try {
      const head = await nessie.reference(ref.name);
      if (!head && ref.isDefault) throw new Error(`Nessie lacks its default branch, ${ref.name}`);
      if (head && isCurrent(poll, before, head)) return { result: { ref: ref.name, hash: head.hash, keys: 0 } };
      return await advance(poll, ref, before, head);
    } catch (error) {
      if (!(error instanceof Forbidden) || ref.isDefault) throw error;
      const state: RefState = { name: ref.name, unread: before?.unread, forbidden: true };
      return {
        result: { ref: ref.name, hash: null, keys: 0 },
        checkpoints: [{ key: refKey(ref), state }],
        problems: [hiddenProblem(`the ref ${ref.name}`)],
      };
    }
  });
  return result;
}

async function advance(
  poll: Poll,
  ref: Ref,
  before: RefState | undefined,
  head: Reference | undefined,
): Promise<Synced> {
  const { context, nessie } = poll;
  const { clients, engine } = context;
  const key = refKey(ref);
  const started = { name: ref.name, pass: randomUUID(), unread: before?.unread } satisfies RefState;
  await engine.apply(`${key} pass`, async () => ({ checkpoints: [{ key, state: started }] }));
  const pass = new Pass(context, ref, started.pass, head && new History(nessie, head), before?.unread?.ids ?? []);
  const hidden = await compare(poll, { clients, nessie, pass }, before, head);
  const result = { ref: ref.name, hash: head?.hash ?? null };
  if (!head) {
    return {
      result: { ...result, keys: pass.done, deleted: true },
      checkpoints: [{ key, state: undefined }],
      problems: [],
    };
  }

  const retrying = before !== undefined && isRetryDue(poll, before);
  if (retrying) {
    const owed = await readTracked(clients.ledger, pass.source.prefix, [...pass.owed]);
    await pass.apply(new Map([...owed].map(([id, { entry }]) => [id, entry])));
  }
  const unread = nextRetry([...pass.owed, ...pass.unread], before?.unread, retrying);
  const state: RefState = { name: ref.name, hash: head.hash, unread, hidden };
  const more = hidden.length > MOST_KEYS_NAMED ? ` and ${hidden.length - MOST_KEYS_NAMED} more` : '';
  return {
    result: { ...result, keys: pass.done },
    checkpoints: [{ key, state }],
    problems: hidden.length > 0 ? [hiddenProblem(hidden.slice(0, MOST_KEYS_NAMED).join(', ') + more)] : [],
  };
}

/** Uses a diff if there is a synced commit to start from, and else compares every key. Returns the hidden keys. */
async function compare(
  { full }: Poll,
  comparison: Comparison,
  before: RefState | undefined,
  head: Reference | undefined,
): Promise<string[]> {
  // If another branch has become the default, redo every table: each has its ref's name as a property.
  const evenUnchanged = full || (before !== undefined && before.name !== comparison.pass.ref.name);
  if (head && before?.hash !== undefined && !evenUnchanged) {
    try {
      if (before.hash !== head.hash) await compareSince(comparison, before.hash, head);
      return before.hidden ?? [];
    } catch (error) {
      if (!(error instanceof UnknownReference)) throw error;
    }
  }
  return compareAll(comparison, head, { evenUnchanged });
}

function isRetryDue({ context }: Poll, { unread }: RefState): boolean {
  return unread !== undefined && (context.manual || Date.now() >= unread.retryAt);
}

function nextRetry(ids: string[], last: RefState['unread'], retried: boolean): RefState['unread'] {
  if (ids.length === 0) return undefined;
  if (last && !retried) return { ...last, ids };
  const pauseMs = last ? Math.min(last.pauseMs * 2, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
  return { ids, pauseMs, retryAt: Date.now() + pauseMs };
}

function hiddenProblem(what: string): Problem {
  return {
    cause: 'refused',
    message: `Nessie's access rules hide ${what}. The catalog keeps what it had`,
    fix: 'Let Lakeline read it, then run lakeline nessie --full',
  };
}
