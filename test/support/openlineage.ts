// OpenLineage events for tests: captured ones, and builders that follow the spec.
import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Json } from './catalog.ts';

const FIXTURES = fileURLToPath(new URL('../fixtures/openlineage/', import.meta.url));
const ENVELOPE = {
  producer: 'https://example.com/tests',
  schemaURL: 'https://openlineage.io/spec/2-0-2/OpenLineage.json',
};

export const SCENARIOS = readdirSync(FIXTURES).filter((name) => /^(spark|dbt)-/.test(name));
export const DAY = 24 * 60;

/** A captured scenario. On a shared catalog, give it a bucket that no other test's tables are in. */
export function captured(scenario: string, bucket = 'lake'): { events: Json[]; expected: Json } {
  const read = (file: string) =>
    readFileSync(`${FIXTURES}${scenario}/${file}`, 'utf8').replace(/(s3a?:\/\/)lake/g, `$1${bucket}`);
  const lines = read('events.ndjson').trim().split('\n');
  return { events: lines.map((line) => JSON.parse(line)), expected: JSON.parse(read('expected.json')) };
}

export const ndjson = (events: Json[]): string => events.map((event) => `${JSON.stringify(event)}\n`).join('');

/** Tests count time in minutes from one instant in the past. */
export const instant = (minute: number): number => Date.UTC(2025, 0, 1) + minute * 60_000;

export interface Dataset {
  namespace: string;
  name: string;
  facets?: Json;
  inputFacets?: Json;
}

export function withFacets<Kind extends Dataset>(dataset: Kind, ...facets: object[]): Kind {
  return { ...dataset, facets: Object.assign({}, dataset.facets, ...facets) };
}

export const schema = (...names: string[]) => ({ schema: { fields: names.map((name) => ({ name, type: 'string' })) } });

export const symlink = (namespace: string, name: string, type = 'TABLE') => ({
  symlinks: { identifiers: [{ namespace, name, type }] },
});

export const lifecycle = (lifecycleStateChange: string, previous?: Dataset) => ({
  lifecycleStateChange: {
    lifecycleStateChange,
    previousIdentifier: previous && { namespace: previous.namespace, name: previous.name },
  },
});

/** Each mapping is a source, its column, and the output's column. */
export function columnLineage(...mappings: [source: Dataset, from: string, to: string][]) {
  const fields: Json = {};
  for (const [{ namespace, name }, field, to] of mappings) {
    fields[to] ??= { inputFields: [] };
    fields[to].inputFields.push({ namespace, name, field });
  }
  return { columnLineage: { fields } };
}

export function hiveTable(name: string, columns = ['id']): Dataset {
  return { namespace: 'hive://metastore:9083', name, facets: schema(...columns) };
}

export interface Told {
  inputs?: Dataset[];
  outputs?: Dataset[];
  sql?: string;
  jobFacets?: object;
  runFacets?: object;
}

interface RunOptions {
  id?: string;
  namespace?: string;
  parent?: Run;
  /** Older producers name the parent alone. */
  namesRoot?: boolean;
}

export class Run {
  readonly id: string;
  readonly job: { namespace: string; name: string };

  constructor(
    name: string,
    private readonly options: RunOptions = {},
  ) {
    this.id = options.id ?? randomUUID();
    this.job = { namespace: options.namespace ?? 'jobs', name };
  }

  event(eventType: string, minute: number, { inputs, outputs, sql, jobFacets, runFacets }: Told = {}): Json {
    const { parent, namesRoot } = this.options;
    const parentFacet = parent && { ...parent.reference, root: namesRoot ? parent.root.reference : undefined };
    return {
      ...ENVELOPE,
      eventType,
      eventTime: new Date(instant(minute)).toISOString(),
      run: { runId: this.id, facets: { parent: parentFacet, ...runFacets } },
      job: { ...this.job, facets: { sql: sql && { query: sql }, ...jobFacets } },
      inputs,
      outputs,
    };
  }

  /** START, and COMPLETE a minute later, both with all that is told. */
  succeeds(minute: number, told: Told = {}): Json[] {
    return [this.event('START', minute, told), this.event('COMPLETE', minute + 1, told)];
  }

  private get reference() {
    return { run: { runId: this.id }, job: this.job };
  }

  private get root(): Run {
    return this.options.parent?.root ?? this;
  }
}

export function jobEvent(name: string, minute: number, told: Told): Json {
  const { run, eventType, ...event } = new Run(name).event('OTHER', minute, told);
  return event;
}

export function datasetEvent(dataset: Dataset, minute: number): Json {
  return { ...ENVELOPE, eventTime: new Date(instant(minute)).toISOString(), dataset };
}

/** Reads a path below `/api/v1`, and gives undefined on 404. */
export type Get = (path: string) => Promise<Json>;

export interface Edge {
  /** Sorted, each as `from > to`. */
  mappings: string[];
  sql?: string;
  pipeline?: string;
  source: string;
}

/** The edges into an entity from live ones, by the name of their other end. */
export async function edgesInto(get: Get, type: string, fqn: string): Promise<Record<string, Edge>> {
  const graph = await get(`/lineage/${type}/name/${encodeURIComponent(fqn)}?upstreamDepth=1&downstreamDepth=0`);
  const edges = (graph?.upstreamEdges ?? []).flatMap(({ fromEntity, toEntity, lineageDetails: details = {} }: Json) => {
    const from = [graph.entity, ...graph.nodes].find(({ id }) => id === fromEntity);
    // A pipeline's graph also lists the edges that merely name it.
    if (toEntity !== graph.entity.id || from.deleted || (type === 'pipeline' && details.pipeline)) return [];
    const mappings = (details.columnsLineage ?? []).flatMap(({ fromColumns, toColumn }: Json) =>
      fromColumns.map(
        (column: string) => `${column.slice(from.fullyQualifiedName.length + 1)} > ${toColumn.slice(fqn.length + 1)}`,
      ),
    );
    const { sqlQuery: sql, pipeline, source } = details;
    return [[from.fullyQualifiedName, { mappings: mappings.sort(), sql, pipeline: pipeline?.name, source }]];
  });
  return Object.fromEntries(edges);
}

/** A pipeline's statuses, oldest first. */
export async function runsOf(get: Get, fqn: string): Promise<Json[]> {
  const page = await get(`/pipelines/${encodeURIComponent(fqn)}/status?startTs=100000000000&endTs=9999999999999`);
  return (page?.data ?? []).toSorted((one: Json, other: Json) => one.timestamp - other.timestamp);
}

/** Every live table, container and pipeline of these services, with the edges into it, by FQN. */
export async function catalogState(get: Get, services: string[]): Promise<Record<string, Json>> {
  const list = async (path: string): Promise<Json[]> => (await get(`${path}&limit=1000`))?.data ?? [];
  const state: Record<string, Json> = {};
  for (const service of services) {
    const found: [string, Json[]][] = [
      ['container', await list(`/containers?service=${service}&fields=dataModel`)],
      ['pipeline', await list(`/pipelines?service=${service}&fields=tasks,tags`)],
    ];
    for (const { fullyQualifiedName } of await list(`/databases?service=${service}`)) {
      const database = encodeURIComponent(fullyQualifiedName);
      found.push(['table', await list(`/tables?database=${database}&fields=columns,tags`)]);
    }
    for (const [type, entities] of found) {
      for (const entity of entities) state[entity.fullyQualifiedName] = await stateOf(get, type, entity);
    }
  }
  return state;
}

async function stateOf(get: Get, type: string, entity: Json): Promise<Json> {
  const fqn = entity.fullyQualifiedName;
  const columns: Json[] = entity.columns ?? entity.dataModel?.columns ?? [];
  const tasks: Json[] = entity.tasks ?? [];
  return {
    type,
    location: entity.locationPath ?? entity.fullPath,
    description: entity.description || undefined,
    tags: (entity.tags ?? []).map(({ tagFQN }: Json) => tagFQN).sort(),
    columns: Object.fromEntries(columns.map(({ name, dataTypeDisplay }) => [name, dataTypeDisplay])),
    tasks: Object.fromEntries(tasks.map(({ name, downstreamTasks = [] }) => [name, downstreamTasks.toSorted()])),
    runs: type === 'pipeline' ? await runsOf(get, fqn) : [],
    edges: await edgesInto(get, type, fqn),
  };
}
