import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { type FindOptions, findDeltaTables } from '../../../shared/sources/delta/find-tables.ts';
import { openStorage, type Storage } from '../../../shared/storage/storage.ts';
import { commitName } from './memory-log.ts';

const disk = openStorage({});
let base: string;

beforeEach(() => {
  base = mkdtempSync(join(tmpdir(), 'lakeline-find-'));
});
afterEach(() => rmSync(base, { recursive: true }));

function touch(path: string): void {
  mkdirSync(dirname(join(base, path)), { recursive: true });
  writeFileSync(join(base, path), '');
}

function makeTables(...tables: string[]): void {
  for (const table of tables) touch(`${table}/_delta_log/${commitName(0)}`);
}

async function find(root: string, storage: Storage = disk, options: FindOptions = {}): Promise<string[]> {
  const found: string[] = [];
  for await (const table of findDeltaTables(storage, `file://${base}/${root}`, options)) {
    found.push(table.slice(`file://${base}/`.length));
  }
  return found.sort();
}

function aroundList(around: (folder: string) => Promise<void> | void): Storage {
  return {
    ...disk,
    async *list(folder, options) {
      await around(folder);
      yield* disk.list(folder, options);
    },
  };
}

describe('findDeltaTables', () => {
  it('finds tables at any depth, and lists nothing of them but their log', async () => {
    makeTables('lake/a', 'lake/x.db/b 100%', 'lake/stray/c');
    touch('lake/a/day=1/part.parquet');
    touch('lake/stray/_delta_log/_last_checkpoint');
    const listed: string[] = [];
    const spy = aroundList((folder) => void listed.push(folder));
    expect(await find('lake', spy)).toEqual(['lake/a', 'lake/stray/c', 'lake/x.db/b 100%']);
    expect(listed.filter((folder) => folder.includes('/lake/a'))).toEqual([`file://${base}/lake/a/_delta_log`]);
  });

  it('finds a root that is itself a table', async () => {
    makeTables('a');
    expect(await find('a')).toEqual(['a']);
  });

  it('follows links once, prefers the real path, and does not climb out', async () => {
    makeTables('lake/z/real', 'outside/far', 'beside');
    const links = { 'lake/alias': 'z/real', 'lake/z/loop': '..', 'lake/up': '..', 'lake/self': 'self' };
    const outward = { 'lake/mount': '../outside', 'lake/mount2': '../outside', 'outside/back': '../lake' };
    for (const [link, target] of Object.entries({ ...links, ...outward })) symlinkSync(target, join(base, link));
    expect(await find('lake')).toEqual(['lake/mount/far', 'lake/z/real']);
  });

  it('refuses a root that is missing or a file, but not an empty one', async () => {
    touch('file');
    mkdirSync(join(base, 'empty'));
    await expect(find('missing')).rejects.toThrow(/no folder at .*missing/);
    await expect(find('file')).rejects.toThrow(/no folder at .*file/);
    expect(await find('empty')).toEqual([]);
  });

  it('reports a folder that it cannot read and goes on, or throws if nobody listens', async () => {
    makeTables('lake/a', 'lake/locked/b', 'lake/z');
    const denied = new Error('access denied');
    const locked = aroundList((folder) => {
      if (folder.includes('locked')) throw denied;
    });
    const reported: unknown[] = [];
    expect(await find('lake', locked, { onError: (...report) => reported.push(report) })).toEqual(['lake/a', 'lake/z']);
    expect(reported).toEqual([[`file://${base}/lake/locked`, denied]]);
    await expect(find('lake', locked)).rejects.toBe(denied);
  });

  it('bounds the listings in flight', async () => {
    makeTables(...Array.from({ length: 20 }, (_, index) => `lake/${index}`));
    let inFlight = 0;
    let most = 0;
    const counting = aroundList(async () => {
      most = Math.max(most, ++inFlight);
      await new Promise(setImmediate);
      inFlight--;
    });
    expect(await find('lake', counting, { concurrency: 3 })).toHaveLength(20);
    expect(most).toBe(3);
  });
});
