import { expect } from 'vitest';
import type { Json } from './catalog.ts';
import type { Lake } from './lake.ts';
import { uniqueName } from './lakeline.ts';
import { commitNotification } from './minio-notification.ts';

const ALL_TIME = 'startTs=100000000000&endTs=9999999999999';

export const tagsOf = (target: Json): string[] => (target.tags ?? []).map(({ tagFQN }: Json) => tagFQN).sort();
export const namesOf = (columns: Json[] = []): string[] => columns.map(({ name }) => name);

/** A folder in a lake, and the entity that it should be. A column is given by its dotted path; '' is the table. */
export class LakeTable {
  constructor(
    private readonly lake: Lake,
    readonly folder: string,
    readonly fqn: string,
  ) {}

  get location(): string {
    return this.lake.s3.locationOf(this.folder);
  }

  /** Tells the server of a change to the log, as MinIO would. */
  async notify(event?: string) {
    return (await this.lake.server()).post('/s3', commitNotification(this.location, 0, event));
  }

  /** Notifies, checks that the event was applied and not parked, and gives the entity. */
  async publish(event?: string): Promise<Json> {
    const reply = await this.notify(event);
    expect(reply.status, reply.text).toBe(202);
    await this.lake.untilApplied(JSON.stringify(this.location));
    expect(await this.deadLetters()).toEqual([]);
    return this.entity();
  }

  async deadLetters(): Promise<Json[]> {
    const letters: Json[] = (await (await this.lake.server()).get('/dead-letters')).json();
    return letters.filter(({ about }) => about === this.location);
  }

  /** Asks for the table to be compared with the catalog, and gives the answer. */
  async call(query = ''): Promise<Json> {
    const reply = await (await this.lake.server()).post(`/functions/delta${query}`, { location: this.location });
    expect(reply.status, reply.text).toBe(200);
    return reply.json();
  }

  entity(): Promise<Json> {
    return this.person.table(this.fqn);
  }

  async column(path: string): Promise<Json> {
    return locate(await this.entity(), path).target;
  }

  /** The description and tags of the table or a column. */
  async curation(path = ''): Promise<{ description?: string; tags: string[] }> {
    const target = await this.column(path);
    return { description: target.description || undefined, tags: tagsOf(target) };
  }

  /** A person describes and tags the table or a column. A null description removes it. */
  async curate(path: string, { description, tags = [] }: { description?: string | null; tags?: string[] }) {
    const entity = await this.entity();
    const { pointer } = locate(entity, path);
    const label = { source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
    const text = description === null ? { op: 'remove' } : { op: 'add', value: description };
    await this.person.patch(`/tables/${entity.id}`, [
      ...(description === undefined ? [] : [{ ...text, path: `${pointer}/description` }]),
      ...tags.map((tagFQN) => ({ op: 'add', path: `${pointer}/tags/-`, value: { tagFQN, ...label } })),
    ]);
  }

  /** A person draws an edge into this table and one out of it, each with SQL and a mapping for each column. */
  async drawEdges(paths: string[]): Promise<Edges> {
    const columns = paths.map((_, index) => ({ name: `c${index}`, dataType: 'STRING' }));
    const neighbour = async (): Promise<string> => {
      const parts = [`${this.lake.bucket}_peers`, 'default', 'peers', uniqueName()];
      return (await this.person.createTable(parts, columns)).fullyQualifiedName;
    };
    const edges = new Edges(this.lake, await neighbour(), await neighbour());
    const { into, outOf } = edges.expected(this, paths);
    await this.person.putEdge(edges.source, this.fqn, into);
    await this.person.putEdge(this.fqn, edges.target, outOf);
    expect(await edges.found(this)).toEqual({ into, outOf });
    return edges;
  }

  /** Every stored table profile, or with `systemProfile` every count of changed rows; oldest first. */
  async history(kind = 'tableProfile'): Promise<Json[]> {
    const { data } = await this.person.get(`/tables/${encodeURIComponent(this.fqn)}/${kind}?${ALL_TIME}`);
    return data.toSorted((one: Json, other: Json) => one.timestamp - other.timestamp);
  }

  private get person() {
    return this.lake.catalog.person;
  }
}

/** The edges source -> table -> target. The nth column of each neighbour is mapped to the nth path. */
export class Edges {
  constructor(
    private readonly lake: Lake,
    readonly source: string,
    readonly target: string,
  ) {}

  /** A null path is a mapping that should be gone. */
  expected({ fqn }: LakeTable, paths: (string | null)[]) {
    const mappings = (pair: (peer: string, own: string) => string[]) =>
      paths.flatMap((path, index) => {
        const [from, toColumn] = pair(`c${index}`, `${fqn}.${path}`);
        return path === null ? [] : [{ fromColumns: [from], toColumn }];
      });
    const into = mappings((peer, own) => [`${this.source}.${peer}`, own]);
    const outOf = mappings((peer, own) => [own, `${this.target}.${peer}`]);
    return {
      into: { sqlQuery: 'insert into t select * from source', columnsLineage: sorted(into) },
      outOf: { sqlQuery: 'insert into target select * from t', columnsLineage: sorted(outOf) },
    };
  }

  async found({ fqn }: LakeTable) {
    const read = async (from: string, to: string) => {
      const edge = await this.lake.catalog.person.edge(from, to);
      return edge && { sqlQuery: edge.sqlQuery, columnsLineage: sorted(edge.columnsLineage ?? []) };
    };
    return { into: await read(this.source, fqn), outOf: await read(fqn, this.target) };
  }
}

function sorted(mappings: Json[]): Json[] {
  return mappings.toSorted((one, other) => one.toColumn.localeCompare(other.toColumn));
}

function locate(entity: Json, path: string): { target: Json; pointer: string } {
  let [target, pointer] = [entity, ''];
  for (const name of path === '' ? [] : path.split('.')) {
    const member = target === entity ? 'columns' : 'children';
    const index = namesOf(target[member]).indexOf(name);
    if (index < 0) throw new Error(`${entity.fullyQualifiedName} has no column ${path}`);
    [target, pointer] = [target[member][index], `${pointer}/${member}/${index}`];
  }
  return { target, pointer };
}
