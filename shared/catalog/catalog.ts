import type { Operation } from 'fast-json-patch';
import { uniqueBy } from '../util/collections.ts';
import { type Api, answered, ignoring, url } from './api.ts';
import type { Edge, EdgeDetails, EdgeEnd, Entity, EntityName, EntityType, Reference } from './entities.ts';
import { failureIn, type RunnerReply } from './runner-reply.ts';
import type { Call } from './transport.ts';

const COLLECTIONS = {
  table: 'tables',
  container: 'containers',
  topic: 'topics',
  pipeline: 'pipelines',
  dashboard: 'dashboards',
  mlmodel: 'mlmodels',
  apiEndpoint: 'apiEndpoints',
  database: 'databases',
  databaseSchema: 'databaseSchemas',
  databaseService: 'services/databaseServices',
  storageService: 'services/storageServices',
  pipelineService: 'services/pipelineServices',
  classification: 'classifications',
  tag: 'tags',
  glossary: 'glossaries',
  glossaryTerm: 'glossaryTerms',
  domain: 'domains',
  dataProduct: 'dataProducts',
  user: 'users',
  team: 'teams',
  testDefinition: 'dataQuality/testDefinitions',
  testCase: 'dataQuality/testCases',
  dataContract: 'dataContracts',
} as const;

export type Kind = keyof typeof COLLECTIONS;

export function isKind(name: unknown): name is Kind {
  return typeof name === 'string' && Object.hasOwn(COLLECTIONS, name);
}

const SEARCH_INDEXES = {
  table: 'table_search_index',
  container: 'container_search_index',
  topic: 'topic_search_index',
  databaseSchema: 'database_schema_search_index',
} as const;

export type Searchable = keyof typeof SEARCH_INDEXES;

const MOST_NAMES = 2000;

/** Column tags read as empty unless both `columns` and `tags` are asked for. */
export const FIELDS: Record<EntityType, string> = {
  table: 'columns,tags,owners,domains,dataProducts,tableConstraints,schemaDefinition',
  container: 'dataModel,tags,owners,domains,dataProducts',
  topic: 'tags,owners,domains,dataProducts',
  pipeline: 'tasks,tags,owners,domains,dataProducts',
  databaseSchema: 'tags,owners,domains,dataProducts',
  dashboard: 'tags,owners,domains,dataProducts',
  mlmodel: 'tags,owners,domains,dataProducts',
  apiEndpoint: 'tags,owners,domains,dataProducts',
};

export function isEntityType(name: string): name is EntityType {
  return Object.hasOwn(FIELDS, name);
}

/** An entity with every field that we may write. A server replica that lacks a custom property hides `extension`. */
export type Observed = Entity & { extensionHidden?: true };

export const RESTART_REPLICAS = 'Restart the replicas of the catalog: only one of them knows a newly defined property';

interface Page {
  data: Entity[];
  paging?: { after?: string };
}

interface Graph {
  entity: Reference;
  nodes?: Reference[];
  upstreamEdges?: GraphEdge[];
  downstreamEdges?: GraphEdge[];
}

interface GraphEdge {
  fromEntity: string;
  toEntity: string;
  lineageDetails?: EdgeDetails;
}

/** What functions and the resolver may do with the catalog. */
export type CatalogReader = Pick<Catalog, 'named' | 'search' | 'get' | 'edgesOf'>;

/** A client for OpenMetadata's routes. The engine decides what to send. */
export class Catalog {
  constructor(protected readonly api: Api) {}

  /** The same catalog, with `prepare` awaited before each write. */
  writingAfter(prepare: () => Promise<void>): Catalog {
    return new Catalog(this.api.writingAfter(prepare));
  }

  get<Result>(path: string): Promise<Result | undefined> {
    return this.api.get<Result>(path);
  }

  /** Soft-deleted entities are found too. */
  named<Extra = unknown>(kind: Kind, fqn: string, fields?: string): Promise<(Entity & Extra) | undefined> {
    return this.api.get(`/${COLLECTIONS[kind]}${url`/name/${fqn}?include=all`}${fields ? `&fields=${fields}` : ''}`);
  }

  /** Soft-deleted entities are found too. */
  withId<Extra = unknown>(kind: Kind, id: string, fields?: string): Promise<(Entity & Extra) | undefined> {
    return this.api.get(`/${COLLECTIONS[kind]}${url`/${id}?include=all`}${fields ? `&fields=${fields}` : ''}`);
  }

  async version(): Promise<string> {
    return (await this.api.send<{ version: string }>({ method: 'GET', path: '/system/version' })).version;
  }

  /** An entity is absent only if it is 404 when asked for without `extension`. */
  async read({ type, fqn }: EntityName, likelyAbsent = false): Promise<Observed | undefined> {
    const plain = (): Promise<Entity | undefined> => this.named(type, fqn, FIELDS[type]);
    if (likelyAbsent && !(await plain())) return undefined;
    const whole = await this.named(type, fqn, `${FIELDS[type]},extension`).catch(ignoring(400));
    if (whole) return whole;
    const partial = await plain();
    return partial && { ...partial, extensionHidden: true };
  }

  /** The first page of names of a kind that has few entities, such as tags. */
  async namesOf(kind: Kind): Promise<string[]> {
    const page = await this.api.get<Page>(`/${COLLECTIONS[kind]}?limit=${MOST_NAMES}`);
    return (page?.data ?? []).map((entity) => entity.fullyQualifiedName);
  }

  /** Includes soft-deleted tables. */
  async *tablesIn(schema: string): AsyncGenerator<Entity> {
    for (let cursor: string | undefined = ''; cursor !== undefined; ) {
      const page: Page | undefined = await this.api.get(
        url`/tables?databaseSchema=${schema}&include=all&limit=200` + cursor,
      );
      yield* page?.data ?? [];
      cursor = page?.paging?.after ? url`&after=${page.paging.after}` : undefined;
    }
  }

  /** At most ten live hits, from an index that lags: confirm them. `*` and `?` are wildcards. */
  async search(kind: Searchable, field: string, pattern: string): Promise<Entity[]> {
    const reply = await this.api.get<{ hits?: { hits?: { _source: Entity }[] } }>(
      url`/search/fieldQuery?index=${SEARCH_INDEXES[kind]}&fieldName=${field}&fieldValue=${pattern}`,
    );
    return (reply?.hits?.hits ?? []).map((hit) => hit._source).filter((entity) => !entity.deleted);
  }

  /** POST, since a PUT would replace an entity that appeared meanwhile. */
  create(kind: Kind, _fqn: string, body: object): Promise<Entity> {
    return this.api.send({ method: 'POST', path: `/${COLLECTIONS[kind]}`, body });
  }

  /** `If-Match` stops the server from merging consecutive patches, but it then stores only the common fields. */
  patch(type: EntityType, observed: Entity, operations: Operation[], commonFieldsOnly: boolean): Promise<Entity> {
    return this.api.send({
      method: 'PATCH',
      path: `/${COLLECTIONS[type]}/${observed.id}?changeSource=Ingested`,
      body: operations,
      headers: {
        'content-type': 'application/json-patch+json',
        ...(commonFieldsOnly && { 'if-match': `W/"${observed.version.toFixed(1)}"` }),
      },
    });
  }

  /** Recursive, since a table's test suite counts as a child. */
  async softDelete(type: Kind, observed: Pick<Entity, 'id'>): Promise<void> {
    await this.write({
      method: 'DELETE',
      path: `/${COLLECTIONS[type]}/${observed.id}?hardDelete=false&recursive=true`,
    });
  }

  async restore(type: Kind, observed: Entity): Promise<void> {
    await this.write({ method: 'PUT', path: `/${COLLECTIONS[type]}/restore`, body: { id: observed.id } });
  }

  /** The edges that touch a live entity; undefined if it is not live. */
  async edgesOf(end: EdgeEnd, direction: 'in' | 'both'): Promise<Edge[] | undefined> {
    const depth = direction === 'both' ? 1 : 0;
    const graph = await this.api.get<Graph>(
      url`/lineage/${end.type}/${end.id}?upstreamDepth=1&downstreamDepth=${depth}`,
    );
    if (!graph) return undefined;
    const ends = new Map<string, EdgeEnd>([[end.id, end]]);
    for (const { id, type, fullyQualifiedName = id, deleted } of graph.nodes ?? []) {
      ends.set(id, { id, type, fqn: fullyQualifiedName, ...(deleted && { deleted }) });
    }
    const edges = [...(graph.upstreamEdges ?? []), ...(graph.downstreamEdges ?? [])].flatMap((edge) => {
      const [from, to] = [ends.get(edge.fromEntity), ends.get(edge.toEntity)];
      const details = edge.lineageDetails ?? {};
      // A pipeline's graph also lists the edges that merely name it.
      return from && to && details.pipeline?.id !== end.id ? [{ from, to, details }] : [];
    });
    return uniqueBy(edges, (edge) => `${edge.from.id} ${edge.to.id}`);
  }

  async createEdge({ from, to, details }: Edge): Promise<void> {
    const [fromEntity, toEntity] = [from, to].map(({ id, type }) => ({ id, type }));
    await this.write({
      method: 'PUT',
      path: '/lineage',
      body: { edge: { fromEntity, toEntity, lineageDetails: details } },
    });
  }

  /** A PATCH, which keeps the edge's author and fails if somebody wrote since we read it. */
  async updateEdge(observed: Edge, details: EdgeDetails): Promise<void> {
    const operations = (['source', 'columnsLineage', 'sqlQuery', 'pipeline', 'description'] as const).flatMap(
      (field): Operation[] => {
        if (details[field] === observed.details[field]) return [];
        const path = `/${field}`;
        return [details[field] === undefined ? { op: 'remove', path } : { op: 'add', path, value: details[field] }];
      },
    );
    const { updatedAt } = observed.details;
    const body = [...(updatedAt ? [{ op: 'test', path: '/updatedAt', value: updatedAt }] : []), ...operations];
    const headers = { 'content-type': 'application/json-patch+json' };
    try {
      await this.write({ method: 'PATCH', path: edgePath(observed), body, headers });
    } catch (error) {
      // An edge that names a deleted pipeline cannot be patched, so it is put again without the pipeline.
      const { pipeline, ...rest } = details;
      if (!answered(error, 404) || pipeline?.type !== 'pipeline') throw error;
      if (await this.api.get(url`/pipelines/${pipeline.id}`)) throw error;
      await this.createEdge({ ...observed, details: rest });
    }
  }

  async deleteEdge(edge: Pick<Edge, 'from' | 'to'>): Promise<void> {
    await this.write({ method: 'DELETE', path: edgePath(edge) }).catch(ignoring(404));
  }

  /** Hands an ingestion pipeline to the runner. Returns why that failed, if it did. */
  async deploy(id: string): Promise<string | undefined> {
    const path = url`/services/ingestionPipelines/deploy/${id}`;
    return failureIn(await this.api.send<RunnerReply | undefined>({ method: 'POST', path }));
  }

  /** Sends a write and discards the reply. */
  async write(call: Call): Promise<void> {
    await this.api.send(call);
  }
}

function edgePath({ from, to }: Pick<Edge, 'from' | 'to'>): string {
  return url`/lineage/${from.type}/${from.id}/${to.type}/${to.id}`;
}

/** Search has no escape, so a wildcard in a name matches any one character. Filter the hits. */
export function literalPattern(text: string): string {
  return text.replace(/[*\\]/g, '?');
}
