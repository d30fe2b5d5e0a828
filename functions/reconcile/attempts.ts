import pMap from 'p-map';
import { type Dataset, describeDataset } from '../../shared/claims/dataset.ts';
import type { Context } from '../../shared/function.ts';
import { stopsEverything } from '../../shared/util/errors.ts';

const AT_ONCE = 4;

export async function each<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  task: (item: Item) => Promise<void>,
): Promise<void> {
  await pMap(items, task, { concurrency: AT_ONCE });
}

/** What fails stops nothing else, but an outage of the catalog or the ledger does. */
export function attempt({ fail }: Context, datasets: Dataset[], task: Promise<unknown>): Promise<unknown> {
  return task.catch((error: unknown) => {
    if (stopsEverything(error)) throw error;
    fail(datasets.slice(0, 3).map(describeDataset).join(', '), error);
  });
}
