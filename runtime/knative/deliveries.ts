import * as z from 'zod';
import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { parseJson, parseWith } from '../../events/json.ts';
import { functionNamed } from '../../functions/index.ts';

const PING = 'dev.knative.sources.ping';

const ping = z.object({ function: z.string(), data: z.unknown().default({}) });

/** Turns a PingSource's event into one for the function that its data names. Other events are returned unchanged. */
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
  const { knativeerrordest: destination, knativeerrorcode: code, knativeerrordata: answer } = extensions;
  if (destination === undefined && code === undefined) return undefined;
  const cause = causeIn(Buffer.from(answer ?? '', 'base64').toString());
  return `The Broker gave up delivering it, ${code === undefined ? 'with no answer' : `at status ${code}`}${cause && `: ${cause}`}`;
}

/** Knative keeps the first 1,024 bytes of the last answer, so our JSON may be cut short. */
function causeIn(answer: string): string {
  const quoted = /^\{"error":"((?:[^"\\]|\\["\\/bfnrt]|\\u[\da-f]{4})*)/.exec(answer)?.[1];
  return (quoted === undefined ? answer : (JSON.parse(`"${quoted.replace(/\p{Cc}/gu, ' ')}"`) as string))
    .replace(/\p{Cc}/gu, ' ')
    .trim();
}
