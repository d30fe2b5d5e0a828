import { columnLineage, type Dataset, hiveTable, lifecycle, Run, withFacets } from '../support/openlineage.ts';
import type { Dice } from '../unit/lineage/histories.ts';
import type { DeltaTable } from './delta-tables.ts';
import type { Facts } from './facts.ts';
import { inMetastore, type Step } from './steps.ts';

const COLUMNS = ['id', 'qty'];

/** A job that rewrites one table from Delta tables that change from run to run. Two in three do so in a task. */
export class Job {
  readonly output: string;
  /** The inputs of the last success, and of the failures since. */
  private inputs = new Set<DeltaTable>();
  private readonly outcomes = new Map<string, string>();

  constructor(
    private readonly site: string,
    private readonly index: number,
  ) {
    this.output = `mart.m${index}`;
  }

  get hasRun(): boolean {
    return this.outcomes.size > 0;
  }

  next(dice: Dice, at: number, live: DeltaTable[]): Step[] {
    const sources = [...new Set([dice.pick(live), dice.pick(live)])];
    const fails = this.hasRun && dice.oneIn(8);
    this.inputs = new Set([...(fails ? this.inputs : []), ...sources]);

    const inputs = sources.map(({ key }): Dataset => {
      return { namespace: `s3://${this.site}`, name: key, facets: { storage: { storageLayer: 'delta' } } };
    });
    const mappings = inputs.flatMap((input) => COLUMNS.map((name): [Dataset, string, string] => [input, name, name]));
    const output = withFacets(hiveTable(this.output, COLUMNS), lifecycle('OVERWRITE'), columnLineage(...mappings));
    const told = { inputs, outputs: [output], sql: `insert overwrite ${this.output} -- ${this.outcomes.size}` };

    const idOf = (level: number) => `0000000${level}-0000-4000-8000-${at.toString(16).padStart(12, '0')}`;
    const root = new Run(`job${this.index}`, { id: idOf(0) });
    const task = new Run(`job${this.index}.write`, { id: idOf(1), parent: root, namesRoot: this.index % 3 === 1 });
    const end = fails ? 'FAIL' : 'COMPLETE';
    this.outcomes.set(root.id, fails ? 'Failed' : 'Successful');
    const events =
      this.index % 3 === 0
        ? [root.event('START', 0, told), root.event(end, 0, told)]
        : [root.event('START', 0), task.event('START', 0, told), task.event(end, 0, told), root.event(end, 0)];
    return events.map((event, offset) => ({
      kind: 'lineage',
      path: '/api/v1/lineage',
      body: { ...event, eventTime: new Date(at + offset).toISOString() },
    }));
  }

  foresee(truth: Facts): void {
    if (!this.hasRun) return;
    const [table, pipeline] = [inMetastore(this.output), `pipelines.jobs-job${this.index}`];
    truth.state(table, 'exists', '', 'table');
    truth.state(table, 'columns', '', COLUMNS.map((name) => `${name} STRING`).join());
    for (const { name, isLive } of this.inputs) {
      if (isLive) truth.state(table, 'edge', inMetastore(name), COLUMNS.map((one) => `${one} > ${one}`).join());
    }
    truth.state(pipeline, 'exists', '', 'pipeline');
    for (const [id, outcome] of this.outcomes) truth.state(pipeline, 'run', id, outcome);
  }
}
