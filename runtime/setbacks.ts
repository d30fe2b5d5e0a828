import type { LakeEvent } from '../events/envelope.ts';
import { TooLarge } from '../events/errors.ts';
import { deadLetters } from '../shared/dead-letters.ts';
import { messageOf, type Unavailable } from '../shared/errors.ts';
import type { LakeFunction } from '../shared/function.ts';
import type { Host } from './delivery.ts';
import { persist } from './invoke.ts';
import { NO_FUNCTION } from './metrics.ts';
import { noteEvent } from './monitoring/event-log.ts';
import { letterFor } from './parking.ts';

/** Stores an event as a dead letter. */
export async function park(
  host: Host,
  fn: LakeFunction | undefined,
  event: LakeEvent,
  error: unknown,
  holdUntil?: AbortSignal,
): Promise<void> {
  const { services, mode } = host;
  const letter = letterFor(fn, event, error);
  const functionName = fn?.name ?? NO_FUNCTION;
  const store = async (): Promise<void> => {
    await services.ledger.commit([deadLetters.put(letter)]);
    await mode.bus?.publishDeadLetter({ event, reason: letter.reason, functionName }).catch((refusal: unknown) => {
      // The ledger has the letter, and the topic only a copy.
      if (!(refusal instanceof TooLarge)) throw refusal;
    });
  };
  await holding(host, functionName, [event], store, holdUntil).catch((failure: unknown) =>
    giveUp(host, functionName, [event], failure, holdUntil),
  );
  noteEvent(host, 'parked', functionName, event, { deadLetter: letter.id, reason: letter.reason });
}

/** Notes the events as waiting for as long as an outage holds the task up. */
export async function holding(
  host: Host,
  name: string,
  events: LakeEvent[],
  task: () => Promise<void>,
  holdUntil: AbortSignal | undefined,
): Promise<void> {
  const { waiting } = host.metrics;
  let held = 0;
  const onWait = ({ message }: Unavailable): void => {
    held = events.length;
    waiting.inc({ function: name }, held);
    for (const event of events) noteEvent(host, 'waiting', name, event, { reason: message });
  };
  try {
    await persist(task, { holdUntil, onWait });
  } finally {
    if (held > 0) waiting.dec({ function: name }, held);
  }
}

/** The events are not acknowledged, so their sender or the queue hands them over again. */
export function giveUp(
  host: Host,
  name: string,
  events: LakeEvent[],
  error: unknown,
  holdUntil: AbortSignal | undefined,
): never {
  const outcome = holdUntil?.aborted ? 'interrupted' : 'refused';
  for (const event of events) noteEvent(host, outcome, name, event, { reason: messageOf(error) });
  throw error;
}
