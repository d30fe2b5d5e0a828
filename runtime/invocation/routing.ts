import { isAhead } from '../../events/arrival.ts';
import { createEvent, headerSafeKey, type LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { GOVERNANCE_DECLARED } from '../../events/governance.ts';
import { parseWith } from '../../events/json.ts';
import { isOwnNotice } from '../../events/notices.ts';
import { type LineageEvent, OPENLINEAGE_RECEIVED } from '../../events/openlineage.ts';
import { foundIn, PLAIN_KAFKA_RECORD } from '../../events/origin.ts';
import { FUNCTIONS, functionNamed, OPERATIONS } from '../../functions/index.ts';
import type { Clients, LakeFunction, Operation } from '../../shared/function.ts';

/** The source of events that a timer or a manual call makes. */
export const MANUAL_SOURCE = '/lakeline/manual';

/** An event whose data its function has accepted. */
export interface Job {
  fn: LakeFunction;
  event: LakeEvent;
}

export function operationNamed(name: string): Operation | undefined {
  return functionNamed(name) ?? OPERATIONS.find((operation) => operation.name === name);
}

/** Validates an incoming event, and gives its jobs. There may be none, as for a notification about a data file. */
export function jobsFor(event: LakeEvent, clients: Clients): Job[] {
  if (isOwnNotice(event)) return [];
  if (FUNCTIONS.some((fn) => fn.eventType === event.type)) return [accepted(event, event)];
  const adapted = FUNCTIONS.map((fn) => fn.adapt?.(event, clients)).filter((events) => events !== undefined);
  if (adapted.length === 0) throw new InvalidInput(`No function takes an event of type ${event.type} with such data`);
  return adapted.flat().map((inner) => accepted(foundIn(event, inner), event));
}

/** Finds the event's function, without validating the data: for events that our own functions made. */
export function jobOf(event: LakeEvent): Job {
  const fn = FUNCTIONS.find((candidate) => candidate.eventType === event.type);
  if (!fn) throw new InvalidInput(`No function takes events of type ${event.type}`);
  return { fn, event };
}

/** Wraps data that is already valid for the function in a new event. */
export function manualJob(fn: LakeFunction, data: unknown): Job {
  return { fn, event: createEvent({ type: fn.eventType, source: MANUAL_SOURCE, key: fn.keyOf(data), data }) };
}

export function acceptedData(fn: Operation, data: unknown): unknown {
  return parseWith(fn.input, data, `The input for ${fn.name}`);
}

function accepted(event: LakeEvent, outer: LakeEvent): Job {
  const { fn } = jobOf(event);
  const data = acceptedData(fn, event.data);
  return {
    fn,
    event: {
      ...event,
      time: event.time ?? new Date().toISOString(),
      data: withArrival(fn, data, outer),
      partitionkey: headerSafeKey(fn.keyOf(data)),
    },
  };
}

/** Records the arrival time at intake: an event may wait for hours, and by then a future date would look valid. */
function withArrival({ eventType }: LakeFunction, data: unknown, { type, source, time }: LakeEvent): unknown {
  const now = Date.now();
  const sentAt = Math.min(Date.parse(time ?? '') || now, now);
  if (eventType === GOVERNANCE_DECLARED) return { arrivedAt: now, ...(data as object) };
  if (eventType !== OPENLINEAGE_RECEIVED) return data;
  const stated = Date.parse((data as LineageEvent).eventTime);
  // `time` is the arrival only if Lakeline or Kafka set it. A sender's own `time` may be any moment of the run.
  const isTimedOnArrival = type === PLAIN_KAFKA_RECORD || /^\/(api\/v1|lakeline)\//.test(source);
  return isAhead(stated, isTimedOnArrival ? sentAt : now) ? { arrivedAt: sentAt, ...(data as object) } : data;
}
