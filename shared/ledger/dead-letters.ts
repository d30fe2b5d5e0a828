import type { LakeEvent } from '../../events/envelope.ts';
import { Collection } from './collection.ts';

/** An event that was acknowledged and could not be applied. */
export interface DeadLetter {
  id: string;
  /** The function that failed; absent when the input reached none. */
  functionName?: string;
  event: LakeEvent;
  reason: string;
  /** It can never succeed, so `reconcile` leaves it alone. */
  invalid: boolean;
  /** Nothing shows that it came through the gateway, so it is replayed only when a person names it. */
  unsigned?: true;
  parkedAt: string;
}

export const deadLetters: Collection<DeadLetter> = new Collection<DeadLetter>('dead_letters', (letter) => letter.id);
