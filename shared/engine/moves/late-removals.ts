import type { Present } from '../../ownership/last-applied.ts';
import { partsOf, type Slots } from '../../ownership/slots.ts';
import { pickBy } from '../../util/collections.ts';
import { mayBeOurs, versionsSince } from '../read/versions.ts';
import type { Session } from '../state/session.ts';

/**
 * Of the values that are missing from an entity since its table left, those that somebody removed. Others may have
 * gone with their column, in a restore of the catalog, or by a write of ours that a restored ledger has forgotten.
 */
export async function removedByOthers(session: Session, present: Present, missing: Slots): Promise<Slots> {
  const { dates, leftBehind, history } = present.lastApplied;
  if (dates) return pickBy(missing, (slot) => dates[slot] !== undefined && !dates[slot].digest);
  const since = leftBehind?.at;
  if (since === undefined) return {};
  const disturbed = new Set(history.flatMap((event) => (event.at > since ? event.disturbed : [])));
  const removed = pickBy(missing, (slot) => !disturbed.has(partsOf(slot).column));
  return Object.keys(removed).length > 0 && (await isEditedOnlyByOthers(session, present, since)) ? removed : {};
}

async function isEditedOnlyByOthers(session: Session, present: Present, since: number): Promise<boolean> {
  let isEdited = false;
  for await (const version of versionsSince(session, present.lastApplied.entity.type, present.observed, since)) {
    // Our deletion changes no value.
    if (version.deleted) continue;
    if (await mayBeOurs(session, version)) return false;
    isEdited = true;
  }
  return isEdited;
}
