import { groupBy } from '../util/collections.ts';
import type { Dataset } from './dataset.ts';
import { parseDataset } from './dataset.ts';
import type { Gathered } from './gather.ts';

/** A table as it was before a rename. */
export interface EarlierTable {
  /** When the last of its renames brought it to the name that it has now. */
  arrivedAt: number;
  /** A later table was renamed from the same old name over this one, as in a job's nightly swap. */
  isReplaced: boolean;
}

/** The earlier tables among one entity's facts, keyed by their `former` dataset. */
export function earlierTables(facts: Gathered[]): Map<Dataset, EarlierTable> {
  const renames = [...groupBy(facts, ({ dataset }) => dataset)]
    .flatMap(([dataset, own]) => {
      const parsed = parseDataset(dataset);
      const at = own[0].renamedAt;
      if (parsed.kind !== 'former' || at === undefined) return [];
      // A rename may be reported twice. `wasUsed` is false for the repeat, which has no facts dated before it.
      return [{ dataset, from: parsed.dataset, to: parsed.renamedTo, at, wasUsed: own.some((fact) => fact.at < at) }];
    })
    .sort((one, other) => other.at - one.at);

  const lives = new Map<Dataset, EarlierTable>();
  for (const { dataset, from, to, at } of renames) {
    const later = renames.filter((other) => other.at > at);
    const onward = later.findLast((other) => other.from === to);
    const again = later.findLast((other) => other.from === from && other.to === to && other.wasUsed);
    const isReplaced = again !== undefined && again.at < (onward?.at ?? Infinity);
    const next = onward && lives.get(onward.dataset);
    lives.set(dataset, { arrivedAt: next?.arrivedAt ?? at, isReplaced: isReplaced || next?.isReplaced === true });
  }
  return lives;
}
