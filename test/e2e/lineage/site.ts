import { afterAll, expect, onTestFinished } from 'vitest';
import { type CatalogClient, fqnOf, type Json } from '../../support/catalog.ts';
import { Lake } from '../../support/lake.ts';
import { type Env, eventually, lakeline, uniqueName } from '../../support/lakeline.ts';
import {
  catalogState,
  type Dataset,
  type Edge,
  edgesInto,
  hiveTable,
  ndjson,
  runsOf,
  schema,
  symlink,
  withFacets,
} from '../../support/openlineage.ts';

type Configure = (site: Site) => object;

/** A site for all the tests of a file. */
export async function sharedSite(configure?: Configure): Promise<Site> {
  const site = new Site(await Lake.open(), configure);
  afterAll(() => site.lake.close());
  return site;
}

/** A site for the test that is running. */
export async function ownSite(configure?: Configure): Promise<Site> {
  const site = new Site(await Lake.open(), configure);
  onTestFinished(() => site.lake.close());
  return site;
}

export type Table = Dataset & { fqn: string };

/** A lake whose jobs send OpenLineage events. No other site uses its services' names. */
export class Site {
  readonly services;
  readonly person: CatalogClient;
  private readonly get = (path: string) => this.person.get(path);

  constructor(
    readonly lake: Lake,
    configure?: Configure,
  ) {
    this.person = lake.catalog.person;
    this.services = {
      ...lake.services,
      nessie: uniqueName('nessie'),
      iceberg: uniqueName('iceberg'),
      storage: uniqueName('s3'),
      pipelines: uniqueName('jobs'),
    };
    lake.configure({ services: this.services, ...configure?.(this) });
  }

  /** A new metastore table, as events name it. */
  table(columns = ['id'], name = uniqueName(), database = 'db'): Table {
    return { ...hiveTable(`${database}.${name}`, columns), fqn: this.lake.hiveName(database, name) };
  }

  /** A folder of the bucket, which is a container unless something names it. */
  path(key = `files/${uniqueName()}`, columns = ['id']): Table {
    const fqn = fqnOf([this.services.storage, this.lake.bucket, key]);
    return { namespace: this.lake.root, name: key, facets: schema(...columns), fqn };
  }

  /** A new metastore table as Spark names it: by its path, with a symlink. */
  sparkTable(name = uniqueName(), key = `db.db/${name}`, columns = ['id']): Table {
    const linked = withFacets(this.path(key, columns), symlink('hive://metastore:9083', `db.${name}`));
    return { ...linked, fqn: this.lake.hiveName('db', name) };
  }

  /** A table that somebody else has put in the catalog. */
  async catalogued(columns = ['id'], name = uniqueName(), database = 'db', extra?: object): Promise<Table> {
    const typed = columns.map((column) => ({ name: column, dataType: 'STRING' }));
    await this.person.createTable([this.services.hive, 'default', database, name], typed, extra);
    return this.table(columns, name, database);
  }

  /** A topic in a new service, once search finds it. */
  async topic(name = uniqueName()): Promise<Table> {
    const service = uniqueName('kafka');
    await this.person.post('/services/messagingServices', { name: service, serviceType: 'Kafka' });
    const { fullyQualifiedName: fqn } = await this.person.post('/topics', { name, service, partitions: 1 });
    const query = `index=topic_search_index&fieldName=fullyQualifiedName&fieldValue=${fqn}`;
    await eventually(async () => expect((await this.get(`/search/fieldQuery?${query}`)).hits.hits).not.toEqual([]));
    return { namespace: 'kafka://broker:9092', name, fqn };
  }

  /** Posts events one by one, as a producer does, and checks that each was applied and none parked. */
  async post(...events: (Json | Json[])[]): Promise<void> {
    const server = await this.lake.server();
    const letters = async () => (await server.get('/dead-letters')).json();
    const before = await letters();
    for (const event of events.flat()) {
      const reply = await this.lake.deliver('/api/v1/lineage', event);
      expect(reply.status, reply.text).toBe(200);
    }
    expect(await letters()).toEqual(before);
  }

  /** The report of a `lakeline send` that succeeds. */
  async send(events: Json[], flags: string[] = [], env: Env = {}): Promise<Json> {
    const result = await lakeline(
      ['send', '-', '--json', ...flags],
      { ...this.lake.env, ...env },
      { stdin: ndjson(events) },
    );
    expect(result.code, result.stderr).toBe(0);
    return result.json();
  }

  async call(name: string, data: object = {}): Promise<Json> {
    const reply = await (await this.lake.server()).post(`/functions/${name}`, data);
    expect(reply.status, reply.text).toBe(200);
    return reply.json();
  }

  async isLive({ fqn }: { fqn: string }): Promise<boolean> {
    return (await this.person.table(fqn))?.deleted === false;
  }

  edgesInto({ fqn }: { fqn: string }, type = 'table'): Promise<Record<string, Edge>> {
    return edgesInto(this.get, type, fqn);
  }

  /** Checks which entities have an edge into this one. */
  async expectSources(target: { fqn: string }, sources: { fqn: string }[]): Promise<void> {
    expect(await this.person.upstream(target.fqn)).toEqual(sources.map(({ fqn }) => fqn).sort());
  }

  pipelineName(job: string, namespace = 'jobs'): string {
    return fqnOf([this.services.pipelines, `${namespace}-${job}`]);
  }

  pipeline(job: string, namespace?: string): Promise<Json> {
    return this.get(
      `/pipelines/name/${encodeURIComponent(this.pipelineName(job, namespace))}?fields=tasks,tags,owners`,
    );
  }

  runs(job: string, namespace?: string): Promise<Json[]> {
    return runsOf(this.get, this.pipelineName(job, namespace));
  }

  state(further: string[] = []): Promise<Record<string, Json>> {
    return catalogState(this.get, [...Object.values(this.services), ...further]);
  }
}
