import type { LineageEvent } from '../../events/openlineage.ts';
import type { Identifier } from '../../events/openlineage-facets.ts';
import type { Findings } from '../../shared/apply/engine.ts';
import { readCheckpoint } from '../../shared/claims/checkpoint.ts';
import { type Dataset, jobDataset } from '../../shared/claims/dataset.ts';
import { sameJson } from '../../shared/collections.ts';
import type { Clients } from '../../shared/function.ts';
import { CURATED_PARTS, curationIn } from './curation.ts';
import { integrationOf } from './event-datasets.ts';
import { taskName } from './job-names.ts';
import { foldPipeline, type Pipeline, pipelineFacts, taskLinksIn } from './pipeline.ts';
import type { RootRun } from './root-run.ts';
import type { Root, Run } from './run.ts';
import { statusFindings } from './status-findings.ts';

export function pipelineOf({ job }: Pick<Root, 'job'>): Dataset {
  return jobDataset(job.namespace, job.name);
}

export function pipelineScope(pipeline: Dataset): string {
  return `lineage job ${pipeline}`;
}

/** What an event adds to its root job's pipeline and to that pipeline's run. */
export async function jobFindings(
  { ledger }: Clients,
  event: LineageEvent,
  job: Identifier,
  run: Run,
): Promise<Required<Pick<Findings, 'claims' | 'checkpoints' | 'records'>>> {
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
  const declared = states.flatMap(([name, state]): RootRun['declared'] => (state ? [[name, state]] : []));
  const names = [...(task === undefined || isNoise ? [] : [task]), ...links.flat(2), ...states.map(([name]) => name)];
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
  });
  const claims = [{ scope, source: 'openlineage' as const, facts: pipelineFacts(dataset, pipeline) }];
  const checkpoints = [{ key: scope, state: pipeline }];
  if (!event.run || isNoise) return { claims, checkpoints, records: [] };
  const status = await statusFindings(ledger, dataset, run, { task, integration, declared });
  return { claims, checkpoints: [...checkpoints, ...status.checkpoints], records: status.records };
}
