import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it } from 'vitest';
import { copyFixtureLog, expectedOf } from '../../support/delta-fixtures.ts';
import { commitName, DeltaLog } from '../../support/delta-log.ts';
import { ownLake, sharedLake } from '../../support/lake.ts';

const REMOVED = 's3:ObjectRemoved:Delete';
const lake = await sharedLake();
afterEach(() => {
  lake.s3.fault = undefined;
});

it('soft-deletes a table whose log is gone, once', async () => {
  const { table, log } = await lake.published();
  log.drop();
  expect((await table.publish(REMOVED)).deleted).toBe(true);
  expect(await lake.writesDuring(() => table.publish(REMOVED))).toEqual([]);
});

it('brings back the same entity, with its curation, when a log appears there again', async () => {
  const { table, log } = await lake.published();
  await table.curate('', { description: 'By a person' });
  log.drop();
  const { id } = await table.publish(REMOVED);
  new DeltaLog(table.folder).append(2);
  expect(await table.publish()).toMatchObject({
    id,
    deleted: false,
    description: 'By a person',
    extension: { deltaRowCount: 2 },
  });
});

it('restores a table that a person deleted only on a newer commit', async () => {
  const { table, log } = await lake.published();
  await lake.catalog.person.delete(`/tables/${(await table.entity()).id}`);
  expect((await table.publish()).deleted).toBe(true);
  await table.call();
  expect((await table.entity()).deleted).toBe(true);
  log.append();
  expect(await table.publish()).toMatchObject({ deleted: false, extension: { deltaVersion: 1 } });
});

it('takes log cleanup for no drop', async () => {
  const table = lake.place();
  copyFixtureLog('rs_stale_last_checkpoint', table.folder);
  await table.publish();
  for (const version of [0, 1]) rmSync(join(table.folder, '_delta_log', commitName(version)));
  expect(await table.publish(REMOVED)).toMatchObject({
    deleted: false,
    extension: { deltaRowCount: expectedOf('rs_stale_last_checkpoint').numRecords },
  });
});

it.each([
  ['a 403', 403, 'parked'],
  ['a 500', 500, 'waiting'],
  ['a dropped connection', 'reset', 'waiting'],
  ['a proxy’s page', 'html', 'waiting'],
] as const)('takes %s from storage for no drop, and catches up afterwards', async (_, fault, cause) => {
  const { table, log } = await lake.published();
  log.append();
  lake.s3.fault = fault;
  expect(await lake.writesDuring(() => table.notify(REMOVED))).toEqual([]);
  expect(await lake.problemsAbout(table.location)).toMatchObject([{ cause }]);

  lake.s3.fault = undefined;
  await lake.untilApplied();
  await (await lake.server()).post('/functions/reconcile');
  expect(await table.entity()).toMatchObject({ deleted: false, extension: { deltaVersion: 1 } });
  expect(await lake.problemsAbout(table.location)).toEqual([]);
});

it('creates nothing for the removal of a log that it never saw', async () => {
  expect(await lake.writesDuring(() => lake.place().publish(REMOVED))).toEqual([]);
});

it('notices a drop at a sync, but not while storage refuses or the bucket is missing', async () => {
  const own = await ownLake();
  const [dropped, kept] = [own.create(), own.create()];
  const deleted = async () => [(await dropped.table.entity()).deleted, (await kept.table.entity()).deleted];
  await own.sync();
  dropped.log.drop();
  own.s3.fault = 403;
  expect(await own.run(['sync', own.root])).toMatchObject({ code: 1, stderr: expect.stringContaining('403') });
  expect(await deleted()).toEqual([false, false]);

  own.s3.fault = undefined;
  await own.sync();
  expect(await deleted()).toEqual([true, false]);

  rmSync(own.folder(), { recursive: true });
  expect(await own.run(['sync', own.root])).toMatchObject({ code: 1, stderr: expect.stringContaining('not exist') });
  expect(await deleted()).toEqual([true, false]);
});
