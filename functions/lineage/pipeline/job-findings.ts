import type { LineageEvent } from '../../../events/openlineage.ts';
import type { Identifier } from '../../../events/openlineage-facets.ts';
import { readCheckpoint } from '../../../shared/claims/checkpoint.ts';
import { isLocation } from '../../../shared/claims/dataset.ts';
import type { Findings } from '../../../shared/engine/apply/findings.ts';
import type { Clients } from '../../../shared/function.ts';
import type { Identity } from '../../../shared/sources/openlineage/identity.ts';
import { sameJson } from '../../../shared/util/collections.ts';
import { CURATED_PARTS, curationIn } from '../event/curation.ts';
import { integrationOf } from '../event/datasets.ts';
import type { Run } from '../event/run.ts';
import { attemptIn, otherAttempts } from './attempts.ts';
import {
  foldPipeline,
  isCovered,
  type Pipeline,
  pipelineClaim,
  pipelineOf,
  pipelineScope,
  taskLinksIn,
} from './pipeline.ts';
import { foldRootRun, type RootRun } from './root-run.ts';
import { statusFindings } from './status-findings.ts';

/** What an event adds to its root job's pipeline and to that pipeline's run. */
export async function jobFindings(
  { ledger, config }: Clients,
  event: LineageEvent,
  job: Identifier,
  run: Run,
  outputs: Identity[],
): Promise<Required<Pick<Findings, 'claims' | 'checkpoints' | 'records'>> & { pipeline: Pipeline }> {
  const { root } = run;
  const dataset = pipelineOf(root);
  const scope = pipelineScope(dataset);
  const at = Date.parse(event.eventTime);
  const facets = event.job?.facets ?? {};
  const integration = integrationOf(event);
  const task = run.id === root.id && sameJson(job, root.job) ? undefined : taskName(root.job, job);
  // dbt's structured logs report every statement of a model as a job of its own.
  const isNoise = task !== undefined && integration === 'DBT' && facets.jobType?.jobType === 'SQL';
  const links = taskLinksIn(event, task);
  const states = task === undefined ? Object.entries(event.run?.facets.airflowState?.tasksState ?? {}) : [];
  // Only the newest attempt's end tells its tasks' states.
  const isOutdated = at < (run.decided?.at ?? 0);
  const declared = (isOutdated ? [] : states).flatMap(([name, state]): RootRun['declared'] =>
    state ? [[name, state]] : [],
  );
  const names = [...(task === undefined || isNoise ? [] : [task]), ...links.flat(2), ...states.map(([name]) => name)];
  const here = outputs.some(({ dataset, isForeign }) => !isForeign && !isLocation(dataset)) || undefined;
  const abroad = outputs.some(({ isForeign }) => isForeign) || undefined;
  const curation = task === undefined ? curationIn(facets) : {};

  const pipeline = foldPipeline(await readCheckpoint<Pipeline>(ledger, scope), {
    at,
    tasks: names.map((name) => ({ name, at })),
    links: links.map(([name, downstream]) => ({ name, at, downstream })),
    curation: CURATED_PARTS.flatMap((name) =>
      curation[name] === undefined ? [] : [{ name, at, value: { [name]: curation[name] } }],
    ),
    reads: run.inputs.map((name) => ({ name, at: run.last })),
    writes: run.outputs.length > 0,
    finished: task === undefined && run.state !== 'running',
    confirmed: !root.provisional,
    roots: root.provisional ? [] : [{ name: root.id, at }],
    spellings: task === undefined && event.job ? [{ name: event.job.name, at }] : [],
    targets: outputs.map((output) => ({ name: output.dataset, at })),
    here,
    abroad,
  });
  const claims = [pipelineClaim(config, dataset, pipeline)];
  const checkpoints = [{ key: scope, state: pipeline }];
  if (!event.run || isNoise || isCovered(config.exclude, dataset, pipeline))
    return { pipeline, claims, checkpoints, records: [] };

  const attempt = attemptIn(event, root);
  const told = { task, integration, declared, here, abroad, attempt: attempt?.number };
  const others = await otherAttempts(ledger, { dataset, pipeline }, root.id, attempt);
  const status = await statusFindings(ledger, { dataset, pipeline }, root.id, (before) => ({
    ...foldRootRun(before, run, told),
    ...(others.isSuperseded && { superseded: true }),
  }));
  return {
    pipeline,
    claims,
    checkpoints: [...checkpoints, ...others.checkpoints, ...status.checkpoints],
    records: [...others.records, ...status.records],
  };
}

/** A child's name without its root's, which Airflow and Spark put in front. */
export function taskName(root: Identifier, job: Identifier): string {
  return job.name.startsWith(`${root.name}.`) ? job.name.slice(root.name.length + 1) : job.name;
}
