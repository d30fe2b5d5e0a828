import * as z from 'zod';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { parseJson, parseWith } from '../../events/json.ts';
import { functionNamed } from '../routing.ts';

const PING = 'dev.knative.sources.ping';

const ping = z.object({ function: z.string(), data: z.unknown().default({}) });

/** A PingSource's data names a function, and gives it its input. Any other event is itself. */
export function unwrapPing(event: LakeEvent): LakeEvent {
  if (event.type !== PING) return event;
  const given = typeof event.data === 'string' ? parseJson(event.data, "The ping's data") : event.data;
  const { function: name, data } = parseWith(ping, given, "The ping's data");
  const fn = functionNamed(name);
  if (!fn) throw new InvalidInput(`The ping names no function: ${name}`);
  return { ...event, type: fn.eventType, data };
}

/** Why the Broker gave this event up, if it comes back from the dead-letter topic. */
export function givenUpBecause({ extensions = {} }: LakeEvent): string | undefined {
  // The code is missing when there was no answer at all.
  const { knativeerrordest: destination, knativeerrorcode: code } = extensions;
  if (destination === undefined && code === undefined) return undefined;
  return `The Broker gave up delivering it, ${code === undefined ? 'with no answer' : `at status ${code}`}`;
}
