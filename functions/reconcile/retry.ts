import { createEvent } from '../../events/envelope.ts';
import { DELTA_LOG_CHANGED } from '../../events/s3.ts';
import { workItems } from '../../shared/apply/work.ts';
import { holds } from '../../shared/brake/holds.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { deadLetters } from '../../shared/dead-letters.ts';
import type { Context } from '../../shared/function.ts';
import { problems } from '../../shared/problems.ts';
import { attempt, each } from './attempts.ts';
import type { Rota } from './rota.ts';

/** A new problem is the likeliest to be settled soon, so it does not queue behind the old ones. */
const FRESH_MS = 15 * 60_000;

export type Tried = Record<'unfinished' | 'waiting' | 'parked' | 'replayed', number>;

/** Tries again whatever waits in the ledger and has its turn. */
export async function retry(context: Context, rota: Rota): Promise<Tried> {
  const { clients, engine, replay } = context;
  const tried = { unfinished: 0, waiting: 0, parked: 0, replayed: 0 };
  const freshSince = new Date(Date.now() - FRESH_MS).toISOString();
  const hasTurn = (since: string): boolean => rota.takes(since > freshSince ? 'fresh' : 'standing');

  await each(clients.ledger.scan(workItems), async (work) => {
    if (work.failure && !rota.takes('failed')) return;
    tried.unfinished++;
    await attempt(context, work.datasets, engine.resume(work));
  });
  const listed = new Set<Dataset>();
  await each(clients.ledger.scan(problems), async ({ retry: datasets = [], entity, log, since }) => {
    if (!entity && !log && datasets.every((dataset) => listed.has(dataset))) return;
    for (const dataset of datasets) listed.add(dataset);
    if (!hasTurn(since)) return;
    tried.waiting++;
    // A local folder may be another machine's.
    if (log?.startsWith('s3://')) {
      await context.emit(
        createEvent({ type: DELTA_LOG_CHANGED, source: '/lakeline/reconcile', key: log, data: { location: log } }),
      );
    } else if (entity || datasets.length > 0)
      await attempt(context, datasets, engine.revisit(datasets, entity && [entity]));
  });
  // A hold goes once its cause has.
  await each(clients.ledger.scan(holds), async ({ datasets, entity, since }) => {
    if (!hasTurn(since)) return;
    tried.waiting++;
    await attempt(context, datasets.length > 0 ? datasets : [entity.fqn], engine.revisit(datasets, [entity]));
  });
  await each(clients.ledger.scan(deadLetters), async (letter) => {
    if (letter.invalid || !rota.takes('parked')) return;
    tried.parked++;
    if (await replay(letter)) tried.replayed++;
  });
  return tried;
}
