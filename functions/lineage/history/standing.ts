import { byText } from '../../../shared/util/collections.ts';
import { hasFailed } from '../event/run.ts';
import type { Use } from '../event/uses.ts';
import type { History, Occasion, Variant } from './history.ts';

/** An occasion that is credible and not withdrawn by a failure, with the time that its facts get. */
export interface Standing {
  variant: Variant;
  use: Use;
  occasion: Occasion;
  at: number;
}

/** Newest first. A FAIL withdraws what a run claimed to make, unless it was a stream. */
export function standingIn(history: History): Standing[] {
  const all = history.flatMap((variant) =>
    variant.occasions.flatMap((occasion) => {
      const { use } = variant;
      const counts = occasion.credible && (onlyReads(use) || occasion.streaming || !hasFailed(occasion.state));
      return counts ? [{ variant, use, occasion, at: timeOf(use, occasion) }] : [];
    }),
  );
  return all.sort(
    (one, other) =>
      other.at - one.at || byText(one.variant.id, other.variant.id) || byText(one.occasion.run, other.occasion.run),
  );
}

/** The part of a history that lies after one time, and up to another. */
export function between(history: History, after: number, upTo: number): History {
  return history.flatMap((variant) => {
    const occasions = variant.occasions.filter((occasion) => {
      const at = timeOf(variant.use, occasion);
      return after < at && at <= upTo;
    });
    return occasions.length > 0 ? [{ ...variant, occasions }] : [];
  });
}

/** A read is timed at its run's start: a long run's end does not show that the input is still there. */
function timeOf(use: Use, occasion: Occasion): number {
  return onlyReads(use) ? occasion.first : occasion.saidAt;
}

function onlyReads({ action }: Use): boolean {
  return action === 'read' || action === 'mention';
}
