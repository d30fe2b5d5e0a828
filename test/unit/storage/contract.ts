import { expect, it } from 'vitest';
import type { ListOptions, Storage } from '../../../shared/storage/storage.ts';
import { ObjectNotFound } from '../../../shared/storage/types.ts';

export interface StorageUnderTest {
  storage: Storage;
  /** An empty folder of the test's own. */
  root: string;
  put(path: string, content: string | Buffer): Promise<void>;
}

/** What every kind of storage must do alike. */
export function behavesAsStorage(setUp: () => Promise<StorageUnderTest>): void {
  async function list({ storage, root }: StorageUnderTest, options?: ListOptions) {
    const entries = [];
    for await (const entry of storage.list(`${root}/t`, options)) entries.push(entry);
    return entries.sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  it('lists what is directly in a folder, over several pages', async () => {
    const store = await setUp();
    for (const path of ['t/1', 't/2 +%41é&', 't/3', 't/sub/4', 't2/5']) await store.put(path, 'abc');
    expect(await list(store, { pageSize: 2 })).toMatchObject([
      { kind: 'object', name: '1', size: 3 },
      { kind: 'object', name: '2 +%41é&' },
      { kind: 'object', name: '3' },
      { kind: 'folder', name: 'sub' },
    ]);
    expect(await list(store, { after: '3' })).toEqual([{ kind: 'folder', name: 'sub' }]);
    expect(await list(store, { foldersOnly: true })).toEqual([{ kind: 'folder', name: 'sub' }]);
    expect(`${await store.storage.read(`${store.root}/t/2 +%41é&`)}`).toBe('abc');
  });

  it('reads whole objects, ranges and sizes', async () => {
    const { storage, root, put } = await setUp();
    const content = Buffer.from(Array.from({ length: 700_000 }, (_, index) => index % 251));
    await put('big', content);
    await put('empty', '');
    expect(content.equals(await storage.read(`${root}/big`))).toBe(true);
    expect(content.subarray(5, 600_000).equals(await storage.read(`${root}/big`, { start: 5, end: 600_000 }))).toBe(
      true,
    );
    expect(await storage.read(`${root}/big`, { start: 5, end: 5 })).toHaveLength(0);
    expect(await storage.read(`${root}/empty`)).toHaveLength(0);
    expect(await storage.sizeOf(`${root}/big`)).toBe(700_000);
  });

  it('tells what is missing from what is there', async () => {
    const store = await setUp();
    const { storage, root } = store;
    await store.put('t2/deep/down/file', '');
    expect(await list(store)).toEqual([]);
    expect([await storage.hasObjectsUnder(`${root}/t`), await storage.hasObjectsUnder(`${root}/t2`)]).toEqual([
      false,
      true,
    ]);
    expect([await storage.realFolder(`${root}/t`), await storage.realFolder(`${root}/t2`)]).toEqual([
      undefined,
      `${root}/t2`,
    ]);
    await expect(storage.read(`${root}/t`)).rejects.toThrow(ObjectNotFound);
    await expect(storage.sizeOf(`${root}/t`)).rejects.toThrow(ObjectNotFound);
  });
}
