import type { LakeEvent } from '../../events/envelope.ts';
import { InvalidInput } from '../../events/errors.ts';
import { jsonWithoutSecrets, withoutSecrets } from '../../events/secrets.ts';
import { functionNamed } from '../../functions/index.ts';
import type { LakeFunction } from '../../shared/function.ts';
import { type DeadLetter, deadLetters } from '../../shared/ledger/dead-letters.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';
import { digest } from '../../shared/util/collections.ts';
import { messageOf, stopsEverything } from '../../shared/util/errors.ts';
import { Unsigned } from '../knative/signature.ts';
import type { Callbacks } from './contexts.ts';
import { invoke } from './invoke.ts';
import type { Job } from './routing.ts';
import type { Services } from './services.ts';

/** The type of a dead letter whose input was no event. Its data is the text, or the start of it. */
export const UNREADABLE = 'io.lakeline.unreadable';

/** Equal input gives one letter, so a table that stays broken does not fill the ledger. */
export function letterIdOf(fn: LakeFunction | undefined, event: LakeEvent): string {
  return digest([fn?.name, fn?.coalesces ? fn.keyOf(event.data) : event.data]).replace(/[-_]/g, '0');
}

export function letterFor(fn: LakeFunction | undefined, event: LakeEvent, error: unknown): DeadLetter {
  return {
    // An unsigned event gets its own id, so that a forged copy cannot overwrite the genuine event's letter.
    id: (error instanceof Unsigned ? 'u' : '') + letterIdOf(fn, event),
    functionName: fn?.name,
    event: keptOf(fn, event),
    reason: withoutSecrets(messageOf(error)),
    invalid: error instanceof InvalidInput,
    ...(error instanceof Unsigned && { unsigned: true }),
    parkedAt: new Date().toISOString(),
  };
}

/** Runs a function once. If a hint succeeds, an earlier dead letter for the same hint is removed. */
export function invokeAndUnpark(services: Services, job: Job, hooks: Callbacks): Promise<object | undefined> {
  const { fn, event } = job;
  const startedAt = new Date();
  async function unpark(ledger: Ledger): Promise<void> {
    const letter = await ledger.get(deadLetters, letterIdOf(fn, event));
    if (letter && new Date(letter.parkedAt) <= startedAt) await ledger.commit([deadLetters.remove(letter)]);
  }
  return invoke(services, { ...job, afterwards: fn.coalesces && unpark }, hooks);
}

/** False for invalid data, and for a local folder: that may be on another machine, so a missing log proves nothing. */
export function canReplay({ functionName, event }: DeadLetter): boolean {
  return functionNamed(functionName)?.input.safeParse(event.data).success === true;
}

/** Tries a dead letter again. It is removed on success, and otherwise kept with the newest reason. */
export async function replay(services: Services, letter: DeadLetter, hooks: Callbacks): Promise<boolean> {
  const { ledger } = services;
  const fn = functionNamed(letter.functionName);
  if (!fn || !canReplay(letter)) return false;
  let failure: DeadLetter | undefined;
  try {
    await invoke(services, { fn, event: letter.event }, { ...hooks, manual: false });
  } catch (error) {
    if (stopsEverything(error)) throw error;
    failure = { ...letterFor(fn, letter.event, error), id: letter.id, parkedAt: letter.parkedAt };
  }
  // If the event was parked again during the replay, leave that newer letter alone.
  if ((await ledger.get(deadLetters, letter.id))?.parkedAt === letter.parkedAt) {
    await ledger.commit([failure ? deadLetters.put(failure) : deadLetters.remove(letter)]);
  }
  return failure === undefined;
}

/** How much is kept of input that reached no function. Such input is never replayed, so its start is enough. */
export const LONGEST_EXCERPT = 16 * 1024;
/** Extra text that is masked and then cut off: a login in a URL cannot be recognised once it is cut in two. */
const MARGIN = 1024;

/** What the ledger may keep of an event. Data that passed a function's schema has no credentials, and stays whole. */
export function keptOf(fn: LakeFunction | undefined, event: LakeEvent): LakeEvent {
  const attributes = envelopeWithoutSecrets(event);
  if (!fn) return { ...attributes, extensions: fewOf(attributes.extensions), data: excerptOf(event.data) };
  return { ...attributes, data: event.data };
}

export function envelopeWithoutSecrets({ data: _, ...envelope }: LakeEvent): Omit<LakeEvent, 'data'> {
  return jsonWithoutSecrets(envelope) as typeof envelope;
}

function excerptOf(data: unknown): unknown {
  const text = typeof data === 'string' ? data : JSON.stringify(data ?? null);
  if (text.length <= LONGEST_EXCERPT) return jsonWithoutSecrets(data);
  const start = withoutSecrets(text.slice(0, LONGEST_EXCERPT + MARGIN)).slice(0, -MARGIN);
  return `${start.replace(/\p{Cs}$/u, '')}… (${text.length} characters in all)`;
}

function fewOf(extensions: LakeEvent['extensions']): LakeEvent['extensions'] {
  return JSON.stringify(extensions ?? {}).length <= LONGEST_EXCERPT ? extensions : undefined;
}
