import { describe, expect, it } from 'vitest';
import type { DeltaMemo, DeltaRead } from '../../../shared/sources/delta/read-table.ts';
import { add, CREATE, commitInfo, field, MAPPED, metaData, protocol, remove, struct, zOrder } from './actions.ts';
import { commitName, MemoryLog } from './memory-log.ts';

const versionsOf = ({ commits }: DeltaRead) => commits.map(({ version }) => version);
const checkpointed = () => new MemoryLog().checkpoint(5, ...CREATE, add('a')).commit(6, add('b'));

describe('a read with a memo', () => {
  it('opens no file when nothing is new', async () => {
    const log = checkpointed();
    const first = await log.readTable();
    expect(await log.readTable('nulls', first.memo)).toEqual({ ...first, commits: [] });
    expect(log.opened).toEqual([]);
  });

  it('opens only the new commits after plain appends', async () => {
    const log = checkpointed();
    const { memo } = await log.readTable();
    const rowIds = { domainMetadata: { domain: 'delta.rowTracking', configuration: '{}', removed: false } };
    log.commit(7, commitInfo('WRITE'), add('c', 3), rowIds).commit(8, { txn: { appId: 'x', version: 1 } });
    const read = await log.readTable('nulls', memo);
    expect(read.facts).toMatchObject({ version: 8, numFiles: 3, numRecords: 5 });
    expect(versionsOf(read)).toEqual([7, 8]);
    expect(log.opened.sort()).toEqual([commitName(7), commitName(8)]);
  });

  it.each([
    ['a remove', [remove('a')], 1],
    ['recomputed stats', [add('a', 1, { dataChange: false })], 2],
    ['a restore of a live file', [commitInfo('RESTORE'), add('a')], 2],
  ])('replays after %s', async (_, actions, numFiles) => {
    const log = checkpointed();
    const { memo } = await log.readTable();
    const read = await log.commit(7, ...actions).readTable('nulls', memo);
    expect(read.facts.numFiles).toBe(numFiles);
    expect(versionsOf(read)).toEqual([7]);
  });

  it('corrects, at the next checkpoint, a live file that an append added again', async () => {
    const log = checkpointed();
    const first = await log.readTable();
    const { memo } = await log.commit(7, add('a')).readTable('nulls', first.memo);
    log.checkpoint(7, ...CREATE, add('a'), add('b'));
    expect((await log.readTable('nulls', memo)).facts.numFiles).toBe(2);
  });

  it.each([0, 1, 2])('notices a table made anew that has reached version %i', async (version) => {
    const log = MemoryLog.of([...CREATE, zOrder('a')], [add('a')]);
    const { memo } = await log.readTable();
    log.remove(/./).commit(0, protocol(), metaData([field('a')], { id: 'second' }));
    for (let next = 1; next <= version; next++) log.commit(next, add(`${next}`, 7));
    const read = await log.readTable('nulls', memo);
    expect(read.facts).toMatchObject({ id: 'second', version, numRecords: 7 * version, zOrderBy: [] });
    expect(read.commits).toHaveLength(version + 1);
  });

  it('notices an older file that a copy overwrites last', async () => {
    const log = checkpointed();
    const { memo } = await log.readTable();
    log.checkpoint(5, protocol(), metaData([field('a')], { id: 'second' }));
    expect((await log.readTable('nulls', memo)).facts).toMatchObject({ id: 'second', numFiles: 1 });
  });

  it('reports the commits before a new checkpoint too, but no more than 1,000', async () => {
    const log = MemoryLog.of(CREATE);
    const { memo } = await log.readTable();
    for (let version = 1; version <= 1200; version++) log.commit(version);
    const newest = Array.from({ length: 1000 }, (_, index) => 201 + index);
    expect(versionsOf(await log.readTable('nulls', memo))).toEqual(newest);
    expect(versionsOf(await log.checkpoint(1190, ...CREATE).readTable('nulls', memo))).toEqual(newest);
  });

  it('follows the level of stats, and keeps values only for bounds', async () => {
    const stats = { numRecords: 2, minValues: { a: 4711 }, maxValues: { a: 4712 }, nullCount: { a: 0 } };
    const log = MemoryLog.of([...CREATE, add('a', stats)]);
    const none = await log.readTable('none');
    const bounds = await log.readTable('bounds', none.memo);
    const nulls = await log.readTable('nulls', bounds.memo);
    expect([none, bounds, nulls].map(({ facts }) => facts.columnStats)).toEqual([
      [],
      [{ name: 'a', nullCount: 0, min: 4711, max: 4712 }],
      [{ name: 'a', nullCount: 0 }],
    ]);
    expect(JSON.stringify([none.memo, nulls.memo])).not.toMatch(/\b471[12]\b/);
    expect(nulls.commits).toEqual([]);
  });

  it.each([{ format: 2 }, { totals: 'none' }])('reads in full when the memo has %j', async (change) => {
    const log = checkpointed();
    const first = await log.readTable();
    expect(await log.readTable('nulls', { ...first.memo, ...change } as DeltaMemo)).toEqual(first);
  });

  it('takes the Z-order from a memo as format 1 was first stored', async () => {
    const stored: DeltaMemo = {
      format: 1,
      stats: 'bounds',
      log: { start: 0, fingerprint: 'a', lastCommitFingerprint: 'b' },
      protocol: { minReaderVersion: 1, minWriterVersion: 2, readerFeatures: [], writerFeatures: [] },
      metaData: { ...metaData().metaData, name: null, description: null },
      clusteringColumns: [],
      zOrderBy: ['a'],
      lastCommit: { version: 2, timestamp: 1, operation: 'WRITE', rows: { inserted: 1 } },
      totals: { files: 1, bytes: 100, rows: 1, columns: [{ nulls: 0, min: { value: 1, exact: true }, max: null }] },
    };
    expect((await checkpointed().readTable('bounds', stored)).facts.zOrderBy).toEqual(['a']);
  });
});

describe('the Z-order', () => {
  const named = (top: string, inner: string, ...more: object[]) =>
    metaData([field(top, struct(field(inner, 'long', 'p2')), 'p1'), ...more], MAPPED);
  const before = [protocol(), named('geo', 'zip.code', field('b', 'long', 'p3'))];
  const after = [protocol(), named('place', 'zip', field('b', 'long', 'p4'))];
  const ordered = () => MemoryLog.of(before, [zOrder('GEO.`zip.code`', 'b')], [zOrder()]);
  const zOrderOf = async (log: MemoryLog, memo?: DeltaMemo) => (await log.readTable('none', memo)).facts.zOrderBy;

  it('is found before the checkpoint, past a plain OPTIMIZE and a damaged commit', async () => {
    const log = ordered()
      .put(commitName(3), '{')
      .commit(4)
      .checkpoint(4, ...before);
    expect(await zOrderOf(log)).toEqual(['geo.zip.code', 'b']);
  });

  it('follows a rename, and forgets a column that was dropped and added again', async () => {
    expect(await zOrderOf(ordered().commit(3, ...after))).toEqual(['place.zip']);
  });

  it('takes the names of its time from an older checkpoint when commit 0 has expired', async () => {
    const log = ordered()
      .checkpoint(1, ...before)
      .commit(3, ...after)
      .checkpoint(3, ...after);
    expect(await zOrderOf(log.remove(/^0{20}/))).toEqual(['place.zip']);
  });

  it('outlives its commit, and follows a rename whose commit has expired too', async () => {
    const log = MemoryLog.of([protocol(), named('geo', 'code')], [zOrder('geo.code')]);
    const { memo } = await log.readTable('none');
    log.remove(/./).checkpoint(9, ...after);
    expect(await zOrderOf(log)).toEqual([]);
    expect(await zOrderOf(log, memo)).toEqual(['place.zip']);
  });

  it('ends with REPLACE TABLE', async () => {
    const log = MemoryLog.of(CREATE, [zOrder('a')]);
    const { memo } = await log.readTable('none');
    log.commit(2, metaData([field('a')], { id: 'second' }));
    expect([await zOrderOf(log), await zOrderOf(log, memo)]).toEqual([[], []]);
  });
});
