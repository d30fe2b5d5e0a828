import { mkdir, mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { openStorage } from '../../../shared/storage/storage.ts';
import { behavesAsStorage } from './contract.ts';

async function setUp() {
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'lakeline-disk-')));
  onTestFinished(() => rm(folder, { recursive: true }));
  async function put(path: string, content: string | Buffer) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
  return { storage: openStorage({}), root: `file://${folder}`, folder, put };
}

describe('storage on disk', () => {
  behavesAsStorage(setUp);

  it('counts empty folders as no objects', async () => {
    const { storage, root, folder } = await setUp();
    await mkdir(join(folder, 't/_delta_log'), { recursive: true });
    expect(await storage.hasObjectsUnder(`${root}/t`)).toBe(false);
  });

  it('names the location and cause of a failure', async () => {
    const { storage, root } = await setUp();
    await expect(storage.read(root, { start: 0, end: 1 })).rejects.toThrow(`Cannot read ${root}: EISDIR`);
  });
});
