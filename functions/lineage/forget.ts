import type { LineageEvent } from '../../events/openlineage.ts';
import type { Checkpoint } from '../../shared/claims/checkpoint.ts';
import { checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import type { CatalogRecord } from '../../shared/claims/record.ts';
import { records } from '../../shared/claims/record.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Work } from '../../shared/engine/state/work.ts';
import type { Context, Forgetting } from '../../shared/function.ts';
import { ENVIRONMENTS, hostOf } from '../../shared/resolver/environments.ts';
import { coveringDataset, coveringJob, coveringLocation, coveringNamespace } from '../../shared/resolver/selection.ts';
import { forgetLetters, forgetRows } from '../../shared/withdrawal/staging.ts';
import { jobsIn } from './ancestry.ts';
import type { Seen } from './event/datasets.ts';
import { datasetsIn } from './event/datasets.ts';
import type { Run } from './event/run.ts';
import { restageAliases } from './history/aliases.ts';
import type { Histories, Home } from './history/edit.ts';
import { jobWith, locationsIn, readHistories, rehomed, subjectOf, surveyJobs } from './history/edit.ts';
import { historyFindings } from './history/findings.ts';
import type { Occasion } from './history/history.ts';
import { withOccasions } from './history/history.ts';
import type { Pipeline } from './pipeline/pipeline.ts';
import { isCovered, pipelineOf, pipelineScope } from './pipeline/pipeline.ts';
import { withoutHosts } from './rules.ts';

/** Removes everything that matches from the histories. A job that is left with no write is removed entirely. */
export async function forgetLineage(what: Forgetting, context: Context): Promise<Work[]> {
  const { clients, engine } = context;
  const hosts = new Set<string>();
  const homeOf: Home = (dataset, { address, location }) => {
    if (address !== undefined && (what.all || coveringNamespace(what, address))) hosts.add(hostOf(address));
    return what.all ||
      coveringDataset(what, dataset) ||
      coveringNamespace(what, address) ||
      coveringLocation(what, location)
      ? undefined
      : dataset;
  };
  const stays = ({ job }: Occasion): boolean => job === undefined || !coveringJob(what, { name: job });
  const { datasets, affected } = await surveyJobs(clients, (dataset, history) =>
    history.some(({ use, occasions }) => homeOf(dataset, use) === undefined || !occasions.every(stays)),
  );

  const [staged, locations, gone] = [[] as Work[], new Set<string>(), new Set<Dataset>()];
  for (const [pipeline, own] of datasets) {
    const scope = pipelineScope(pipeline);
    const isNamed =
      what.all ||
      (pipeline !== '' &&
        isCovered(what, pipeline, { ...(await readCheckpoint<Pipeline>(clients.ledger, scope)), targets: [] }));
    if (!isNamed && !affected.has(pipeline)) continue;
    const find = async (): Promise<Findings> => {
      const before = await readHistories(clients, pipeline, own);
      const left = rehomed(
        new Map([...before].map(([dataset, history]) => [dataset, withOccasions(history, stays)])),
        homeOf,
      );
      for (const location of locationsIn(before)) locations.add(location);
      const isGone = isNamed || [...left.values()].flat().length === 0 || (writes(before) && !writes(left));
      if (!isGone) return { ...(await jobWith(clients, pipeline, left)), withdrawn: 'forgotten' };
      gone.add(pipeline);
      const { claims, checkpoints } = await historyFindings(clients, pipeline || undefined, own, () => []);
      return {
        claims: [...claims, { scope, source: 'openlineage', facts: [] }],
        checkpoints: [...checkpoints, { key: scope, state: undefined }],
        withdrawn: 'forgotten',
      };
    };
    staged.push(await engine.stage(subjectOf(pipeline), find));
  }
  if (hosts.size > 0) staged.push(await withoutHosts(context, hosts));
  return [
    ...staged,
    ...(await restageAliases(context, locations, 'forgotten')),
    ...(await forgetRunsOf(what, context, gone)),
  ];
}

function writes(histories: Histories): boolean {
  return [...histories.values()].flat().some(({ use }) => use.action !== 'read' && use.action !== 'mention');
}

/** Removes the jobs' runs, so that their events can be sent again, and parked events, so that none is replayed. */
async function forgetRunsOf(what: Forgetting, context: Context, jobs: Set<Dataset>): Promise<Work[]> {
  const isOfJob = ({ key, state }: Checkpoint): boolean => {
    const { root } = (state ?? {}) as Partial<Run>;
    return what.all || (root ? jobs.has(pipelineOf(root)) : jobs.has(key.slice(key.lastIndexOf('["job",'))));
  };
  const isOfRecord = (record: CatalogRecord): boolean =>
    record.kind === 'run'
      ? jobs.has(record.dataset)
      : record.kind === 'test' && (jobs.has(record.origin ?? '-') || !!coveringDataset(what, record.dataset));
  const isParked = (event: LineageEvent): boolean => {
    const { inputs, outputs } = datasetsIn(context.clients.config, event);
    const isMatch = ({ identity }: Seen): boolean =>
      !!(
        coveringNamespace(what, identity.address) ??
        coveringLocation(what, identity.location) ??
        coveringDataset(what, identity.dataset)
      );
    return jobsIn(event).some((job) => coveringJob(what, job)) || (outputs.length > 0 ? outputs : inputs).some(isMatch);
  };
  return [
    ...(jobs.size > 0 || what.all ? await forgetRows(context, checkpoints, 'lineage ', isOfJob) : []),
    ...(what.all ? await forgetRows(context, checkpoints, ENVIRONMENTS) : []),
    ...(await forgetRows(context, records, '', isOfRecord, ({ dataset }) => dataset)),
    ...(await forgetLetters(context, 'lineage', isParked)),
  ];
}
