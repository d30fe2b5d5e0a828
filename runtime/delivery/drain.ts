import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidInput } from '../../events/errors.ts';
import { FUNCTIONS } from '../../functions/index.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { messageOf, stopsEverything } from '../../shared/util/errors.ts';
import { type Entry, entries, eventOf, prefixOf, removalOf } from '../invocation/backlog-entries.ts';
import type { Backlog, Stored } from './backlog.ts';
import type { Host } from './host.ts';
import { park } from './setbacks.ts';

const LOOKS_APART_MS = 2000;
const PAUSE_IN_OUTAGE_MS = 500;
const BATCH_EVENTS = 256;
const BATCH_BYTES = 4 * 1024 * 1024;
const MOST_DEATHS = 5;

/**
 * Applies the backlog until `signal` aborts. Each function's events are drained by one process at a time, and delay no
 * other function's.
 */
export async function drain(host: Host, backlog: Backlog, signal: AbortSignal): Promise<void> {
  const passes = new Map<LakeFunction, Promise<unknown>>();
  const complain = (error: unknown): void => host.log.debug({ reason: messageOf(error) }, 'the backlog has to wait');
  while (!signal.aborted) {
    const waiting = await backlog.measure().catch(complain);
    for (const fn of FUNCTIONS) {
      if (!waiting?.includes(fn.name) || passes.has(fn) || !isDrainedHere(host, backlog, fn)) continue;
      const pass = host.services.ledger.unlessLocked(
        `backlog ${fn.name}`,
        () => passOver(host, backlog, fn, signal),
        0,
      );
      passes.set(
        fn,
        pass.catch(complain).finally(() => passes.delete(fn)),
      );
    }
    const napping = new AbortController();
    const nap = { signal: AbortSignal.any([signal, napping.signal]) };
    await Promise.any([sleep(LOOKS_APART_MS, undefined, nap), once(backlog.news, 'left', nap)]).catch(() => {});
    napping.abort();
    await sleep(PAUSE_IN_OUTAGE_MS, undefined, { signal }).catch(() => {});
  }
  await Promise.all(passes.values());
}

/** With a queue, a function's own process may be scaled to zero, so a gateway drains that function's backlog too. */
function isDrainedHere({ functions, switchedOff, mode }: Host, { leftFor }: Backlog, fn: LakeFunction): boolean {
  if (functions.includes(fn)) return true;
  if (!mode.queue || fn.privileged || switchedOff.includes(fn)) return false;
  return functions.length === 0 || leftFor.has(fn.name);
}

/** The batch size doubles after each success. In an outage it drops to one event, which probes for recovery. */
async function passOver(host: Host, backlog: Backlog, fn: LakeFunction, signal: AbortSignal): Promise<void> {
  const batch: Entry[] = [];
  let [size, bytes, isWhole] = [1, 0, true];
  /** Applies the batch, and returns whether the pass can go on. */
  const flush = async (): Promise<boolean> => {
    if (batch.length === 0) return true;
    const errors = await applyBatch(host, backlog, fn, batch.splice(0));
    isWhole &&= errors.length === 0;
    [size, bytes] = [errors.length > 0 ? 1 : Math.min(size * 2, BATCH_EVENTS), 0];
    if (errors.some(stopsEverything)) return false;
    if (errors.length > 0) await sleep(PAUSE_IN_OUTAGE_MS, undefined, { signal }).catch(() => {});
    return !signal.aborted;
  };
  for await (const entry of host.services.ledger.scan(entries, prefixOf(fn.name))) {
    if (entry.dueAt > Date.now() || backlog.isInFlight(entry)) continue;
    bytes += entry.bytes;
    if ((batch.push(entry) >= size || bytes >= BATCH_BYTES || entry.deaths) && !(await flush())) return;
  }
  await flush();
  if (isWhole && size > 1) await host.outages.end(fn.name, true);
}

/**
 * Returns the outages that the batch met. An event that keeps crashing the process is parked, or it would crash every
 * restart.
 */
async function applyBatch(host: Host, backlog: Backlog, fn: LakeFunction, seen: Entry[]): Promise<Error[]> {
  const { ledger } = host.services;
  const current = await ledger.getAll(
    entries,
    seen.map(({ key }) => key),
  );
  const stored: Stored[] = [];
  for (const entry of current) {
    const event = await eventOf(ledger, entry);
    const isFatal = (entry.deaths ?? 0) >= MOST_DEATHS;
    if (event && isFatal) {
      const reason = `The process ended ${MOST_DEATHS} times while applying it, perhaps for want of memory`;
      await park(host, fn, event, new InvalidInput(reason));
    }
    if (event && !isFatal) stored.push({ fn, event, entry });
    else await ledger.commit(removalOf(entry));
  }
  await ledger.commit(stored.map(({ entry }) => entries.put({ ...entry, deaths: (entry.deaths ?? 0) + 1 })));
  const postponed = await backlog.apply(stored);
  const left = await ledger.getAll(
    entries,
    postponed.flatMap(({ jobs }) => (jobs as Stored[]).map(({ entry }) => entry.key)),
  );
  await ledger.commit(left.map((entry) => entries.put({ ...entry, deaths: undefined })));
  return postponed.map(({ error }) => error);
}
