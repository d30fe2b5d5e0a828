import type { LakeEvent } from './envelope.ts';
import { isJsonObject } from './json.ts';

/** A commit dropped, renamed or retyped something that feeds others. */
export const IMPACT_DETECTED = 'io.lakeline.impact.detected';
/** Its data is an OpenLineage dataset event. */
export const DATASET_CHANGED = 'io.lakeline.dataset.changed';

export const NOTICE_SOURCE = '/lakeline/notices';
/** Marks our OpenLineage events, and outlasts their envelope: in Marquez, or in a file. */
export const OWN_PRODUCER = 'urn:lakeline:notices';

/** Something that we sent out ourselves. Taken in again, it would loop. */
export function isOwnNotice({ type, data }: LakeEvent): boolean {
  return type === IMPACT_DETECTED || (isJsonObject(data) && data.producer === OWN_PRODUCER);
}
