import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { inProcess } from '../../support/in-process.ts';
import { captured, catalogState, SCENARIOS } from '../../support/openlineage.ts';
import { Dice, generatedHistory } from './histories.ts';

const SERVICES = ['hive', 'deltalake-s3', 'iceberg-nessie', 'iceberg-s3', 's3', 'openlineage', 'duckdb'];
const CONFIG = { namespaces: [{ namespace: 'duckdb://*', service: 'duckdb', create: true }] };

/** Set TEST_SEEDS to a range such as 1-500 to try more. */
function seeds(usual: number): number[] {
  const [first = 1, last = first] = (process.env.TEST_SEEDS ?? `1-${usual}`).split('-').map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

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
  it.each([...seeds(6), 126, 133])('generated history %i', async (seed) => {
    const { events, fedBy } = generatedHistory(seed);
    const state = await expectOrderNotToMatter(events, seed);
    const live = Object.keys(state).filter((fqn) => state[fqn].type === 'table');
    expect(live.sort()).toEqual(Object.keys(fedBy).sort());
    for (const fqn of live) expect(Object.keys(state[fqn].edges)).toEqual(expect.arrayContaining(fedBy[fqn] ?? []));
  });
});
