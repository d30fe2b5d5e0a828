import { commitName, field, struct } from '../support/delta-log.ts';
import { commitNotification } from '../support/minio-notification.ts';
import { lifecycle, Run, schema, symlink, withFacets } from '../support/openlineage.ts';
import type { Dice } from '../unit/lineage/histories.ts';
import {
  allBack,
  type Column,
  changeColumns,
  columnEdit,
  firstColumns,
  foreseeCurated,
  present,
} from './curated-columns.ts';
import type { Facts } from './facts.ts';
import { type ColumnEdit, inMetastore, type Moment, type Step } from './steps.ts';

const TRIAL = 'pipelines.developers-trial';
const REMOVED = 's3:ObjectRemoved:Delete';

/** A Delta table whose folder moves, goes and returns, and is copied for a developer. */
export class MovingTable {
  private readonly description: string;
  private readonly names: string[];
  private name: string;
  private columns = firstColumns();
  private readonly commits: string[] = [];
  private isThere = false;
  private readonly copies = new Set<string>();
  private readonly trials: string[] = [];

  constructor(
    private readonly site: string,
    index: number,
  ) {
    this.description = `Moving table ${index}`;
    this.names = ['a', 'b', 'c'].map((suffix) => `m${index}${suffix}`);
    this.name = this.names[0] as string;
  }

  create(at: number): Step[] {
    const protocol = { minReaderVersion: 2, minWriterVersion: 5 };
    this.commits.push(this.commitOf(at, this.columns, { protocol }));
    return [this.arrive()];
  }

  next(dice: Dice, moment: Moment): Step[] {
    if (!this.isThere) return [{ ...this.arrive(), change: 'table returned' }];
    const throwOf10 = dice.below(10);
    if (throwOf10 < 2) return this.move(dice);
    if (throwOf10 < 3 && moment.mayDrop) return [{ ...this.leave(), change: 'table dropped' }];
    if (throwOf10 < 5 && moment.isUnderWay) return [this.developersRun(dice, moment.at)];
    const { columns, change } = changeColumns(this.columns, dice, { ...moment, at: this.commits.length });
    return [{ ...this.alter(columns, moment.at), change }];
  }

  /** Called once the workers are idle. A copy that Lakeline hears of before its original would rightly get the name. */
  copyForDeveloper(at: number): Step[] {
    if (!this.isThere || this.copies.has(this.name)) return [];
    this.copies.add(this.name);
    const key = `dev/moving.db/${this.name}`;
    const commits = [...this.commits, this.commitOf(at, this.columns.slice(0, 1))];
    return [{ ...this.notification(key), put: this.filesAt(key, commits), change: 'dev copy' }];
  }

  /** Brings back whatever is dropped, so that every edit can be counted. */
  end(at: number): Step[] {
    return [...(this.isThere ? [] : [this.arrive()]), this.alter(allBack(this.columns), at)];
  }

  edit(dice: Dice, text: string): ColumnEdit {
    return columnEdit(dice, inMetastore('moving'), this.description, text);
  }

  foresee(truth: Facts, edits: ColumnEdit[]): void {
    const entity = inMetastore(`moving.${this.name}`);
    foreseeCurated(truth, entity, this.description, this.columns, edits);
    truth.state(entity, 'version', '', this.commits.length - 1);
    truth.state(entity, 'rows', '', 0);
    // A developer's own job has a pipeline, and nothing else.
    if (this.trials.length > 0) truth.state(TRIAL, 'exists', '', 'pipeline');
    for (const id of this.trials) truth.state(TRIAL, 'run', id, 'Successful');
  }

  private get key(): string {
    return `moving.db/${this.name}`;
  }

  private arrive(): Step {
    this.isThere = true;
    return { ...this.notification(this.key), put: this.filesAt(this.key, this.commits) };
  }

  private leave(): Step {
    this.isThere = false;
    return { ...this.notification(this.key, REMOVED), remove: Object.keys(this.filesAt(this.key, this.commits)) };
  }

  /** As on S3: the files are copied, and then the old ones are deleted. */
  private move(dice: Dice): Step[] {
    const { remove, ...left } = this.leave();
    this.name = dice.pick(this.names.filter((name) => name !== this.name));
    return [{ ...this.arrive(), remove, change: 'table moved' }, left];
  }

  private alter(columns: Column[], at: number): Step {
    this.columns = columns;
    const commit = this.commitOf(at, columns);
    return { ...this.notification(this.key), put: { [logKey(this.key, this.commits.push(commit) - 1)]: commit } };
  }

  private developersRun(dice: Dice, at: number): Step {
    const output = withFacets(
      { namespace: `s3://${this.site}-dev`, name: this.key, facets: schema('scratch') },
      symlink('hive://metastore-dev:9083', `moving.${this.name}`),
      lifecycle(dice.pick(['DROP', 'OVERWRITE'])),
    );
    const id = `00000009-0000-4000-8000-${at.toString(16).padStart(12, '0')}`;
    this.trials.push(id);
    const event = new Run('trial', { id, namespace: 'developers' }).event('COMPLETE', 0, { outputs: [output] });
    const body = { ...event, eventTime: new Date(at).toISOString() };
    return { kind: 'lineage', path: '/api/v1/lineage', body, change: 'dev run' };
  }

  private notification(key: string, event?: string): Step {
    const body = commitNotification(`s3://${this.site}/${key}`, this.commits.length - 1, event);
    return { kind: 'delta', path: '/s3', body };
  }

  private filesAt(key: string, commits: string[]): Record<string, string> {
    return Object.fromEntries(commits.map((commit, version) => [logKey(key, version), commit]));
  }

  private commitOf(timestamp: number, columns: Column[], ...actions: object[]): string {
    const metaData = {
      id: this.description,
      description: this.description,
      format: { provider: 'parquet', options: {} },
      schemaString: JSON.stringify(struct(...present(columns).map(({ name, type, id }) => field(name, type, { id })))),
      partitionColumns: [],
      configuration: { 'delta.columnMapping.mode': 'name' },
    };
    const lines = [{ commitInfo: { timestamp, operation: 'ALTER TABLE' } }, ...actions, { metaData }];
    return lines.map((line) => `${JSON.stringify(line)}\n`).join('');
  }
}

const logKey = (key: string, version: number) => `${key}/_delta_log/${commitName(version)}`;
