import { checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { Context } from '../../shared/function.ts';
import { unique, uniqueBy } from '../../shared/util/collections.ts';
import { type Run, type RunRef, runKey } from './event/run.ts';
import { readHistories } from './history/edit.ts';
import { historyFindings } from './history/findings.ts';
import { foldHistory, type History, unitedHistory, withOccasions } from './history/history.ts';
import { taskName } from './pipeline/job-findings.ts';
import { foldPipeline, type Pipeline, pipelineClaim, pipelineOf, pipelineScope } from './pipeline/pipeline.ts';
import { foldRootRun, type RootRun, type Summary } from './pipeline/root-run.ts';
import { type Reported, rootRunKey, runRecord, statusFindings } from './pipeline/status-findings.ts';

// A run counts as a root until one of its events names a parent. What is stored under it then moves to the real root.

/**
 * Of runs that have just gained a parent, those that are stored as roots again. An event that names no parent is applied
 * under another lock, and so may have read the run before that and stored it after.
 */
export async function rootsAgain<Child extends { own: RunRef }>(
  { clients, engine }: Context,
  children: Child[],
): Promise<Child[]> {
  if (children.length === 0) return [];
  await engine.afterFindings(children.map(({ own }) => pipelineScope(pipelineOf(own))));
  const stored = await clients.ledger.getAll(
    checkpoints,
    children.map(({ own }) => runKey(own)),
  );
  const rootIds = new Map(stored.map(({ key, state }) => [key, (state as Run).root.id]));
  return children.filter(({ own }) => rootIds.get(runKey(own)) === own.id);
}

/** Moves the runs that are still stored as roots, though they now have a parent. */
export async function reparent(context: Context, runs: RunRef[]): Promise<void> {
  const { ledger } = context.clients;
  const own = uniqueBy(runs, runKey);
  const keys = own.flatMap((run) => [runKey(run), rootRunKey(pipelineOf(run), run.id)]);
  const stored = new Map((await ledger.getAll(checkpoints, keys)).map(({ key, state }) => [key, state]));
  for (const run of own) {
    const [known, rootRun] = [
      stored.get(runKey(run)) as Run | undefined,
      stored.get(rootRunKey(pipelineOf(run), run.id)) as Reported | undefined,
    ];
    // A run that only its children have named is left to `placeOrphans`.
    if (!known || known.root.id === run.id || !rootRun?.runs.some(({ id }) => id === run.id)) continue;
    await carryUp(context, run, known);
    await withdrawRoot(context, run, known.touched);
  }
}

/** Copies what is stored under `old`, which turned out not to be a root, to its real root. */
export async function carryUp({ clients, engine }: Context, old: RunRef, known: Run): Promise<void> {
  const { ledger, config } = clients;
  const { root } = known;
  const [from, to] = [pipelineOf(old), pipelineOf(root)];
  // Wait for the old root's lock: an event that was placed under it may not be stored yet.
  await engine.afterFindings([pipelineScope(from)]);
  await engine.apply(pipelineScope(to), async () => {
    const [rootRun, stored] = [
      await readCheckpoint<Reported>(ledger, rootRunKey(from, old.id)),
      await readCheckpoint<Pipeline>(ledger, pipelineScope(to)),
    ];
    if (!rootRun || !stored) return {};
    const touched = unique([...(rootRun.touched ?? []), ...known.touched]);
    const below = rootRun.runs.flatMap((run) =>
      run.job && run.id !== old.id ? [{ ...run, task: taskName(root.job, run.job) }] : [],
    );
    const {
      writes = false,
      reads = [],
      targets,
      here,
      abroad,
    } = (await readCheckpoint<Pipeline>(ledger, pipelineScope(from))) ?? {};
    const isOwn = ({ name }: { name: string }): boolean => touched.includes(name);
    const tasks = below.map(({ task: name, last: at }) => ({ name, at }));
    const pipeline = foldPipeline(stored, {
      ...stored,
      tasks,
      writes,
      reads: reads.filter(isOwn),
      targets: targets?.filter(isOwn),
      here,
      abroad,
    });

    const histories = await readHistories(clients, from, touched);
    const carried = (dataset: Dataset): History =>
      withOccasions(histories.get(dataset) ?? [], (one) => one.root === old.id).map((variant) => ({
        ...variant,
        occasions: variant.occasions.map((one) => ({ ...one, root: root.id, job: one.job ?? old.job.name })),
      }));
    const found = await historyFindings(
      clients,
      to,
      touched,
      (history, dataset) => foldHistory(unitedHistory(history, carried(dataset)), dataset, known, []),
      pipeline,
    );
    const status = await statusFindings(ledger, { dataset: to, pipeline }, root.id, (before) => {
      const isNews = ({ id }: Summary): boolean => !before?.runs.some((run) => run.id === id);
      const told = { declared: [], here: rootRun.here, abroad: rootRun.abroad };
      const start = {
        ...(before ?? { first: rootRun.first, runs: [], declared: [] }),
        touched: unique([...(before?.touched ?? []), ...touched]),
      };
      return below
        .filter(isNews)
        .reduce<RootRun>((all, run) => foldRootRun(all, { ...run, touched }, { ...told, ...run }), start);
    });
    return {
      claims: [...found.claims, pipelineClaim(config, to, pipeline)],
      checkpoints: [...found.checkpoints, ...status.checkpoints, { key: pipelineScope(to), state: pipeline }],
      records: status.records,
    };
  });
}

/** For a root that only its children had named: the keys of their waiting events, and whether the job has another. */
interface Provisional {
  orphans: string[];
  hasOthers(): Promise<boolean>;
}

/** Withdraws what was claimed for a run that is not a root. */
export async function withdrawRoot(
  { clients, engine }: Context,
  old: RunRef,
  touched: Dataset[],
  provisional?: Provisional,
): Promise<void> {
  const { ledger, config } = clients;
  const dataset = pipelineOf(old);
  const [scope, key] = [pipelineScope(dataset), rootRunKey(dataset, old.id)];
  // Withdraw the run's status first, while the pipeline is still live.
  const { rootRun } = await engine.apply(scope, async () => {
    const rootRun = await readCheckpoint<Reported>(ledger, key);
    const state = rootRun && { ...rootRun, withdrawn: true as const, revision: rootRun.revision + 1 };
    return state
      ? { rootRun, checkpoints: [{ key, state }], records: [runRecord(dataset, old.id, state)] }
      : { rootRun };
  });
  await engine.apply(scope, async () => {
    const all = unique([...(rootRun?.touched ?? []), ...touched]);
    const found = await historyFindings(clients, dataset, all, (history) =>
      withOccasions(history, ({ root }) => root !== old.id),
    );
    const stored = await readCheckpoint<Pipeline>(ledger, scope);
    const roots = stored?.roots?.filter(({ name }) => name !== old.id);
    // Asked under the lock that also removes the orphans, or two withdrawals would each leave the pipeline to the other.
    const stays = stored && ((roots ? roots.length > 0 : stored.confirmed) || (await provisional?.hasOthers()));
    const blank: Pipeline = {
      at: 0,
      tasks: [],
      links: [],
      curation: [],
      reads: [],
      writes: false,
      finished: false,
      confirmed: false,
    };
    const state: Pipeline | undefined = stays
      ? { ...stored, roots }
      : provisional
        ? undefined
        : { ...blank, wasChild: true };
    const removed = [key, ...(provisional?.orphans ?? [])].map((one) => ({ key: one, state: undefined }));
    return {
      claims: [
        ...found.claims,
        state ? pipelineClaim(config, dataset, state) : { scope, source: 'openlineage', facts: [] },
      ],
      checkpoints: [...found.checkpoints, ...removed, { key: scope, state }],
    };
  });
}
