import type { LakeEvent } from '../../events/envelope.ts';
import { TooLarge } from '../../events/errors.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { deadLetters } from '../../shared/ledger/dead-letters.ts';
import { messageOf, type Unavailable } from '../../shared/util/errors.ts';
import { letterFor } from '../invocation/parking.ts';
import { withRetries } from '../invocation/retries.ts';
import type { Job } from '../invocation/routing.ts';
import { noteEvent } from '../monitoring/event-log.ts';
import { NO_FUNCTION } from '../monitoring/metrics.ts';
import type { Host } from './host.ts';

/** Stores an event as a dead letter. */
export async function park(
  host: Host,
  fn: LakeFunction | undefined,
  event: LakeEvent,
  error: unknown,
  waitUntil?: AbortSignal,
): Promise<void> {
  const { services, mode } = host;
  const letter = letterFor(fn, event, error);
  const functionName = fn?.name ?? NO_FUNCTION;
  const store = async (): Promise<void> => {
    await services.ledger.commit([deadLetters.put(letter)]);
    if (mode.name !== 'kafka') return;
    await mode.bus
      .publishDeadLetter({ event: letter.event, reason: letter.reason, functionName })
      .catch((refusal: unknown) => {
        // Too large for the dead-letter topic is no failure: the ledger has the letter, and the topic only a copy.
        if (!(refusal instanceof TooLarge)) throw refusal;
      });
  };
  await waitingOut(host, functionName, [event], store, waitUntil);
  noteEvent(host, 'parked', functionName, event, { deadLetter: letter.id, reason: letter.reason });
}

/** Runs the task with retries, and reports the events as waiting for as long as an outage delays it. */
export async function waitingOut(
  host: Host,
  name: string,
  events: LakeEvent[],
  task: () => Promise<void>,
  waitUntil: AbortSignal | undefined,
): Promise<void> {
  const { waiting } = host.metrics;
  let count = 0;
  const onWait = ({ message }: Unavailable, isFirst: boolean): void => {
    void host.outages.note(name, message);
    if (!isFirst) return;
    count = events.length;
    waiting.inc({ function: name }, count);
    for (const event of events) noteEvent(host, 'waiting', name, event, { reason: message });
  };
  try {
    await withRetries(task, { waitUntil, onWait });
    if (count > 0) await host.outages.end(name);
  } finally {
    if (count > 0) waiting.dec({ function: name }, count);
  }
}

/** Logs the jobs and rethrows. Their events are not acknowledged, so the sender or the queue delivers them again. */
export function giveUp(host: Host, jobs: Job[], error: unknown, waitUntil: AbortSignal | undefined): never {
  const outcome = waitUntil?.aborted ? 'interrupted' : 'refused';
  for (const { fn, event } of jobs) noteEvent(host, outcome, fn.name, event, { reason: messageOf(error) });
  throw error;
}
