import type { LineageEvent } from '../../../events/openlineage.ts';
import type { Claim, Fact } from '../../../shared/claims/claim.ts';
import type { Dataset } from '../../../shared/claims/dataset.ts';
import { jobDataset, parseDataset } from '../../../shared/claims/dataset.ts';
import type { Config } from '../../../shared/config/schema.ts';
import type { Selection } from '../../../shared/resolver/selection.ts';
import { coveringDataset, coveringJob } from '../../../shared/resolver/selection.ts';
import { byText, canonicalJson, uniqueBy } from '../../../shared/util/collections.ts';
import { CURATED_PARTS, type Curation, curationFacts } from '../event/curation.ts';
import type { Root } from '../event/run.ts';

const MOST_TASKS = 1000;
const MOST_READS = 100;
const MOST_TARGETS = 20;
const MOST_ROOTS = 5;

interface Dated {
  name: string;
  at: number;
}

/** What all runs of a root job have said of it. In every list, the newest entry of a name counts. */
export interface Pipeline {
  at: number;
  tasks: Dated[];
  links: (Dated & { downstream: string[] })[];
  curation: (Dated & { value: Curation })[];
  reads: Dated[];
  writes: boolean;
  /** A run of the root job itself has ended. */
  finished: boolean;
  /** The job is known to be a root, and not just the highest ancestor seen so far. */
  confirmed: boolean;
  /** The newest runs that have shown the job to be a root. */
  roots?: Dated[];
  /** One of the job's runs turned out to have a parent, so the next counts as a root only once it has ended. */
  wasChild?: true;
  /** The root job as its newest event spells it. */
  spellings?: Dated[];
  /** The datasets that it has written most recently. */
  targets?: Dated[];
  /** Whether the job has written named tables in our environment (`here`), and tables in another (`abroad`). */
  here?: true;
  abroad?: true;
}

export function pipelineOf({ job }: Pick<Root, 'job'>): Dataset {
  return jobDataset(job.namespace, job.name);
}

export function pipelineScope(pipeline: Dataset): string {
  return `lineage job ${pipeline}`;
}

/** Whether the selection matches the job itself, or every dataset that the job writes. */
export function isCovered(
  selection: Selection,
  dataset: Dataset,
  { spellings = [], targets = [] }: Partial<Pipeline> = {},
): boolean {
  if (coveringDataset(selection, dataset) ?? spellings.some((spelling) => coveringJob(selection, spelling)))
    return true;
  return targets.length > 0 && targets.every(({ name }) => coveringDataset(selection, name));
}

export function foldPipeline(before: Pipeline | undefined, told: Pipeline): Pipeline {
  const newest = <Entry extends Dated>(one: Entry[] = [], other: Entry[] = [], most = 1): Entry[] => {
    const sorted = [...one, ...other].sort((a, b) => b.at - a.at || byText(canonicalJson(a), canonicalJson(b)));
    return uniqueBy(sorted, (entry) => entry.name).slice(0, most);
  };
  const writes = told.writes || before?.writes === true;
  return {
    at: Math.max(told.at, before?.at ?? 0),
    tasks: newest(before?.tasks, told.tasks, MOST_TASKS),
    links: newest(before?.links, told.links, MOST_TASKS),
    curation: newest(before?.curation, told.curation, CURATED_PARTS.length),
    reads: writes ? [] : newest(before?.reads, told.reads, MOST_READS),
    writes,
    finished: told.finished || before?.finished === true,
    confirmed: told.confirmed || before?.confirmed === true,
    // An earlier release did not store which run confirmed the root, so that run gets an empty name.
    roots: newest(before?.roots ?? (before?.confirmed ? [{ name: '', at: before.at }] : []), told.roots, MOST_ROOTS),
    wasChild: before?.wasChild,
    spellings: newest(before?.spellings, told.spellings),
    targets: newest(before?.targets, told.targets, MOST_TARGETS),
    here: told.here ?? before?.here,
    abroad: told.abroad ?? before?.abroad,
  };
}

export function pipelineClaim({ exclude }: Config, dataset: Dataset, pipeline: Pipeline): Claim {
  const isLeftOut = (pipeline.wasChild && !pipeline.finished) || isCovered(exclude, dataset, pipeline);
  const job = parseDataset(dataset);
  const isExcluded = ({ name }: Dated): boolean =>
    job.kind === 'job' && [name, `${job.name}.${name}`].some((one) => coveringJob(exclude, { name: one }));
  const tasks = exclude.jobs.length > 0 ? pipeline.tasks.filter((task) => !isExcluded(task)) : pipeline.tasks;
  return {
    scope: pipelineScope(dataset),
    source: 'openlineage',
    facts: isLeftOut ? [] : pipelineFacts(dataset, { ...pipeline, tasks }),
  };
}

function pipelineFacts(dataset: Dataset, { at, tasks, links, curation, reads, finished }: Pipeline): Fact[] {
  const downstream = new Map(links.map((link) => [link.name, link.downstream]));
  const names = tasks.map((task) => task.name).sort();
  return [
    { kind: 'exists', dataset, at, written: true },
    { kind: 'job', dataset, at, tasks: names.map((name) => ({ name, downstream: downstream.get(name) ?? [] })) },
    ...curation.flatMap((part) => curationFacts(dataset, part.at, part.value)),
    // A job that only reads would otherwise leave no trace in the graph.
    ...(finished ? reads : []).map(
      (read): Fact => ({ kind: 'edge', dataset, at: read.at, from: read.name, mappings: [] }),
    ),
  ];
}

/** The task links that Airflow reports: all links on a DAG's start, and a task's own links on its events. */
export function taskLinksIn(event: LineageEvent, task: string | undefined): [task: string, downstream: string[]][] {
  const own = event.run?.facets.airflow?.task;
  const all =
    task === undefined ? Object.entries(event.job?.facets.airflow?.tasks ?? {}) : own ? [[task, own] as const] : [];
  return all.map(([name, { downstream_task_ids: ids = [] }]) => [
    name,
    // On a task's own event, the list arrives as a Python literal in a string.
    (Array.isArray(ids) ? ids : [...ids.matchAll(/['"]([^'"]+)['"]/g)].map((match) => match[1] ?? '')).toSorted(),
  ]);
}
