import * as z from 'zod';
import { createEvent, type LakeEvent } from './envelope.ts';
import { isJsonObject } from './json.ts';

/** A hint that a ref may have moved. It names no hash: the function asks Nessie. */
export const NESSIE_REF_CHANGED = 'io.lakeline.nessie.ref.changed';

/** One request to Nessie returns every ref, so all hints are the same and share a partition key. */
export const NESSIE_KEY = 'nessie';

export const nessieEvent = z.object({
  type: z.enum([
    'COMMIT',
    'MERGE',
    'TRANSPLANT',
    'REFERENCE_CREATED',
    'REFERENCE_UPDATED',
    'REFERENCE_DELETED',
    'CONTENT_STORED',
    'CONTENT_REMOVED',
  ]),
});

/** Whether this is an event as a subscriber in the Nessie server serialises it. */
export function isNessieEvent(body: unknown): boolean {
  return (
    isJsonObject(body) && nessieEvent.safeParse(body).success && isJsonObject(body.reference ?? body.targetReference)
  );
}

export function pollRequest(source: string, data: { full?: true } = {}): LakeEvent {
  return createEvent({ type: NESSIE_REF_CHANGED, source, key: NESSIE_KEY, data });
}
