import type { LineageEvent } from '../../events/openlineage.ts';
import type { Fact } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { byText, canonicalJson, uniqueBy } from '../../shared/collections.ts';
import { CURATED_PARTS, type Curation, curationFacts } from './curation.ts';

const MOST_TASKS = 1000;
const MOST_READS = 100;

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
  /** Something has shown that it is a root, and not just the highest job that we had heard of. */
  confirmed: boolean;
}

export function foldPipeline(before: Pipeline | undefined, told: Pipeline): Pipeline {
  const newest = <Entry extends Dated>(one: Entry[] = [], other: Entry[], most: number): Entry[] => {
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
  };
}

export function pipelineFacts(dataset: Dataset, { at, tasks, links, curation, reads, finished }: Pipeline): Fact[] {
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

/** The links between tasks that Airflow reports: all of them on a DAG's start, and its own on each task. */
export function taskLinksIn(event: LineageEvent, task: string | undefined): [task: string, downstream: string[]][] {
  const own = event.run?.facets.airflow?.task;
  const all =
    task === undefined ? Object.entries(event.job?.facets.airflow?.tasks ?? {}) : own ? [[task, own] as const] : [];
  return all.map(([name, { downstream_task_ids: ids = [] }]) => [
    name,
    // A task's own list comes as Python's text for it.
    (Array.isArray(ids) ? ids : [...ids.matchAll(/['"]([^'"]+)['"]/g)].map((match) => match[1] ?? '')).toSorted(),
  ]);
}
