import { checkpoints, readCheckpoint } from '../../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../../shared/claims/dataset.ts';
import { isLocation } from '../../../shared/claims/dataset.ts';
import type { Findings } from '../../../shared/engine/apply/findings.ts';
import type { Clients } from '../../../shared/function.ts';
import { datasetApart } from '../../../shared/sources/openlineage/place.ts';
import { digest } from '../../../shared/util/collections.ts';
import type { Use } from '../event/uses.ts';
import type { Pipeline } from '../pipeline/pipeline.ts';
import { foldPipeline, pipelineClaim, pipelineScope } from '../pipeline/pipeline.ts';
import { allHistories, historyFindings, scopeOf } from './findings.ts';
import type { History, Occasion } from './history.ts';
import { unitedHistory } from './history.ts';

/** One job's histories, by dataset. */
export type Histories = Map<Dataset, History>;

/** The dataset that a use belongs under: the same dataset, another, or undefined to drop the use. */
export type Home = (dataset: Dataset, use: Use) => Dataset | undefined;

/** Each job's datasets, and the jobs with a history that passes `test`. Events without a job are under ''. */
export async function surveyJobs(
  { ledger }: Clients,
  test: (dataset: Dataset, history: History) => boolean,
): Promise<{ datasets: Map<Dataset, Dataset[]>; affected: Set<Dataset> }> {
  const [datasets, affected] = [new Map<Dataset, Dataset[]>(), new Set<Dataset>()];
  for await (const { key } of ledger.scan(checkpoints, pipelineScope('')))
    datasets.set(key.slice(pipelineScope('').length), []);
  for await (const { dataset, pipeline = '', history } of allHistories(ledger)) {
    const own = datasets.get(pipeline) ?? [];
    datasets.set(pipeline, own);
    own.push(dataset);
    if (test(dataset, history)) affected.add(pipeline);
  }
  return { datasets, affected };
}

export async function readHistories({ ledger }: Clients, pipeline: Dataset, datasets: Dataset[]): Promise<Histories> {
  const stored = new Map(
    (
      await ledger.getAll(
        checkpoints,
        datasets.map((dataset) => scopeOf(dataset, pipeline)),
      )
    ).map(({ key, state }) => [key, state]),
  );
  return new Map(datasets.map((dataset) => [dataset, (stored.get(scopeOf(dataset, pipeline)) ?? []) as History]));
}

/** Moves each variant to the dataset that `homeOf` gives, and updates the sources of the same runs' writes. */
export function rehomed(before: Histories, homeOf: Home): Histories {
  const homes = new Map(
    [...before].map(([dataset, history]) => [
      dataset,
      history.map((variant) => ({ variant, home: homeOf(dataset, variant.use) })),
    ]),
  );
  const follow = (source: Dataset, runs: Occasion[]): Dataset | undefined => {
    const all = homes.get(source) ?? [];
    const own = all.find(({ variant }) => variant.occasions.some((one) => runs.some(({ run }) => run === one.run)));
    if (own) return own.home;
    return all.length === 0 || all.some(({ home }) => home === source) ? source : all[0]?.home;
  };

  const after: Histories = new Map([...before.keys()].map((dataset) => [dataset, []]));
  for (const [dataset, all] of homes) {
    for (const { variant, home } of all) {
      if (home === undefined) continue;
      const { flow, renamedTo, address } = variant.use;
      const sources = flow?.sources.flatMap((source) => {
        const from = follow(source.dataset, variant.occasions);
        return from === undefined ? [] : [{ ...source, dataset: from }];
      });
      const use: Use = {
        ...variant.use,
        ...(flow && sources && { flow: { ...flow, sources } }),
        ...(home !== dataset && isLocation(home) && { calledAs: dataset }),
        ...(home !== dataset && renamedTo && address && { renamedTo: datasetApart(renamedTo, address) }),
      };
      const occasions = variant.occasions.map((one) => {
        const inputs = one.borrowed?.inputs.flatMap((input) => follow(input, [one]) ?? []);
        return one.borrowed && inputs ? { ...one, borrowed: { ...one.borrowed, inputs } } : one;
      });
      after.set(home, unitedHistory(after.get(home) ?? [], [{ ...variant, id: digest(use), use, occasions }]));
    }
  }
  return after;
}

/** The claims and checkpoints that follow from replacing a job's histories with these. */
export async function jobWith(clients: Clients, pipeline: Dataset, histories: Histories): Promise<Findings> {
  const stored = await readCheckpoint<Pipeline>(clients.ledger, pipelineScope(pipeline));
  const writes = [...histories].flatMap(([name, history]) =>
    history
      .filter(({ use }) => use.action !== 'read' && use.action !== 'mention')
      .map(({ occasions }) => ({ name, at: occasions[0]?.last ?? 0 })),
  );
  const reads = stored?.reads.filter(({ name }) => histories.get(name)?.length !== 0) ?? [];
  const state = stored && foldPipeline(undefined, { ...stored, reads, targets: writes });
  const found = await historyFindings(
    clients,
    pipeline || undefined,
    [...histories.keys()],
    (_, dataset) => histories.get(dataset) ?? [],
    state,
  );
  if (!state) return found;
  return {
    claims: [...found.claims, pipelineClaim(clients.config, pipeline, { ...state, wasChild: stored.wasChild })],
    checkpoints: [
      ...found.checkpoints,
      { key: pipelineScope(pipeline), state: { ...state, wasChild: stored.wasChild } },
    ],
  };
}

export function locationsIn(histories: Histories): string[] {
  return [...histories.values()].flat().flatMap(({ use }) => use.location ?? []);
}

/** The lock and subject under which a job's histories change. */
export function subjectOf(pipeline: Dataset): string {
  return pipeline ? pipelineScope(pipeline) : 'lineage datasets';
}
