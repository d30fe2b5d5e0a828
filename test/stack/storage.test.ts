import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { findDeltaTables } from '../../shared/sources/delta/find-tables.ts';
import { readDeltaTable } from '../../shared/sources/delta/read-table.ts';
import { openStorage } from '../../shared/storage/storage.ts';
import { add, CREATE } from '../unit/delta/actions.ts';
import { commitName, FIXTURES, lines } from '../unit/delta/memory-log.ts';
import { behavesAsStorage } from '../unit/storage/contract.ts';
import { freePort } from './servers.ts';
import { createBucket, s3Client, stack, uploadFolder } from './stack.ts';

beforeEach(() => {
  for (const [name, value] of Object.entries(stack().s3Env)) vi.stubEnv(name, value);
  vi.stubEnv('AWS_PROFILE', undefined);
});
afterEach(() => vi.unstubAllEnvs());

function open(endpoint = stack().s3Endpoint) {
  const storage = openStorage({ endpoint });
  onTestFinished(() => storage.close());
  return storage;
}

async function setUp() {
  const bucket = await createBucket();
  async function put(Key: string, content: string | Buffer) {
    await s3Client().send(new PutObjectCommand({ Bucket: bucket, Key, Body: Buffer.from(content) }));
  }
  return { storage: open(), root: `s3://${bucket}`, bucket, put };
}

describe('storage on MinIO', () => {
  behavesAsStorage(setUp);

  it('counts folder markers as no objects, and as no log', async () => {
    const { storage, root, put } = await setUp();
    await put('t/_delta_log/', '');
    expect(await storage.hasObjectsUnder(`${root}/t`)).toBe(false);
    expect(await readDeltaTable(storage, `${root}/t`, { stats: 'none' })).toBeUndefined();
  });

  it('finds and reads every sample table', async () => {
    const { storage, root, bucket } = await setUp();
    await uploadFolder(FIXTURES, bucket, 'a +b%20c');
    let found = 0;
    for await (const table of findDeltaTables(storage, root)) {
      const name = table.slice(`${root}/a +b%20c/`.length);
      const { oracle: _, ...expected } = JSON.parse(readFileSync(join(FIXTURES, name, 'expected.json'), 'utf8'));
      expect((await readDeltaTable(storage, table, { stats: 'bounds' }))?.facts, name).toMatchObject(expected);
      found++;
    }
    expect(found).toBe(28);
  });

  it('catches up on a table at the top of a bucket, and notices a commit written again', async () => {
    const { storage, root, put } = await setUp();
    const commit = (version: number, actions: object[]) => put(`_delta_log/${commitName(version)}`, lines(actions));
    await commit(0, [...CREATE, add('a', 1)]);
    const first = await readDeltaTable(storage, root, { stats: 'nulls' });
    await commit(1, [add('b', 2)]);
    const reads = vi.spyOn(storage, 'read');
    const second = await readDeltaTable(storage, root, { stats: 'nulls', previous: first?.memo });
    expect(reads.mock.calls).toEqual([[`${root}/_delta_log/${commitName(1)}`]]);
    await commit(1, [add('b', 5)]);
    const third = await readDeltaTable(storage, root, { stats: 'nulls', previous: second?.memo });
    expect([first, second, third].map((read) => read?.facts.numRecords)).toEqual([1, 3, 6]);
  });

  it('names a missing bucket, a refusal and an outage', async () => {
    const { root } = await setUp();
    const read = (table: string, endpoint?: string) => readDeltaTable(open(endpoint), table, { stats: 'none' });
    await expect(read(`${root}-not/t`)).rejects.toThrow(/the bucket .*-not does not exist/);
    await expect(read(`${root}/t`, `http://127.0.0.1:${await freePort()}`)).rejects.toThrow(
      /unreachable.*ECONNREFUSED/,
    );
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'wrong');
    await expect(read(`${root}/t`)).rejects.toThrow(/access denied \(403/);
  });
});
