import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { CHECKOUT } from '../../support/build.ts';
import { fqnOf, type Json } from '../../support/catalog.ts';
import type { Lake } from '../../support/lake.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { commitNotification } from '../../support/minio-notification.ts';
import { artifactsOf, type Run, writeFiles } from './artifacts.ts';

export const fixture = (path: string): string => join(CHECKOUT, 'test/fixtures/dbt', path);
export const fixtureJson = (path: string): Json => JSON.parse(readFileSync(fixture(path), 'utf8'));

/** One dbt project in a lake, with a service and a prefix that no other test uses. */
export class Project {
  readonly name = uniqueName('project');

  constructor(
    readonly lake: Lake,
    readonly service = uniqueName('warehouse'),
  ) {}

  get person() {
    return this.lake.catalog.person;
  }

  /** For `name`, `schema.name` or `database.schema.name`. */
  fqn(name: string): string {
    const parts = name.split('.');
    return fqnOf([this.service, ...['db', 's'].slice(0, 3 - parts.length), ...parts]);
  }

  table(name: string): Promise<Json> {
    return this.person.table(this.fqn(name));
  }

  folder(key: string): string {
    return this.lake.folder(`dbt/${this.name}/${key}`);
  }

  location(key: string): string {
    return this.lake.s3.locationOf(this.folder(key));
  }

  /** Writes a run to a folder of its own, and applies it. */
  apply(run: Run, without: string[] = []): Promise<Json> {
    const key = uniqueName('run');
    const files = Object.entries(artifactsOf(this.name, run)).filter(([name]) => !without.includes(name));
    writeFiles(this.folder(key), Object.fromEntries(files));
    return this.call(key);
  }

  applyFixture(path: string): Promise<Json> {
    cpSync(fixture(path), this.folder(path), { recursive: true });
    return this.call(path);
  }

  /** A manual call that succeeds. */
  async call(key: string): Promise<Json> {
    const reply = await (await this.lake.server()).post('/functions/dbt', {
      location: this.location(key),
      service: this.service,
    });
    expect(reply.status, reply.text).toBe(200);
    expect(reply.json().failures).toEqual([]);
    return reply.json();
  }

  /** Writes one file, and tells the server as MinIO would. */
  async upload(key: string, name: string, content: unknown, status = 202): Promise<void> {
    writeFiles(this.folder(key), { [name]: content });
    const notification = commitNotification(this.location(key));
    notification.Records[0].s3.object.key = encodeURIComponent(`dbt/${this.name}/${key}/${name}`);
    const reply = await (await this.lake.server()).post('/s3', notification);
    expect(reply.status, reply.text).toBe(status);
  }

  /** A table that a connector made. */
  crawled(name: string, columns: string[], extra?: object): Promise<Json> {
    const parts = name.split('.');
    const fields = columns.map((column) => ({ name: column, dataType: 'INT' }));
    return this.person.createTable([this.service, ...['db', 's'].slice(0, 3 - parts.length), ...parts], fields, extra);
  }

  /** An edge's mappings as sorted `from>to`; undefined if there is no edge. */
  async mappings(from: string, to: string): Promise<string[] | undefined> {
    const edge = await this.person.edge(this.fqn(from), this.fqn(to));
    const short = (column: string, table: string) => column.slice(this.fqn(table).length + 1);
    const pairs = (edge?.columnsLineage ?? []).flatMap(({ fromColumns, toColumn }: Json) =>
      fromColumns.map((column: string) => `${short(column, from)}>${short(toColumn, to)}`),
    );
    return edge && pairs.sort();
  }

  /** Checks that these are all the edges into their tables, with these mappings and no others. */
  async expectEdges(edges: Json[], database?: string): Promise<void> {
    const named = (name: string) => (database ? `${database}.${name}` : name);
    for (const { from, to, columns } of edges) {
      const pairs = columns.map((pair: Json) => `${pair.from}>${pair.to}`).sort();
      expect(await this.mappings(named(from), named(to)), `${from} -> ${to}`).toEqual(pairs);
      const parents = edges.filter((edge) => edge.to === to).map((edge) => this.fqn(named(edge.from)));
      expect(await this.person.upstream(this.fqn(named(to)))).toEqual(parents.sort());
    }
  }

  /** `path` is the case's name, after its column's if it has one. */
  testCase(table: string, path: string): Promise<Json> {
    const fqn = encodeURIComponent(`${this.fqn(table)}.${path}`);
    return this.person.get(`/dataQuality/testCases/name/${fqn}?fields=testDefinition`);
  }

  /** Oldest first. */
  async results(table: string, path: string): Promise<Json[]> {
    const fqn = encodeURIComponent(`${this.fqn(table)}.${path}`);
    const page = await this.person.get(`/dataQuality/testCases/testCaseResults/${fqn}?startTs=1&endTs=9999999999999`);
    return (page?.data ?? []).toSorted((one: Json, other: Json) => one.timestamp - other.timestamp);
  }

  /** The messages of the problems that name the project or its service. */
  async problems(): Promise<string[]> {
    const all: Json[] = (await (await this.lake.server()).get('/problems')).json();
    const own = all.filter((problem) =>
      [this.name, this.service].some((name) => JSON.stringify(problem).includes(name)),
    );
    return own.map(({ message }) => message);
  }
}
