import { sql } from 'kysely';
import Database from 'libsql';
import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { createEvent } from '../../../events/envelope.ts';
import { lineageEvent, OPENLINEAGE_RECEIVED } from '../../../events/openlineage.ts';
import { listProblems } from '../../../runtime/invocation/listings.ts';
import { checkpoints } from '../../../shared/claims/checkpoint.ts';
import { journal } from '../../../shared/engine/journal/entries.ts';
import { expire } from '../../../shared/engine/retention/expire.ts';
import { forget } from '../../../shared/engine/retention/forget.ts';
import { deadLetters } from '../../../shared/ledger/dead-letters.ts';
import { openLedger } from '../../../shared/ledger/open.ts';
import type { Json } from '../../support/catalog.ts';
import { DeltaLog } from '../../support/delta-log.ts';
import { inProcess } from '../../support/in-process.ts';
import { DAY, edgesInto, hiveTable, instant, lifecycle, Run, runsOf, withFacets } from '../../support/openlineage.ts';
import { tempFolder, tempLedger } from '../../support/temp.ts';

beforeEach(() => void vi.useFakeTimers({ toFake: ['Date'], now: instant(0), shouldAdvanceTime: true }));
afterEach(() => void vi.useRealTimers());

const rewriteFrom = (input: string) => ({
  inputs: [hiveTable(`db.${input}`)],
  outputs: [withFacets(hiveTable('db.out'), lifecycle('OVERWRITE'))],
});

async function newWorld(config: object = {}) {
  const [world, path] = [inProcess(config), tempLedger()];
  const ledger = await openLedger(path);
  await sql`pragma synchronous = off`.execute((ledger.store as Json).db);
  const { run, services } = world.worker({ ledger });
  const file = new Database(path);
  const get = (path: string) => world.person.get(path);
  const rows = (table: string, like = '%'): number =>
    (file.prepare(`select count(*) as n from lakeline_${table} where key like ?`).get(like) as Json).n;
  const tables = file.prepare("select name from sqlite_master where type = 'table' and sql like '%updated_at%'");
  const expireOn = (day: number) => {
    vi.setSystemTime(instant(day * DAY));
    return expire({ ...services, report() {} });
  };
  return {
    ...world,
    ledger,
    run,
    rows,
    expireOn,
    allRows: () =>
      Object.fromEntries(tables.all().map(({ name }: Json) => [name, rows(name.slice('lakeline_'.length))])),
    /** A run goes in the second pass after its time. */
    ageTo: (day: number) => expireOn(day).then(() => expireOn(day + 1)),
    async send(events: Json[]) {
      for (const event of events) expect((await run('lineage', event)).failures).toEqual([]);
    },
    sources: async () => Object.keys(await edgesInto(get, 'table', 'hive.default.db.out')),
    statuses: async (job = 'job') => (await runsOf(get, `openlineage.jobs-${job}`)).map((one) => one.executionStatus),
    problems: () => listProblems(ledger),
  };
}

it('holds as many rows after 16 daily runs as after 8, and the catalog keeps them all', async () => {
  const world = await newWorld({ retention: { runDays: 2, changeDays: 2 } });
  const counts: Json[] = [];
  for (let day = 1; day <= 16; day++) {
    await world.expireOn(day);
    vi.setSystemTime(instant(day * DAY + 10));
    const root = new Run('job');
    const task = new Run('job.task', { parent: root });
    const unheard = new Run('other.task', { parent: new Run('other') });
    await world.send([root.event('START', day * DAY), ...task.succeeds(day * DAY, rewriteFrom(`in${day % 2}`))]);
    await world.send([root.event('COMPLETE', day * DAY + 2), unheard.event('COMPLETE', day * DAY)]);
    counts[day] = world.allRows();
  }
  expect(counts[2].lakeline_checkpoints).toBeLessThan(counts[8].lakeline_checkpoints);
  expect(counts[16]).toEqual(counts[8]);
  expect(await world.statuses()).toEqual(Array(16).fill('Successful'));
  expect(await world.sources()).toEqual(['hive.default.db.in0']);
});

it('writes nothing for any event of a forgotten run, and lists that it skipped them', async () => {
  const world = await newWorld();
  const events = ['old', 'new'].flatMap((input, index) => {
    const root = new Run('job');
    const task = new Run('job.task', { parent: root });
    const query = new Run('query', { parent: task });
    const at = index * 10 - 30;
    const inner = [
      task.event('START', at),
      ...query.succeeds(at + 1, rewriteFrom(input)),
      task.event('COMPLETE', at + 3),
    ];
    return [root.event('START', at), ...inner, root.event('COMPLETE', at + 4)];
  });
  await world.send(events);
  await world.ageTo(31);
  for (const kind of ['run', 'root', 'timestamp']) expect(world.rows('checkpoints', `lineage ${kind} %`)).toBe(0);
  expect(world.rows('receipts')).toBe(0);

  world.writes.length = 0;
  await world.send(events.toReversed());
  expect(world.writes).toEqual([]);
  expect(await world.sources()).toEqual(['hive.default.db.new']);
  expect((await world.problems()).map(({ message }) => message)).toContainEqual(
    expect.stringContaining('Old events of job were'),
  );

  await world.send(new Run('another').succeeds(-DAY, { outputs: [hiveTable('db.other')] }));
  expect(await world.statuses('another')).toEqual(['Successful']);
  await world.ageTo(63);
  expect(await world.problems()).toEqual([]);
});

it('gives jobs of one name in two namespaces a horizon each', async () => {
  const world = await newWorld();
  await world.send(new Run('job').succeeds(0, rewriteFrom('old')));
  await world.ageTo(31);

  await world.send(new Run('job', { namespace: 'others' }).succeeds(-DAY, { outputs: [hiveTable('db.other')] }));

  expect(await runsOf((path) => world.person.get(path), 'openlineage.others-job')).toHaveLength(1);
  expect(await world.problems()).toEqual([]);
});

it('keeps a run that has not ended, so that its end changes the status that it has', async () => {
  const world = await newWorld();
  const [slow, abandoned] = [new Run('job'), new Run('job')];
  await world.send([slow.event('START', -20, rewriteFrom('in')), abandoned.event('START', -15)]);
  await world.send(new Run('job').succeeds(-10));
  await world.ageTo(60);
  await world.send([slow.event('COMPLETE', 61 * DAY)]);
  expect(await world.statuses()).toEqual(['Successful', 'Pending', 'Successful']);
  await world.ageTo(366);
  expect(world.rows('checkpoints', 'lineage run %')).toBe(0);
});

it('keeps all the rows of a run that has sent events for longer than runs are kept', async () => {
  const world = await newWorld();
  const stream = new Run('job');
  await world.send([stream.event('START', -20, rewriteFrom('in'))]);
  vi.setSystemTime(instant(59 * DAY));
  await world.send([stream.event('RUNNING', 59 * DAY - 10, rewriteFrom('in'))]);
  const rows = () => [world.rows('checkpoints', 'lineage timestamp %'), world.rows('receipts', '% run %')];
  expect(rows()).toEqual([1, 1]);
  await world.ageTo(60);
  expect(rows()).toEqual([1, 1]);
});

it('drops old invalid dead letters, but keeps a valid one and still applies it', async () => {
  const world = await newWorld();
  const late = new Run('job');
  await world.send([late.event('START', -20), ...new Run('job').succeeds(-10)]);
  const data = lineageEvent.parse(late.event('COMPLETE', -19, rewriteFrom('in')));
  const event = createEvent({ type: OPENLINEAGE_RECEIVED, source: '/test', key: 'job', data });
  const letter = { functionName: 'lineage', event, reason: 'Forbidden', parkedAt: new Date().toISOString() };
  await world.ledger.commit([true, false].map((invalid) => deadLetters.put({ ...letter, id: `${invalid}`, invalid })));
  await world.ageTo(28);
  expect(world.rows('dead_letters')).toBe(2);
  await world.ageTo(400);
  expect((await world.ledger.getAll(deadLetters, ['true', 'false'])).map(({ invalid }) => invalid)).toEqual([false]);

  expect(await world.run('reconcile')).toMatchObject({ replayed: 1 });
  expect(await world.statuses()).toEqual(['Successful', 'Successful']);
  expect(await world.sources()).toEqual(['hive.default.db.in']);
});

it('keeps the newest of the profiles that wait, and sends a table at rest none again', async () => {
  const root = tempFolder();
  const world = await newWorld({ createPathTables: false });
  const [waiting, resting] = [new DeltaLog(`${root}/unnamed`), new DeltaLog(`${root}/db.db/resting`)];
  const look = ({ folder }: DeltaLog) => world.run('delta', { location: `file://${folder}` }, true);
  await look(resting.append(7));
  for (let commit = 0; commit < 4; commit++) await look(waiting.append());
  expect([world.rows('records'), world.rows('receipts')]).toEqual([5, 2]);
  await world.ageTo(31);
  expect([world.rows('records'), world.rows('receipts')]).toEqual([2, 1]);
  expect((await world.problems()).map(({ cause }) => cause)).toEqual(['unresolved']);
  world.writes.length = 0;
  await look(resting);
  expect(world.writes).toEqual([]);

  const { id } = await world.person.table('hive.default.db.resting');
  await world.person.delete(`/tables/${id}?hardDelete=true`);
  await look(resting);
  expect((await world.person.latestProfile('hive.default.db.resting')).rowCount).toBe(7);
  await world.ageTo(33);
  expect([world.rows('receipts', `${id} %`), world.rows('receipts')]).toEqual([0, 2]);
});

it('keeps the time of a withdrawn declaration', async () => {
  const world = await newWorld();
  await world.run('govern', { name: 'shop', tables: [] });
  await world.ageTo(400);
  expect(world.rows('claims', 'govern named shop')).toBe(1);
});

it('drops old changes and the leases of dead processes, in passes that are hours apart', async () => {
  const world = await newWorld({ retention: { changeDays: 1 } });
  await world.ledger.commit([journal.put({ key: 'old', at: Date.now(), functionName: 'delta', changes: [] })]);
  await world.ledger.store.acquire({ holder: 'dead', keys: ['dead'] }, 10_000);
  await world.ledger.store.acquire({ holder: 'live', keys: ['live'] }, 10 * DAY * 60_000);
  await world.expireOn(0.9);
  expect([world.rows('leases', 'dead'), world.rows('leases', 'live')]).toEqual([0, 1]);

  const calls = (['read', 'page', 'commit', 'acquire', 'forget'] as const).map((one) =>
    vi.spyOn(world.ledger.store, one),
  );
  await world.expireOn(1.1);
  expect(calls.map(({ mock }) => mock.calls.length)).toEqual([1, 0, 0, 0, 0]);
  expect(world.rows('changes')).toBe(1);
  await world.expireOn(1.2);
  expect(world.rows('changes')).toBe(0);
});

it('spares a row that is written while a pass is deciding on it', async () => {
  const { ledger, rows } = await newWorld();
  const keys = Array.from({ length: 1200 }, (_, index) => `row ${index}`);
  await ledger.commit(keys.map((key) => checkpoints.put({ key, state: 1 })));
  vi.setSystemTime(instant(2));
  await forget(ledger, checkpoints, {
    before: instant(1),
    async isOver({ key }) {
      if (key === 'row 7') await ledger.commit([checkpoints.put({ key, state: 2 })]);
      return true;
    },
  });
  expect([rows('checkpoints'), rows('checkpoints', 'row 7')]).toEqual([1, 1]);
});
