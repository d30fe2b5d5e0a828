import { startMinio } from '../../stack/servers.ts';
import type { Turn } from './bench.ts';
import type { Catalog } from './catalog.ts';
import { checkEach } from './checks.ts';
import { afterAppends, appendText, checkTotals, commitKey, notificationOf } from './delta.ts';
import { objectStore } from './stack.ts';

const WIDE = 20;
const Bucket = 'tables';

const folderOf = (table: number) => `db${table % 100}.db/t${table}`;

/** Delta tables of 20 columns, on a MinIO that goes when the turn ends. */
export async function newLake(turn: Turn) {
  const minio = await startMinio();
  turn.defer(minio.stop);
  const { s3, env } = objectStore(minio.endpoint);
  const commits = new Map<number, number>();
  const locationOf = (table: number) => `s3://${Bucket}/${folderOf(table)}`;
  const keyOf = (table: number, version: number) => `${folderOf(table)}/${commitKey(version)}`;
  await s3.createBucket({ Bucket });
  return {
    env,
    /** Every table shows all its commits. */
    check: (catalog: Catalog) =>
      checkEach(commits, ([table, count]) =>
        checkTotals(
          catalog,
          locationOf(table),
          afterAppends(count),
          `${catalog.services.hive}.default.db${table % 100}.t${table}`,
        ),
      ),
    /** Writes a table's next commit, and gives MinIO's notification of it. */
    async commit(table: number): Promise<{ value: string }> {
      const version = commits.get(table) ?? 0;
      commits.set(table, version + 1);
      await s3.putObject({ Bucket, Key: keyOf(table, version), Body: appendText(version, WIDE) });
      return { value: notificationOf(locationOf(table), version) };
    },
  };
}
