import { describe, expect, it, onTestFinished } from 'vitest';
import { OPENLINEAGE_RECEIVED } from '../../../events/openlineage.ts';
import { PLAIN_KAFKA_RECORD } from '../../../events/origin.ts';
import { DATES_CHECKED } from '../../../functions/lineage/dates/future-dates.ts';
import { checkpoints } from '../../../shared/claims/checkpoint.ts';
import { claims } from '../../../shared/claims/store.ts';
import { openMarquez } from '../../../shared/sources/marquez/client.ts';
import type { Json } from '../../support/catalog.ts';
import { startMarquez } from '../../support/marquez.ts';
import {
  datasetEvent,
  edgesInto,
  hiveTable,
  instant,
  lifecycle,
  Run,
  runsOf,
  symlink,
  withFacets,
} from '../../support/openlineage.ts';
import { AHEAD, clockedWorld, SECOND, YEAR } from './world.ts';

const OUT = 'hive.default.db.out';
const rewrite = (from: string, minute: number, job = 'load') =>
  new Run(job).event('COMPLETE', minute, {
    inputs: [hiveTable(`db.${from}`)],
    outputs: [withFacets(hiveTable('db.out'), lifecycle('OVERWRITE'))],
  });
const drop = (minute: number) =>
  new Run('clean').event('COMPLETE', minute, { outputs: [withFacets(hiveTable('db.out'), lifecycle('DROP'))] });
const described = (description: string, minute: number) =>
  datasetEvent(withFacets(hiveTable('db.out'), { documentation: { description } }), minute);
const atPath = (name: string, minute: number) =>
  new Run('load').event('COMPLETE', minute, {
    outputs: [withFacets({ namespace: 's3://lake', name: 'x' }, symlink('hive://metastore:9083', name))],
  });

function lineageWorld(options = {}) {
  const world = clockedWorld(options);
  return {
    ...world,
    async sendAt(minute: number, ...events: Json[]) {
      world.setClock(minute);
      for (const event of events) await world.apply(world.receive(OPENLINEAGE_RECEIVED, event));
    },
    sources: async () => Object.keys(await edgesInto(world.get, 'table', OUT)).map((fqn) => fqn.split('.').at(-1)),
    runTimes: async () => (await runsOf(world.get, 'openlineage.jobs-load')).map(({ timestamp }) => timestamp),
  };
}

describe.each(AHEAD)('an event that is ahead by %s', (_, ahead) => {
  it('is applied and listed, yields to a true one a second later, and writes nothing when sent again', async () => {
    const world = lineageWorld();
    const wrong = rewrite('b', 10 + ahead);
    await world.sendAt(0, rewrite('a', 0));
    await world.sendAt(10, wrong);
    expect(await world.sources()).toEqual(['b']);
    await world.sendAt(10 + SECOND, rewrite('c', 10 + SECOND));
    expect(await world.sources()).toEqual(['c']);
    expect(await world.runTimes()).toEqual([0, 10, 10 + SECOND].map(instant));
    expect(await world.wrongDates()).toMatchObject([
      { cause: 'invalid', message: expect.stringContaining(wrong.eventTime) },
    ]);
    // By then, the nearer dates have passed.
    expect(await world.writesDuring(() => world.sendAt(600, wrong))).toEqual([]);
  });

  it.each(['in order', 'reversed'])('yields after both have waited for hours, and are applied %s', async (order) => {
    const world = lineageWorld();
    const jobs = world.receive(OPENLINEAGE_RECEIVED, rewrite('b', ahead));
    world.setClock(SECOND);
    jobs.push(...world.receive(OPENLINEAGE_RECEIVED, rewrite('c', SECOND)));
    world.setClock(600);
    await world.apply(order === 'reversed' ? jobs.toReversed() : jobs);
    expect(await world.sources()).toEqual(['c']);
    expect(await world.wrongDates()).toHaveLength(1);
  });

  it('does not keep a table dropped that another job writes later', async () => {
    const world = lineageWorld();
    await world.sendAt(0, rewrite('a', 0));
    await world.sendAt(1, drop(1 + ahead));
    expect((await world.person.table(OUT)).deleted).toBe(true);
    await world.sendAt(1 + SECOND, rewrite('a', 1 + SECOND));
    expect((await world.person.table(OUT)).deleted).toBe(false);
  });
});

it("goes by a Kafka record's own time when its wrong date passed while it waited", async () => {
  const world = lineageWorld();
  world.setClock(600);
  await world.apply(world.receive(PLAIN_KAFKA_RECORD, rewrite('b', 300), 0));
  await world.apply(world.receive(PLAIN_KAFKA_RECORD, rewrite('c', SECOND), SECOND));
  expect(await world.sources()).toEqual(['c']);
  expect(await world.wrongDates()).toHaveLength(1);
});

it('keeps the order of misdated events that arrive together', async () => {
  const world = lineageWorld();
  await world.sendAt(0, rewrite('a', 2 * YEAR), rewrite('b', YEAR));
  expect(await world.sources()).toEqual(['b']);
});

it('lets true events win that follow in a file of old ones, but no repeat of one before', async () => {
  const world = lineageWorld();
  const [first, wrong] = [rewrite('a', 0), rewrite('b', 37 * YEAR)];
  await world.sendAt(1000, first, wrong, first);
  expect(await world.sources()).toEqual(['b']);
  await world.sendAt(1000, rewrite('c', 20));
  expect(await world.sources()).toEqual(['c']);
  expect(await world.runTimes()).toEqual([instant(0), instant(20) - 1, instant(20)]);
  expect(await world.writesDuring(() => world.sendAt(2000, first, wrong))).toEqual([]);

  await world.sendAt(
    2000,
    described('Wrong', YEAR),
    described('True', 30),
    atPath('db.old', YEAR),
    atPath('db.new', 30),
  );
  expect((await world.person.table(OUT)).description).toBe('True');
  expect((await world.ledger.get(claims, 'alias s3://lake/x'))?.facts).toMatchObject([
    { name: expect.stringContaining('db.new') },
  ]);
});

it('thaws what an earlier release stored under future dates', async () => {
  const world = lineageWorld();
  const late = 37 * YEAR;
  await world.sendAt(0, rewrite('a', 0));
  // Under a clock that agrees, the dates are stored as they came.
  await world.sendAt(late, rewrite('b', late), atPath('db.old', late), described('Wrong', late), drop(late));
  await world.ledger.commit([checkpoints.removeKey(DATES_CHECKED)]);

  await world.sendAt(100, rewrite('c', 99), atPath('db.new', 99), described('True', 99));
  expect(await world.person.table(OUT)).toMatchObject({ deleted: false, description: 'True' });
  expect(await world.sources()).toEqual(['c']);
  expect(Math.max(...(await world.runTimes()))).toBeLessThan(instant(100));
  expect((await world.ledger.get(claims, 'alias s3://lake/x'))?.facts).toMatchObject([
    { name: expect.stringContaining('db.new') },
  ]);
  expect(await world.wrongDates()).toHaveLength(3);
});

it('backfills an event that Marquez files in the future, once, and below the true ones', async () => {
  const server = await startMarquez();
  const marquez = openMarquez({ url: server.url });
  onTestFinished(async () => void (await Promise.all([marquez.close(), server.close()])));
  const world = lineageWorld({ marquez });
  server.store([rewrite('b', 37 * YEAR), rewrite('c', 5)]);
  await world.ledger.commit([checkpoints.put({ key: 'backfill', state: { through: instant(YEAR), finished: true } })]);
  world.setClock(1000);
  await world.run('backfill');
  expect(await world.sources()).toEqual(['c']);
  expect(await world.runTimes()).toHaveLength(2);
  expect(await world.wrongDates()).toHaveLength(1);
  world.setClock(2000);
  expect(await world.writesDuring(() => world.run('backfill'))).toEqual([]);
  await expect(world.run('backfill', { since: '2062-01-01T00:00:00Z' })).rejects.toThrow('in the future');
});
