import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished } from 'vitest';
import { fqnOf, type Json } from './catalog.ts';
import { Lake } from './lake.ts';
import type { LakeTable } from './lake-table.ts';
import { uniqueName } from './lakeline.ts';
import { field, type TableShape, tableMetadata, tablePointer } from './nessie-metadata.ts';
import { type Key, NessieStandIn } from './nessie-stand-in.ts';

export const FIELDS = [field(1, 'id', 'long'), field(2, 'name')];

/** How a run names a table on Nessie. */
export const byName = (key: Key) => ({ namespace: 'http://nessie:19120/api/v2', name: key.join('.') });

export const completedRun = (inputs: object[], outputs: object[]) => ({
  eventType: 'COMPLETE',
  eventTime: new Date().toISOString(),
  producer: 'test',
  run: { runId: randomUUID() },
  job: { namespace: 'jobs', name: uniqueName() },
  inputs,
  outputs,
});

/** For all the tests of a file. */
export async function sharedNessieLake(config?: Json): Promise<NessieLake> {
  const lake = await NessieLake.open(config);
  afterAll(() => lake.close());
  return lake;
}

/** For the test that is running. */
export async function ownNessieLake(config?: Json): Promise<NessieLake> {
  const lake = await NessieLake.open(config);
  onTestFinished(() => lake.close());
  return lake;
}

/** A lake with a Nessie stand-in. Its server polls at its start, and then only when a test asks. */
export class NessieLake {
  readonly service = uniqueName('nessie');
  private readonly shapes = new Map<string, TableShape>();

  private constructor(
    readonly base: Lake,
    readonly nessie: NessieStandIn,
  ) {
    base.env.NESSIE_URL = nessie.url;
  }

  static async open(config: Json = {}, nessie?: NessieStandIn): Promise<NessieLake> {
    const lake = new NessieLake(await Lake.open(), nessie ?? (await NessieStandIn.start()));
    lake.configure(config);
    return lake;
  }

  get person() {
    return this.base.catalog.person;
  }

  configure(config: Json): void {
    const own = { nessie: this.service, iceberg: `${this.service}-paths`, pipelines: `${this.service}-jobs` };
    const services = { ...this.base.services, ...own };
    this.base.configure({ ...config, services, nessie: { everySeconds: 3600, ...config.nessie } });
  }

  table(key: Key, database = 'default'): LakeTable {
    return this.base.at('', fqnOf([this.service, database, key.slice(0, -1).join('.') || 'default', ...key.slice(-1)]));
  }

  schema(name: string): Promise<Json> {
    return this.person.get(
      `/databaseSchemas/name/${encodeURIComponent(fqnOf([this.service, 'default', name]))}?include=all`,
    );
  }

  store(location: string, bytes: string | Buffer): void {
    const file = join(this.base.s3.root, location.replace(/^s3a?:\/\//, ''));
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, bytes);
  }

  /** Writes a metadata file, and gives the content that points to it. */
  version(id: string, shape: TableShape): Json {
    const folder = `${this.base.root}/${id}`;
    const file = `${folder}/metadata/${randomUUID()}.metadata.json`;
    this.store(file, tableMetadata(folder, shape));
    this.shapes.set(file, shape);
    return tablePointer(id, file, shape.rows);
  }

  shapeOf(content: Json): TableShape {
    return this.shapes.get(content.metadataLocation) as TableShape;
  }

  create(key: Key, shape: Partial<TableShape> = {}, ref = 'main'): string {
    return this.nessie.commit([{ key, content: this.version(randomUUID(), { fields: FIELDS, ...shape }) }], ref);
  }

  alter(key: Key, change: Partial<TableShape>, ref = 'main', meta?: Json): string {
    const before = this.nessie.content(key, ref);
    const content = this.version(before.id, { ...this.shapeOf(before), ...change });
    return this.nessie.commit([{ key, content }], ref, meta);
  }

  rename(from: Key, to: Key, ref = 'main'): string {
    return this.nessie.commit([{ key: from }, { key: to, content: this.nessie.content(from, ref) }], ref);
  }

  /** In three commits, as SQL has to. */
  swap(one: Key, other: Key, ref = 'main'): string {
    const aside = [...one.slice(0, -1), 'aside'];
    this.rename(one, aside, ref);
    this.rename(other, one, ref);
    return this.rename(aside, other, ref);
  }

  drop(key: Key, ref = 'main'): string {
    return this.nessie.commit([{ key }], ref);
  }

  /** Sends an OpenLineage event, and waits until it is applied. */
  async send(event: unknown): Promise<void> {
    const reply = await this.base.deliver('/api/v1/lineage', event);
    expect(reply.status, reply.text).toBeLessThan(300);
  }

  /** Has the server poll, and gives its answer. */
  async poll(data: Json = {}): Promise<Json> {
    const reply = await (await this.base.server()).post('/functions/nessie', data);
    expect(reply.status, reply.text).toBe(200);
    return reply.json();
  }

  /** A poll in which nothing fails. */
  async sync(data: Json = {}): Promise<Json> {
    const outcome = await this.poll(data);
    expect(outcome.failures).toEqual([]);
    return outcome;
  }

  async close(): Promise<void> {
    await this.base.close();
    await this.nessie.close();
  }
}
