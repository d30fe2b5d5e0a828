import pMap from 'p-map';
import * as z from 'zod';
import { RECONCILE_REQUESTED } from '../../events/reconcile.ts';
import { workItems } from '../../shared/apply/work.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import { type Dataset, describeDataset } from '../../shared/claims/dataset.ts';
import { deadLetters } from '../../shared/dead-letters.ts';
import { Unavailable } from '../../shared/errors.ts';
import type { Context, LakeFunction } from '../../shared/function.ts';
import { problems } from '../../shared/problems.ts';

const AT_ONCE = 4;
const LAST_RUN = 'reconcile';

const input = z.preprocess(
  (data) => data ?? {},
  z.object({
    /** Does nothing if any worker has begun a run this recently. */
    unlessRunWithinMs: z.number().nonnegative().optional(),
  }),
);

export const reconcile: LakeFunction<z.output<typeof input>> = {
  name: 'reconcile',
  summary: 'Tries unfinished plans, waiting claims and parked events again',
  eventType: RECONCILE_REQUESTED,
  input,
  keyOf: (): string => 'reconcile',
  coalesces: true,
  async run({ unlessRunWithinMs }, context): Promise<object> {
    const { clients, engine, replay } = context;
    const tried = { unfinished: 0, waiting: 0, parked: 0, replayed: 0 };
    if (unlessRunWithinMs !== undefined && !(await takeTurn(context, unlessRunWithinMs))) return tried;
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
    return tried;
  },
};

async function takeTurn({ clients, engine }: Context, withinMs: number): Promise<boolean> {
  const { checkpoints } = await engine.apply(LAST_RUN, async () => {
    const last = (await readCheckpoint<number>(clients.ledger, LAST_RUN)) ?? 0;
    return { checkpoints: Math.abs(Date.now() - last) < withinMs ? [] : [{ key: LAST_RUN, state: Date.now() }] };
  });
  return checkpoints.length > 0;
}
