import { artifactsOf, type Model, timeOf } from '../e2e/dbt/artifacts.ts';
import { commitNotification } from '../support/minio-notification.ts';
import type { Dice } from '../unit/lineage/histories.ts';
import type { Facts } from './facts.ts';
import type { Step } from './steps.ts';

const SOURCES = ['north', 'south'];
const MODELS = ['kept', 'second', 'third'];

/** A dbt project whose models come, go, and change their parents. The first always stays, and has a test. */
export class DbtProject {
  private day = 0;
  private models: Record<string, Model & { parent?: string }> = {};
  private readonly results = new Map<number, string>();

  constructor(private readonly site: string) {}

  next(dice: Dice, mayDrop = true): Step {
    const [day, before] = [++this.day, this.models];
    this.models = Object.fromEntries(SOURCES.map((name) => [name, { built: ['id'] }]));
    for (const name of MODELS.filter((one) => one === 'kept' || !dice.oneIn(4) || (!mayDrop && one in before))) {
      const parent = dice.pick(Object.keys(this.models));
      this.models[name] = { parent, sql: `select id from {${parent}}`, built: ['id'], description: `As of run ${day}` };
    }
    const passes = !dice.oneIn(3);
    this.results.set(timeOf(day), passes ? 'Success' : 'Failed');
    const tests = { checked: { on: 'kept', result: { status: passes ? 'pass' : 'fail', failures: passes ? 0 : 1 } } };
    const files = Object.entries(artifactsOf('shop', { day, models: this.models, tests }));
    const body = commitNotification(`s3://${this.site}/dbt`);
    body.Records[0].s3.object.key = encodeURIComponent(`dbt/run${day}/manifest.json`);
    const put = Object.fromEntries(files.map(([name, json]) => [`dbt/run${day}/${name}`, JSON.stringify(json)]));
    return { kind: 'dbt', path: '/s3', body, put };
  }

  foresee(truth: Facts): void {
    const entityOf = (name: string) => `dbt.db.s.${name}`;
    for (const [name, { parent, description }] of Object.entries(this.models)) {
      truth.state(entityOf(name), 'exists', '', 'table');
      truth.state(entityOf(name), 'columns', '', 'id INT');
      truth.state(entityOf(name), 'description', '', description);
      if (parent) truth.state(entityOf(name), 'edge', entityOf(parent), 'id > id');
    }
    for (const [at, status] of this.results) truth.state(entityOf('kept'), 'result', `${at}`, status);
  }
}
