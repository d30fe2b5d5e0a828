// Sources that are files: dbt's artifacts and Delta logs.
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { checkpoints } from '../../../shared/claims/checkpoint.ts';
import { artifactsOf, writeFiles } from '../../e2e/dbt/artifacts.ts';
import type { Json } from '../../support/catalog.ts';
import { DeltaLog, field } from '../../support/delta-log.ts';
import { instant } from '../../support/openlineage.ts';
import { tempFolder } from '../../support/temp.ts';
import { AHEAD, clockedWorld, SECOND, YEAR } from './world.ts';

const ALL_TIME = 'startTs=100000000000&endTs=9999999999999';
const timesOf = (page: Json): number[] => page.data.map(({ timestamp }: Json) => timestamp).sort();

function dbtWorld() {
  const world = clockedWorld();
  return {
    ...world,
    /** A run whose one model has this word as its description and column. */
    store(now: number, minute: number, word: string): string {
      const folder = tempFolder();
      const models = { m: { sql: `select 1 as ${word}`, built: [word], description: word } };
      const files = artifactsOf('shop', { day: 1, models, tests: { t: { on: 'm', result: { status: 'pass' } } } });
      for (const file of Object.values(files)) file.metadata.generated_at = new Date(instant(minute)).toISOString();
      writeFiles(folder, files);
      for (const name of readdirSync(folder)) utimesSync(join(folder, name), instant(now) / 1000, instant(now) / 1000);
      return folder;
    },
    async applyAt(now: number, ...folders: string[]) {
      world.setClock(now);
      for (const folder of folders) await world.run('dbt', { location: `file://${folder}`, service: 'w' }, true);
    },
    async shown() {
      const table = await world.person.table('w.db.s.m');
      return [table.description, ...table.columns.map(({ name }: Json) => name)];
    },
    results: async () => timesOf(await world.get(`/dataQuality/testCases/testCaseResults/w.db.s.m.t?${ALL_TIME}`)),
  };
}

describe.each(AHEAD)('ahead by %s', (_, ahead) => {
  it('a dbt run is applied and listed, and yields to the next, even when it is stored again', async () => {
    const world = dbtWorld();
    const wrong = world.store(10, 10 + ahead, 'wrong');
    await world.applyAt(10, world.store(0, 0, 'first'), wrong);
    expect(await world.shown()).toEqual(['wrong', 'wrong']);
    await world.applyAt(10 + SECOND, world.store(10 + SECOND, 10 + SECOND, 'next'));
    expect(await world.shown()).toEqual(['next', 'next']);
    expect(await world.results()).toEqual([0, 10, 10 + SECOND].map(instant));
    expect(await world.wrongDates()).toHaveLength(1);
    expect(await world.writesDuring(() => world.applyAt(600, wrong, world.store(600, 10 + ahead, 'wrong')))).toEqual(
      [],
    );
  });

  it.each([false, true])('a dbt run yields though both are read hours later, reversed: %s', async (reversed) => {
    const world = dbtWorld();
    const folders = [world.store(0, ahead, 'wrong'), world.store(SECOND, SECOND, 'next')];
    await world.applyAt(600, ...(reversed ? folders.toReversed() : folders));
    expect(await world.shown()).toEqual(['next', 'next']);
  });

  it('a Delta commit is listed, and hides no later profile', async () => {
    const world = clockedWorld();
    const log = new DeltaLog(join(tempFolder(), 'db.db/t'), { fields: [field('id')] });
    const look = (minute: number) => {
      world.setClock(minute);
      return world.run('delta', { location: `file://${log.folder}` }, true);
    };
    log.commit('WRITE', [], { timestamp: instant(ahead) });
    await look(0);
    expect(await world.writesDuring(() => look(SECOND))).toEqual([]);
    expect(await world.wrongDates()).toHaveLength(1);
    log.commit('WRITE', [], { timestamp: instant(SECOND) });
    await look(SECOND);
    expect(timesOf(await world.get(`/tables/hive.default.db.t/tableProfile?${ALL_TIME}`))).toEqual(
      [0, SECOND].map(instant),
    );
  });
});

it.each([false, true])(
  'lets an old dbt run that was stored after a misdated one win, reversed: %s',
  async (reversed) => {
    const world = dbtWorld();
    const folders = [world.store(100, YEAR, 'wrong'), world.store(101, 5, 'next')];
    await world.applyAt(102, ...(reversed ? folders.toReversed() : folders));
    expect(await world.shown()).toEqual(['next', 'next']);
    expect(await world.writesDuring(() => world.applyAt(103, ...folders))).toEqual([]);
  },
);

it('thaws a dbt project that an earlier release stored under a future date', async () => {
  const world = dbtWorld();
  const late = 37 * YEAR;
  await world.applyAt(late, world.store(late, late, 'wrong'));
  for await (const { key, state } of world.ledger.scan(checkpoints, 'dbt project '))
    await world.ledger.commit([checkpoints.put({ key, state: { ...(state as object), dates: undefined } })]);
  await world.applyAt(10, world.store(10, 10, 'next'));
  expect(await world.shown()).toEqual(['next', 'next']);
  expect(await world.wrongDates()).toHaveLength(1);
});
