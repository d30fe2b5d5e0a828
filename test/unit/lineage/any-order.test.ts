import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { inProcess } from '../../support/in-process.ts';
import {
  captured,
  catalogState,
  DAY,
  hiveTable,
  lifecycle,
  Run,
  SCENARIOS,
  withFacets,
} from '../../support/openlineage.ts';
import { seeds } from '../../support/seeds.ts';
import { Dice, generatedHistory } from './histories.ts';

const SERVICES = ['hive', 'deltalake-s3', 'iceberg-nessie', 'iceberg-s3', 's3', 'openlineage', 'duckdb'];
const CONFIG = { namespaces: [{ namespace: 'duckdb://*', service: 'duckdb', create: true }] };

// Long work yields by this clock, so a busy machine would interleave the workers differently for the same seed.
vi.spyOn(performance, 'now').mockReturnValue(0);

function newWorld(dice: Dice, workerCount: number) {
  const world = inProcess(CONFIG);
  const workers = Array.from({ length: workerCount }, () =>
    world.worker({
      transport: (transport) => ({
        ...transport,
        async send(call) {
          for (let turns = dice.below(workerCount); turns > 0; turns--) await nextTurn();
          return transport.send(call);
        },
      }),
    }),
  );
  return {
    writes: world.writes,
    state: () => catalogState((path) => world.person.get(path), SERVICES),
    async play(events: Json[]) {
      const queue = [...events];
      await Promise.all(
        workers.map(async ({ run }) => {
          while (queue.length > 0) expect((await run('lineage', queue.shift())).failures).toEqual([]);
        }),
      );
    },
  };
}

/** Gives the state that the events lead to in the order in which they happened. */
async function expectOrderNotToMatter(events: Json[], seed: number): Promise<Record<string, Json>> {
  const dice = new Dice(seed);
  const [orderly, disorderly] = [newWorld(dice, 1), newWorld(dice, 1 + (seed % 4))];
  await orderly.play(events);
  await disorderly.play(dice.shuffled([...events, ...events.filter(() => dice.oneIn(3))]));
  const state = await orderly.state();
  expect(await disorderly.state()).toEqual(state);

  disorderly.writes.length = 0;
  await disorderly.play(dice.shuffled(events));
  expect(disorderly.writes).toEqual([]);
  return state;
}

describe('events that are shuffled, duplicated and spread over workers give one catalog, and no write when resent', () => {
  describe.each([...SCENARIOS, 'airflow'])('%s', (scenario) => {
    it.each(seeds(1))('seed %i', async (seed) => {
      await expectOrderNotToMatter(captured(scenario).events, seed + scenario.length);
    });
  });

  // In 126 and 133, a table is retired before its rename arrives.
  it.each([...seeds(3), 126, 133])('generated history %i', async (seed) => {
    const { events, fedBy } = generatedHistory(seed);
    const state = await expectOrderNotToMatter(events, seed);
    const live = Object.keys(state).filter((fqn) => state[fqn].type === 'table');
    expect(live.sort()).toEqual(Object.keys(fedBy).sort());
    for (const fqn of live) expect(Object.keys(state[fqn].edges)).toEqual(expect.arrayContaining(fedBy[fqn] ?? []));
  });
});

describe('each is right in any order', () => {
  const table = (name: string) => hiveTable(`db.${name}`);
  const sourcesOf = (state: Json, name: string) =>
    Object.keys(state[`hive.default.db.${name}`].edges).map((fqn) => fqn.split('.').at(-1));
  const pipelinesOf = (state: Json) =>
    Object.keys(state)
      .filter((fqn) => state[fqn].type === 'pipeline')
      .sort();

  describe.each(['dropped', 'not heard to be dropped', 'renamed away'])(
    'a temporary table renamed onto one that is %s each night',
    (fate) => {
      it.each(seeds(2))('seed %i', async (seed) => {
        const rename = (from: string, to: string) => ({
          outputs: [withFacets(table(to), lifecycle('RENAME', table(from)))],
        });
        const events = ['x', 'y', 'z'].flatMap((source, night) => [
          ...new Run(`load_${source}`).succeeds(night * DAY, { inputs: [table(source)], outputs: [table('tmp')] }),
          ...(night === 0 || fate.startsWith('not')
            ? []
            : new Run('swap').succeeds(night * DAY + 10, {
                outputs: [withFacets(table(fate === 'dropped' ? 'final' : 'old'), lifecycle('DROP'))],
              })),
          ...(night > 0 && fate === 'renamed away'
            ? new Run('swap').succeeds(night * DAY + 15, rename('final', 'old'))
            : []),
          ...new Run('swap').succeeds(night * DAY + 20, rename('tmp', 'final')),
        ]);
        const state = await expectOrderNotToMatter(events, seed);
        expect([sourcesOf(state, 'final'), state['hive.default.db.tmp']]).toEqual([['z'], undefined]);
        if (fate === 'renamed away') expect(sourcesOf(state, 'old')).toEqual(['y']);
      });
    },
  );

  describe.each(['names the root', 'names the parent alone'])(
    'a parent facet that comes only on the last event, and %s',
    (kind) => {
      it.each(seeds(3))('seed %i', async (seed) => {
        const dag = new Run('dag');
        const task = new Run('dag.task', { parent: dag });
        const app = new Run('app', { parent: task, namesRoot: kind === 'names the root' });
        const unaware = new Run('app', { id: app.id });
        const events = [
          dag.event('START', 0),
          task.event('START', 1),
          unaware.event('START', 2, { inputs: [table('a')], outputs: [table('b')] }),
          ...new Run('app.write', { parent: unaware }).succeeds(3, { inputs: [table('b')], outputs: [table('c')] }),
          app.event('COMPLETE', 5),
          task.event('COMPLETE', 6),
          dag.event('COMPLETE', 7),
        ];
        const state = await expectOrderNotToMatter(events, seed);
        expect(pipelinesOf(state)).toEqual(['openlineage.jobs-dag']);
        expect(Object.keys(state['openlineage.jobs-dag'].tasks).sort()).toEqual(['app', 'app.write', 'task']);
        expect(state['openlineage.jobs-dag'].runs).toMatchObject([
          { executionStatus: 'Successful', taskStatus: { length: 3 } },
        ]);
        expect([state['hive.default.db.b'].edges, state['hive.default.db.c'].edges]).toMatchObject([
          { 'hive.default.db.a': { pipeline: 'jobs-dag' } },
          { 'hive.default.db.b': { pipeline: 'jobs-dag' } },
        ]);
      });
    },
  );

  it.each(seeds(3))('two jobs of one name in two namespaces, of which one is a root, seed %i', async (seed) => {
    const dag = new Run('dag', { namespace: 'east' });
    const [task, root] = [new Run('load', { namespace: 'east', parent: dag }), new Run('load', { namespace: 'west' })];
    const write = (parent: Run, from: string) =>
      new Run('load.write', { namespace: parent.job.namespace, parent }).succeeds(1, {
        inputs: [table(from)],
        outputs: [withFacets(table('out'), lifecycle('OVERWRITE'))],
      });
    const state = await expectOrderNotToMatter(
      [...dag.succeeds(0), ...task.succeeds(0), ...write(task, 'e'), ...write(root, 'w')],
      seed,
    );
    expect([pipelinesOf(state), sourcesOf(state, 'out').sort()]).toEqual([
      ['openlineage.east-dag', 'openlineage.west-load'],
      ['e', 'w'],
    ]);
  });

  it.each(seeds(3))('runs of a job that only their children had named show their parents, seed %i', async (seed) => {
    const world = newWorld(new Dice(seed), 4);
    const dags = ['a', 'b', 'c', 'd'];
    const tasks = dags.map((dag) => new Run('task', { parent: new Run(dag), namesRoot: true }));
    for (const task of tasks) await world.play([new Run('task.app', { parent: task }).event('START', 1)]);
    await world.play(tasks.map((task) => task.event('START', 0)));
    expect(pipelinesOf(await world.state())).toEqual(dags.map((dag) => `openlineage.jobs-${dag}`));
  });

  it('two jobs whose namespaces are spelled alike in the catalog', async () => {
    const world = newWorld(new Dice(1), 1);
    await world.play(['team.a', 'team_a'].flatMap((namespace) => new Run('load', { namespace }).succeeds(0)));
    const state = await world.state();
    expect(pipelinesOf(state).map((fqn) => state[fqn].runs.length)).toEqual([1, 1]);
  });
});
