import assert from 'node:assert/strict';
import type { Json } from '../../support/catalog.ts';
import { commitName } from '../../support/delta-log.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { commitNotification } from '../../support/minio-notification.ts';
import type { Turn } from './bench.ts';
import type { Catalog } from './catalog.ts';
import { checkEach } from './checks.ts';

export const APPENDED_ROWS = 7;

export const commitKey = (version: number) => `_delta_log/${commitName(version)}`;

export function notificationOf(location: string, version: number): string {
  const notification = commitNotification(location, version);
  notification.Records[0].eventTime = new Date().toISOString();
  return JSON.stringify(notification);
}

/** A commit that adds one file. The first of a table also creates it. */
export function appendText(version: number, columns = 1): string {
  const schemaString = JSON.stringify({
    type: 'struct',
    fields: Array.from({ length: columns }, (_, index) => ({
      name: index ? `c${index}` : 'id',
      type: 'long',
      nullable: true,
      metadata: {},
    })),
  });
  const creation = [
    { protocol: { minReaderVersion: 1, minWriterVersion: 2 } },
    {
      metaData: {
        id: uniqueName(),
        format: { provider: 'parquet' },
        schemaString,
        partitionColumns: [],
        configuration: {},
      },
    },
  ];
  const stats = JSON.stringify({ numRecords: APPENDED_ROWS });
  const add = {
    path: `${version}.parquet`,
    partitionValues: {},
    size: 1,
    modificationTime: 0,
    dataChange: true,
    stats,
  };
  const actions = [
    { commitInfo: { timestamp: Date.now(), operation: 'WRITE' } },
    ...(version === 0 ? creation : []),
    { add },
  ];
  return actions.map((action) => `${JSON.stringify(action)}\n`).join('');
}

/** The place of a table on MinIO, in a bucket that goes when the turn ends. */
export async function newTable(turn: Turn) {
  const [{ s3, env }, Bucket] = [await turn.stack.minio(), uniqueName('bench')];
  const keys: string[] = [];
  const keyOf = (name: string) => keys[keys.push(`table/${name}`) - 1];
  await s3.createBucket({ Bucket });
  turn.defer(async () => {
    await checkEach(keys, async (Key) => void (await s3.deleteObject({ Bucket, Key })));
    await s3.deleteBucket({ Bucket });
  });
  return {
    env,
    location: `s3://${Bucket}/table`,
    copy: (name: string, CopySource: string) => s3.copyObject({ Bucket, Key: keyOf(name), CopySource }),
    async append(version: number): Promise<void> {
      await s3.putObject({ Bucket, Key: keyOf(commitKey(version)), Body: appendText(version) });
    },
  };
}

/** The entity of a table that only its path names. */
export const fqnAt = ({ services }: Catalog, location: string) =>
  `${services.delta}.default.${location.slice('s3://'.length).replace('/', '.')}`;

export async function checkTotals(
  catalog: Catalog,
  location: string,
  truth: Json,
  fqn = fqnAt(catalog, location),
): Promise<void> {
  const table = await catalog.client.table(fqn);
  const { deltaVersion, deltaFileCount, deltaSizeBytes, deltaRowCount } = table?.extension ?? {};
  const held = {
    version: deltaVersion,
    numFiles: deltaFileCount,
    sizeInBytes: deltaSizeBytes,
    numRecords: deltaRowCount,
  };
  assert.deepEqual(held, totalsOf(truth));
  assert.equal((await catalog.client.latestProfile(table.fullyQualifiedName))?.rowCount, truth.numRecords);
}

export function totalsOf({ version, numFiles, sizeInBytes, numRecords }: Json) {
  return { version, numFiles, sizeInBytes, numRecords };
}

/** The totals of a table after this many appends, starting from none. */
export function afterAppends(
  appends: number,
  before: Json = { version: -1, numFiles: 0, sizeInBytes: 0, numRecords: 0 },
) {
  return {
    version: before.version + appends,
    numFiles: before.numFiles + appends,
    sizeInBytes: before.sizeInBytes + appends,
    numRecords: before.numRecords + appends * APPENDED_ROWS,
  };
}
