import type { LakeEvent } from '../../events/envelope.ts';
import { jsonWithoutSecrets, withoutSecrets } from '../../events/secrets.ts';
import type { LakeFunction } from '../../shared/function.ts';

/** Of input that reached no function. It is never replayed, so its start is enough to know it by. */
export const LONGEST_EXCERPT = 16 * 1024;
/** Longer than a login in a URL, which cannot be recognised once it is cut in two. */
const MARGIN = 1024;

/** What the ledger may keep of an event. Data that a function has checked holds no credentials, and stays whole. */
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
