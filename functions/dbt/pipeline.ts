// A project is a pipeline whose tasks are its models, and each invocation that builds any is one of its runs.
import { url } from '../../shared/catalog/api.ts';
import { type Checkpoint, checkpoints, readCheckpoint } from '../../shared/claims/checkpoint.ts';
import type { Fact } from '../../shared/claims/claim.ts';
import { type Dataset, jobDataset } from '../../shared/claims/dataset.ts';
import type { RunRecord } from '../../shared/claims/record.ts';
import type { Findings } from '../../shared/engine/apply/findings.ts';
import type { Clients, Context } from '../../shared/function.ts';
import type { LedgerReader } from '../../shared/ledger/ledger.ts';
import { bindings } from '../../shared/resolver/binding.ts';
import { coveringDataset, coveringTable } from '../../shared/resolver/selection.ts';
import type { Artifacts } from '../../shared/sources/dbt/artifacts.ts';
import { byText, digest, groupBy, uniqueBy } from '../../shared/util/collections.ts';
import { claimOn } from './claims.ts';
import { isBuilt } from './environment.ts';
import type { Known } from './known.ts';
import type { Memory } from './memory.ts';
import { Naming } from './naming.ts';
import type { Project } from './project.ts';
import { type Outcome, statusOf } from './run-status.ts';

const MOST_TASKS = 1000;

/** What was reported of one invocation. */
interface Reported extends Pick<RunRecord, 'dataset' | 'runId' | 'revision'> {
  timestamp: number;
  /** Results may arrive before the manifest that has their models, so a run is reported again once more are known. */
  tasks: number;
}

/** What a folder's results say of dbt's invocations. */
export interface Invocations {
  projectId: string;
  results: (Outcome & { runId: string; isHere: boolean })[];
}

export function invocationsIn({ manifest: { projectId, entries }, results }: Artifacts): Invocations {
  const ran = results.filter(({ status }) => status !== undefined);
  return {
    projectId,
    results: ran.map(({ id, runId, at, startedAt, status, message, relation }) => {
      // A developer's results may lie beside production's manifest until their own arrives.
      const isHere = relation === undefined || relation === (entries.get(id)?.relation_name ?? relation);
      return { id, runId, at, startedAt, status, message, isHere };
    }),
  };
}

/** The pipeline, and those of these runs that are new. Nothing, for a project that has never run. */
export async function pipelineFindings(
  { clients, manual }: Context,
  project: Project,
  memory: Memory,
  { projectId, results }: Invocations,
): Promise<Findings> {
  const { config, ledger } = clients;
  const dataset: Dataset = jobDataset(`dbt:${project.service}`, project.name ?? projectId);
  const naming = new Naming(config, project.service);
  const isExcluded = ({ node: { relation } }: Known): boolean =>
    relation !== undefined && coveringTable(config, { type: 'table', fqn: naming.fqnOf(relation) }) !== undefined;
  const built = [...memory.nodes.values()].filter(({ node }) => isBuilt(node));
  const excluded = new Set(built.filter(isExcluded).map(({ node }) => node.id));
  const tasks = tasksOf(built.filter(({ node }) => !excluded.has(node.id)));

  const [records, rows]: [RunRecord[], Checkpoint[]] = [[], []];
  const ran = results.filter(({ id }) => !excluded.has(id));
  for (const [runId, all] of coveringDataset(config.exclude, dataset) ? [] : groupBy(ran, (one) => one.runId)) {
    const own = uniqueBy(all, ({ id }) => id);
    const builds = own.filter(
      ({ id }) => memory.nodes.has(id) && !id.startsWith('source.') && !id.startsWith('exposure.'),
    );
    if (builds.length === 0 || !builds.every(({ isHere }) => isHere)) continue;
    const status = statusOf(
      own.filter(({ id }) => !id.startsWith('source.')),
      tasks,
    );
    const key = runKey(project, runId);
    const before = await readCheckpoint<Reported>(ledger, key);
    const isReported = before !== undefined && before.tasks >= status.taskStatus.length;
    if (isReported && !(manual && (await isLost(clients, before)))) continue;
    const about = { dataset, runId, revision: nextRevision(before) };
    records.push({ kind: 'run', ...about, status });
    rows.push({ key, state: { ...about, timestamp: status.timestamp, tasks: status.taskStatus.length } });
  }
  if (records.length === 0 && (await reportedRuns(ledger, project).next()).done) return {};
  return { claims: [claimOn(project, PIPELINE, factsOf(dataset, memory, tasks))], records, checkpoints: rows };
}

/** Whether the pipeline lacks a run that was sent, as after the catalog was restored from a backup. */
async function isLost({ ledger, catalog }: Clients, { dataset, timestamp }: Reported): Promise<boolean> {
  const fqn = (await ledger.get(bindings, dataset))?.entity.fqn;
  if (fqn === undefined) return false;
  const range = url`/pipelines/${fqn}/status?startTs=${timestamp - 1}&endTs=${timestamp + 1}`;
  return !(await catalog.get<{ data: unknown[] }>(range))?.data.length;
}

/** Takes back every run that was reported. */
export async function runsWithdrawn(ledger: LedgerReader, project: Pick<Project, 'key'>): Promise<Findings> {
  const [records, rows]: [RunRecord[], Checkpoint[]] = [[], []];
  for await (const { key, state } of reportedRuns(ledger, project)) {
    const { dataset, runId, timestamp } = state as Reported;
    const status: RunRecord['status'] = { timestamp, executionStatus: 'Skipped', taskStatus: [] };
    records.push({ kind: 'run', dataset, runId, revision: nextRevision(state as Reported), withdrawn: true, status });
    rows.push({ key, state: undefined });
  }
  return { records, checkpoints: rows };
}

/** Stands for the pipeline among the scopes of the project's nodes, whose ids all have dots. */
export const PIPELINE = 'pipeline';

/** Task names by node id. Of too many models, those that have ever failed come first. */
function tasksOf(nodes: Known[]): Map<string, string> {
  const hasFailed = ({ attempts }: Known): number => Number(attempts?.failed !== undefined);
  const ids = nodes
    .toSorted((one, other) => hasFailed(other) - hasFailed(one) || byText(one.node.id, other.node.id))
    .slice(0, MOST_TASKS)
    .map(({ node }) => node.id);
  const shortName = (id: string): string => id.split('.').slice(2).join('.');
  const namesakes = groupBy(ids, shortName);
  return new Map(ids.sort().map((id) => [id, namesakes.get(shortName(id))?.length === 1 ? shortName(id) : id]));
}

function factsOf(dataset: Dataset, { at, nodes }: Memory, tasks: Map<string, string>): Fact[] {
  const links = [...tasks].flatMap(([id, name]) => (nodes.get(id)?.node.parents ?? []).map((from) => ({ from, name })));
  const children = groupBy(links, ({ from }) => from);
  const downstreamOf = (id: string): string[] => children.get(id)?.map(({ name }) => name) ?? [];
  return [
    { kind: 'exists', dataset, at, written: true },
    { kind: 'job', dataset, at, tasks: [...tasks].map(([id, name]) => ({ name, downstream: downstreamOf(id) })) },
  ];
}

/** The clock, since a run that was taken back leaves no count here, and must outrank its withdrawal if it returns. */
function nextRevision(before: Reported | undefined): number {
  return Math.max(Date.now(), (before?.revision ?? 0) + 1);
}

function reportedRuns(ledger: LedgerReader, project: Pick<Project, 'key'>): AsyncGenerator<Checkpoint> {
  return ledger.scan(checkpoints, runKey(project, ''));
}

function runKey({ key }: Pick<Project, 'key'>, runId: string): string {
  return `dbt run ${digest(key)} ${runId}`;
}
