import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished } from 'vitest';
import { entries } from '../../runtime/invocation/backlog-entries.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';
import { openLedger } from '../../shared/ledger/open.ts';
import { fqnOf, type Json, openTestCatalog, type ProxyCall, type TestCatalog } from './catalog.ts';
import { DeltaLog, type Metadata } from './delta-log.ts';
import { LakeTable } from './lake-table.ts';
import {
  type Env,
  eventually,
  lakeline,
  type Reply,
  type Server,
  settingsFor,
  startServer,
  uniqueName,
} from './lakeline.ts';
import { S3StandIn } from './s3-stand-in.ts';
import { tempConfig } from './temp.ts';

/** A lake for all the tests of a file. */
export async function sharedLake(config?: object): Promise<Lake> {
  const lake = await Lake.open(config);
  afterAll(() => lake.close());
  return lake;
}

/** A lake for the test that is running. */
export async function ownLake(config?: object): Promise<Lake> {
  const lake = await Lake.open(config);
  onTestFinished(() => lake.close());
  return lake;
}

/** A bucket, a catalog and Lakeline between them, under names that no other lake uses. */
export class Lake {
  readonly bucket = uniqueName('bucket');
  readonly services = { hive: uniqueName('hive'), delta: uniqueName('delta') };
  readonly env: Env;
  private running?: Promise<Server>;
  private ledger?: Promise<Ledger>;

  private constructor(
    readonly catalog: TestCatalog,
    readonly s3: S3StandIn,
  ) {
    this.env = { ...settingsFor(catalog), ...s3.env };
    mkdirSync(this.folder());
  }

  static async open(config: object = {}): Promise<Lake> {
    const lake = new Lake(await openTestCatalog(), await S3StandIn.start());
    lake.configure(config);
    return lake;
  }

  get root(): string {
    return `s3://${this.bucket}`;
  }

  /** Applies to commands and servers that start later. */
  configure(config: object): void {
    this.env.LAKELINE_CONFIG = tempConfig({ services: this.services, ...config });
  }

  /** Where a key of the bucket is on disk. */
  folder(key = ''): string {
    return join(this.s3.root, this.bucket, key);
  }

  hiveName(database: string, table: string): string {
    return fqnOf([this.services.hive, 'default', database, table]);
  }

  pathName(key: string): string {
    return fqnOf([this.services.delta, 'default', this.bucket, key]);
  }

  /** The place of a table that the convention names. It has no log yet. */
  place(name = uniqueName()): LakeTable {
    return this.at(`sales.db/${name}`, this.hiveName('sales', name));
  }

  at(key: string, fqn = this.pathName(key)): LakeTable {
    return new LakeTable(this, this.folder(key), fqn);
  }

  /** A new table, of which Lakeline has not heard yet. */
  create(metadata?: Partial<Metadata>, table = this.place()): { table: LakeTable; log: DeltaLog } {
    return { table, log: new DeltaLog(table.folder, metadata) };
  }

  /** A new table that is in the catalog. */
  async published(metadata?: Partial<Metadata>, table = this.place()): Promise<{ table: LakeTable; log: DeltaLog }> {
    const created = this.create(metadata, table);
    await table.publish();
    return created;
  }

  /** `lakeline serve`, started on first use. */
  server(): Promise<Server> {
    this.running ??= startServer(this.env);
    return this.running;
  }

  async stopServer(): Promise<void> {
    await (await this.running)?.stop();
    await (await this.ledger)?.close();
    [this.running, this.ledger] = [undefined, undefined];
  }

  /** Posts to the server, and waits until it has applied or parked all that it took. `server.post` waits only for the answer. */
  async deliver(path: string, body: unknown, headers?: Record<string, string>): Promise<Reply> {
    const reply = await (await this.server()).post(path, body, headers);
    await this.untilApplied();
    return reply;
  }

  /**
   * Waits until the backlog is empty, or holds no event that mentions `about`. In direct mode an answer says only that
   * an event is in the backlog, which it leaves once it is applied or parked.
   */
  async untilApplied(about = ''): Promise<void> {
    // Opened once: two openings of an SQLite file in one process would wait for each other.
    this.ledger ??= openLedger(this.env.LAKELINE_LEDGER as string);
    const ledger = await this.ledger;
    await eventually(async () => {
      for await (const entry of ledger.scan(entries)) expect(JSON.stringify(entry)).not.toContain(about);
    });
  }

  run(args: string[], env: Env = {}) {
    return lakeline(args, { ...this.env, ...env });
  }

  /** The report of a `lakeline sync` that succeeds. */
  async sync(root = this.root, ...flags: string[]): Promise<Json> {
    const result = await this.run(['sync', root, '--json', ...flags]);
    expect(result.code, result.stderr).toBe(0);
    return result.json();
  }

  /** The problems that a running server lists about something. */
  async problemsAbout(text: string): Promise<Json[]> {
    const problems: Json[] = (await (await this.server()).get('/problems')).json();
    return problems.filter(({ message }) => message.includes(text));
  }

  async writesDuring(task: () => Promise<unknown>): Promise<ProxyCall[]> {
    this.catalog.proxy.clear();
    await task();
    return this.catalog.proxy.writes();
  }

  /** Waits for the catalog's search index, which lags. */
  async untilSearchable(fqn: string): Promise<void> {
    const query = `index=table_search_index&fieldName=fullyQualifiedName&fieldValue=${encodeURIComponent(fqn.toLowerCase())}`;
    await eventually(async () => {
      expect((await this.catalog.person.get(`/search/fieldQuery?${query}`)).hits.hits).not.toEqual([]);
    });
  }

  async close(): Promise<void> {
    await this.stopServer();
    await Promise.all([this.catalog.close(), this.s3.close()]);
  }
}
