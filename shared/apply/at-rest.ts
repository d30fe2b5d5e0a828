import { createHash } from 'node:crypto';
import type { Dataset } from '../claims/dataset.ts';
import type { Wanted } from '../claims/merge.ts';
import type { Written } from './written.ts';

const TIMES: ReadonlySet<string> = new Set(['at', 'asOf', 'writtenAt']);

/**
 * Tells one goal from another, whichever job stated it last and when. A time counts only by which changes to the
 * columns it follows, since that decides which column a name means.
 */
export function goalDigest(datasets: Dataset[], wanted: Wanted, { history }: Written): string {
  const timeless = (key: string, value: unknown): unknown => {
    if (key === 'scope') return undefined;
    return TIMES.has(key) && typeof value === 'number' ? history.filter(({ at }) => at < value).length : value;
  };
  const text = JSON.stringify([datasets, wanted, history.at(-1)?.serial], timeless);
  return createHash('sha256').update(text).digest('base64url').slice(0, 22);
}

/** Whether the entity had all of this goal when we last saw it. */
export function isAtRest(datasets: Dataset[], wanted: Wanted, written: Written): boolean {
  return written.live && written.reached !== undefined && written.reached === goalDigest(datasets, wanted, written);
}
