import { expect, it } from 'vitest';
import { type Exchange, type Store, stepByStep } from '../../../shared/ledger/store.ts';
import { inProcess } from '../../support/in-process.ts';
import {
  catalogState,
  columnLineage,
  type Dataset,
  hiveTable,
  lifecycle,
  Run,
  withFacets,
} from '../../support/openlineage.ts';
import { seeds } from '../../support/seeds.ts';
import { Dice } from './histories.ts';

const SHARED = hiveTable('db.shared');

function runOf(job: number, minute: number, input: Dataset = SHARED) {
  const output = withFacets(hiveTable(`db.out${job}`), columnLineage([input, 'id', 'id']));
  return new Run(`job${job}`, { id: `run-${job}-${minute}` }).event('COMPLETE', minute, {
    inputs: [input],
    outputs: [output],
  });
}

/** What one more run of a job costs the ledger, once each of so many jobs has run twice. Their numbers start at 10. */
async function nextRunAmong(jobs: number, job = 10) {
  const trips: (Exchange & { bytes: number })[] = [];
  const counted = (real: Store): Store =>
    Object.assign(Object.create(real), {
      async exchange(exchange: Exchange) {
        const outcome = await stepByStep(real, exchange);
        trips.push({ ...exchange, bytes: JSON.stringify(outcome.rows).length });
        return outcome;
      },
    });
  const { run } = inProcess().worker({ store: counted });
  for (let index = 0; index < 2 * jobs; index++) await run('lineage', runOf(10 + (index % jobs), 100 + index));
  trips.length = 0;
  await run('lineage', runOf(job, 999));
  return {
    trips: trips.length,
    bytes: trips.reduce((sum, { bytes }) => sum + bytes, 0),
    tablesLocked: trips.flatMap(({ acquires }) => acquires).filter((key) => key.startsWith('table ')),
  };
}

it('applies a run in five exchanges, locks no input, and reads no more however many jobs share it', async () => {
  const [few, many] = [await nextRunAmong(5), await nextRunAmong(25)];
  expect(many).toEqual({ trips: 5, bytes: few.bytes, tablesLocked: ['table hive.default.db.out10'] });
});

it("reads no more for a new job's first run, however many jobs share its input", async () => {
  const [few, many] = [await nextRunAmong(5, 99), await nextRunAmong(25, 99)];
  expect([many.trips, many.bytes]).toEqual([few.trips, few.bytes]);
});

it.each(seeds(2))('shows after each run what a worker that reads every claim shows, for seed %i', async (seed) => {
  const dice = new Dice(seed);
  const reading = () =>
    withFacets(
      hiveTable('db.shared', dice.pick([['id'], ['id'], ['id', 'x'], ['id', 'y']])),
      dice.oneIn(2) ? { documentation: { description: dice.pick(['one', 'other']) } } : {},
    );
  const inputs: Dataset[] = [];
  function nextEvent(step: number) {
    // Some events come late.
    const minute = 100 + 5 * step - 7 * dice.below(dice.pick([4, 4, 20]));
    const job = step < 6 || dice.oneIn(4) ? inputs.push(reading()) - 1 : dice.below(inputs.length);
    if (dice.oneIn(12)) inputs[job] = reading();
    if (!dice.oneIn(20)) return runOf(job, minute, inputs[job]);
    const output = dice.oneIn(3)
      ? withFacets(hiveTable('db.renamed'), lifecycle('RENAME', SHARED))
      : withFacets(SHARED, lifecycle('DROP'));
    return new Run('cleanup', { id: `cleanup-${step}` }).event('COMPLETE', minute, { outputs: [output] });
  }
  const [world, oracle] = [inProcess(), inProcess()];
  const workers = [world.worker(), world.worker()];
  const stateOf = ({ person }: typeof world) => catalogState((path) => person.get(path), ['hive']);
  for (let step = 0; step < 50; step++) {
    const event = nextEvent(step);
    await dice.pick(workers).run('lineage', event);
    // A new worker remembers no witnesses.
    await oracle.worker().run('lineage', event);
    expect(await stateOf(world), `step ${step}`).toEqual(await stateOf(oracle));
  }
});
