import pMap from 'p-map';
import * as z from 'zod';
import { RECONCILE_REQUESTED } from '../../events/reconcile.ts';
import { workItems } from '../../shared/apply/work.ts';
import { type Dataset, describeDataset } from '../../shared/claims/dataset.ts';
import { deadLetters } from '../../shared/dead-letters.ts';
import { Unavailable } from '../../shared/errors.ts';
import type { LakeFunction, Timer } from '../../shared/function.ts';
import { problems } from '../../shared/problems.ts';

const AT_ONCE = 4;

const input = z.preprocess((data) => data ?? {}, z.object({}));

export const reconcile: LakeFunction<object> = {
  name: 'reconcile',
  summary: 'Tries unfinished plans, waiting claims and parked events again',
  eventType: RECONCILE_REQUESTED,
  input,
  keyOf: (): string => 'reconcile',
  coalesces: true,
  // At start, for what a crash left behind.
  timers: (): Timer<object>[] => [{ everyMs: 60_000, data: {}, alsoAtStart: true }],
  async run(_data, context): Promise<object> {
    const { clients, engine, replay } = context;
    const tried = { unfinished: 0, waiting: 0, parked: 0, replayed: 0 };
    const attempt = (datasets: Dataset[], task: Promise<void>): Promise<void> =>
      task.catch((error: unknown) => {
        if (error instanceof Unavailable) throw error;
        context.fail(datasets.slice(0, 3).map(describeDataset).join(', '), error);
      });
    const each = <Item>(items: AsyncIterable<Item>, task: (item: Item) => Promise<void>): Promise<unknown> =>
      pMap(items, task, { concurrency: AT_ONCE });

    await each(clients.ledger.scan(workItems), async (work) => {
      tried.unfinished++;
      await attempt(work.datasets, engine.resume(work));
    });
    const visited = new Set<Dataset>();
    await each(clients.ledger.scan(problems), async ({ retry = [] }) => {
      if (retry.every((dataset) => visited.has(dataset))) return;
      for (const dataset of retry) visited.add(dataset);
      tried.waiting++;
      await attempt(retry, engine.revisit(retry));
    });
    await each(clients.ledger.scan(deadLetters), async (letter) => {
      if (letter.invalid) return;
      tried.parked++;
      if (await replay(letter)) tried.replayed++;
    });
    await engine.expire();
    return tried;
  },
};
