import { expect, it, onTestFinished } from 'vitest';
import { ownSite } from '../e2e/lineage/site.ts';
import { startMarquez } from '../support/marquez.ts';
import { lifecycle, Run, withFacets } from '../support/openlineage.ts';
import { loadMetastoreDump } from './metastore-dump.ts';

it('believes the metastore before an old write or DROP in a backfill', async () => {
  const [site, marquez] = [await ownSite(), await startMarquez()];
  onTestFinished(() => marquez.close());
  const [there, gone] = [site.table(['id'], 'managed_delta', 'kinds'), site.table(['id'], 'long_gone', 'kinds')];
  marquez.store([
    ...new Run('load').succeeds(0, { outputs: [there, gone] }),
    ...new Run('drop').succeeds(5, { outputs: [withFacets(there, lifecycle('DROP'))] }),
  ]);

  const env = { MARQUEZ_URL: marquez.url, HIVE_METASTORE_DATABASE_URL: await loadMetastoreDump() };
  const result = await site.lake.run(['backfill'], env);

  expect(result.code, result.stderr).toBe(0);
  expect([await site.isLive(there), await site.isLive(gone)]).toEqual([true, false]);
});
