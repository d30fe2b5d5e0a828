// Seeded histories of a small lakehouse, as the events that its jobs would send.
import type { Json } from '../../support/catalog.ts';
import {
  columnLineage,
  DAY,
  type Dataset,
  lifecycle,
  Run,
  schema,
  symlink,
  type Told,
  withFacets,
} from '../../support/openlineage.ts';

const NAMES = ['a', 'b', 'c', 'd'];
const COLUMNS = ['id', 'x', 'y'];

export class Dice {
  constructor(private state: number) {}

  /** Mulberry32. */
  below(limit: number): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) % limit;
  }

  oneIn(count: number): boolean {
    return this.below(count) === 0;
  }

  pick<Item>(items: Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  shuffled<Item>(items: Item[]): Item[] {
    const left = [...items];
    return items.flatMap(() => left.splice(this.below(left.length), 1));
  }
}

const pathOf = (name: string): Dataset => ({ namespace: 's3://lake', name: `warehouse/db.db/${name}` });
const tableOf = (name: string): Dataset =>
  withFacets(pathOf(name), symlink('hive://metastore:9083', `db.${name}`), schema(...COLUMNS));

/** A table keeps its identity when it is renamed. */
interface Table {
  lastSources: (Table | undefined)[];
}

/** The events in the order in which they happened, and for each table at the end, the tables that last fed it. */
export function generatedHistory(seed: number): { events: Json[]; fedBy: Record<string, string[]> } {
  const dice = new Dice(seed);
  const tables = new Map<string, Table>();

  const events: Json[] = [];
  let [minute, runs] = [0, 0];
  const newRun = (name: string, parent?: Run, namesRoot?: boolean) =>
    new Run(name, { id: `run-${++runs}`, parent, namesRoot });
  const unusedName = () => dice.shuffled(NAMES).find((name) => !tables.has(name));

  function write(run: Run, name: string): void {
    const change = tables.has(name) ? dice.pick(['OVERWRITE', undefined]) : 'CREATE';
    const files = { namespace: 's3://lake', name: `landing/${dice.pick(['p', 'q'])}`, facets: schema(...COLUMNS) };
    const inputs = dice.shuffled([files, ...[...tables.keys()].map(tableOf)]).slice(0, 1 + dice.below(2));
    const mappings = inputs.map((input): [Dataset, string, string] => [input, dice.pick(COLUMNS), dice.pick(COLUMNS)]);
    const output = withFacets(
      change !== 'CREATE' && dice.oneIn(5) ? pathOf(name) : tableOf(name),
      change ? lifecycle(change) : {},
      dice.oneIn(4) ? {} : columnLineage(...mappings),
      dice.oneIn(4) ? { documentation: { description: `As of ${run.id}` } } : {},
    );
    const told: Told = { inputs, outputs: [output], sql: dice.oneIn(3) ? undefined : `-- ${run.id}` };
    const [onStart, onEnd] = dice.pick([
      [told, told],
      [told, {}],
      [{ inputs }, told],
    ]);
    events.push(run.event('START', minute++, onStart));
    if (dice.oneIn(5)) {
      const runFacets = { errorMessage: { message: `${run.id} broke` } };
      events.push(run.event('FAIL', minute++, { ...onEnd, runFacets }));
      if (dice.oneIn(2)) return;
    } else {
      const lastSources = inputs.map((input) => tables.get(input.name.replace('warehouse/db.db/', '')));
      tables.set(name, Object.assign(tables.get(name) ?? {}, { lastSources }));
    }
    events.push(run.event('COMPLETE', minute++, onEnd));
  }

  function statement(run: Run): void {
    const [existing, unused] = [dice.pick([...tables.keys()]), unusedName()];
    const kind = existing ? dice.below(8) : 0;
    if (kind === 7) {
      tables.delete(existing);
      const outputs = [withFacets(tableOf(existing), lifecycle('DROP'))];
      events.push(run.event('START', minute++, { outputs }), run.event('COMPLETE', minute++));
    } else if (kind >= 5 && unused) {
      tables.set(unused, tables.get(existing) as Table);
      tables.delete(existing);
      const outputs = [withFacets(tableOf(unused), lifecycle('RENAME', pathOf(existing)))];
      events.push(run.event('START', minute++), run.event('COMPLETE', minute++, { outputs }));
    } else {
      write(run, kind < 3 && unused ? unused : existing);
    }
  }

  /** A job with `depth` levels of children, the lowest of which runs statements. */
  function job(name: string, depth: number, namesRoot: boolean, parent?: Run): void {
    const run = newRun(name, parent, namesRoot);
    if (depth === 0) {
      statement(run);
      return;
    }
    events.push(run.event('START', minute++));
    for (let left = dice.oneIn(3) ? 2 : 1; left > 0; left--) job(`${name}.s${left}`, depth - 1, namesRoot, run);
    events.push(run.event('COMPLETE', minute++));
  }

  for (let left = 12; left > 0; left--) {
    const depth = dice.pick([0, 0, 0, 0, 1, 1, 2, 3]);
    job(`job${depth}`, depth, dice.oneIn(2));
    minute += dice.pick([1, DAY, 20 * DAY]);
  }
  const named = [...tables].map(([name, table]) => ({ fqn: `hive.default.db.${name}`, table }));
  const sourcesOf = (target: Table) =>
    named.filter(({ table }) => table !== target && target.lastSources.includes(table)).map(({ fqn }) => fqn);
  return { events, fedBy: Object.fromEntries(named.map(({ fqn, table }) => [fqn, sourcesOf(table)])) };
}
