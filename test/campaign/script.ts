// The life of a small lakehouse, from a seed: its events, a person's edits, and what the catalog should say at the end.
import { GOVERNANCE_DECLARED } from '../../events/governance.ts';
import { Dice } from '../unit/lineage/histories.ts';
import { DbtProject } from './dbt-project.ts';
import { DeltaTable } from './delta-tables.ts';
import { Facts } from './facts.ts';
import { Job } from './jobs.ts';
import { type Edit, inMetastore, PERSONS_TABLE, PERSONS_TAG, type Step } from './steps.ts';

const EDITS: Edit['what'][] = ['table', 'id', 'label', 'label', 'label tag', 'edge'];
const STEPS_APART_MS = 100;

export interface Script {
  steps: Step[];
  truth: Facts;
}

interface Declared {
  tier: number;
  pii: boolean;
  description: string;
}

/** Scripts that differ only in `site` differ only in the names of their bucket and services. */
export function scriptOf(
  site: string,
  { seed, events, endsAt }: { seed: number; events: number; endsAt: number },
): Script {
  const dice = new Dice(seed);
  const many = <Item>(count: number, make: (index: number) => Item) =>
    Array.from({ length: Math.ceil(count) }, (_, index) => make(index));
  const tables = many(6 + events / 100, (index) => new DeltaTable(site, index, index % 3 !== 2));
  const jobs = many(3 + events / 200, (index) => new Job(site, index));
  const project = new DbtProject(site);
  const declared = new Map<string, Declared>();
  const steps: Step[] = [];

  function govern(at: number): Step {
    const table = dice.pick([...tables.map(({ name }) => name), ...jobs.map(({ output }) => output)]);
    const { tier, ...qty } = {
      tier: 1 + dice.below(5),
      pii: dice.oneIn(2),
      description: `Declared at ${steps.length}`,
    };
    declared.set(table, { tier, ...qty });
    const data = { name: table, tables: [{ table, tier, columns: { qty } }] };
    const attributes = { specversion: '1.0', id: `${at}`, source: '/campaign', time: new Date(at).toISOString() };
    return { kind: 'govern', path: '/', body: { ...attributes, type: GOVERNANCE_DECLARED, data } };
  }

  while (steps.length < events) {
    const at = endsAt - (events - steps.length) * STEPS_APART_MS;
    const live = tables.filter(({ isLive }) => isLive);
    const throwOf100 = live.length === 0 ? 99 : dice.below(100);
    if (throwOf100 < 20) steps.push(...dice.pick(jobs).next(dice, at, live));
    else if (throwOf100 < 23) steps.push(project.next(dice));
    else if (throwOf100 < 35) steps.push(govern(at));
    else steps.push(dice.pick(tables).next(dice, at));
    if (live.length === 0 || !dice.oneIn(4)) continue;
    const edit = {
      table: dice.pick(live).name,
      what: dice.pick(EDITS),
      text: `Written by a person at ${steps.length}`,
    };
    Object.assign(steps.at(-1) as Step, { edit });
  }

  const truth = new Facts();
  for (const source of [...tables, ...jobs, project]) source.foresee(truth);
  const exists = (table: string) => truth.has(`${inMetastore(table)} | exists | `);
  for (const [table, { tier, pii, description }] of [...declared].filter(([one]) => exists(one))) {
    truth.state(inMetastore(table), 'tag', `Tier.Tier${tier}`, 'on');
    truth.state(inMetastore(table), 'tag', `qty ${pii ? 'PII.Sensitive' : 'PII.None'}`, 'on');
    truth.state(inMetastore(table), 'description', 'qty', description);
  }
  for (const { edit } of steps) {
    const table = edit && tables.find(({ name, isLive }) => isLive && name === edit.table);
    if (table) foreseeEdit(truth, edit, table.label);
  }
  return { steps, truth };
}

function foreseeEdit(truth: Facts, { table, what, text }: Edit, label: string): void {
  const entity = inMetastore(table);
  if (what === 'edge') truth.state(entity, 'edge', PERSONS_TABLE, 'id > id');
  else if (what === 'label tag') truth.state(entity, 'tag', `${label} ${PERSONS_TAG}`, 'on');
  else truth.state(entity, 'description', { table: '', id: 'id', label }[what], text);
}
