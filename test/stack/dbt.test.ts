import { expect, it, onTestFinished } from 'vitest';
import { fixture, fixtureJson } from '../e2e/dbt/project.ts';
import { openTestCatalog } from '../support/catalog.ts';
import { eventually, settingsFor, startServer, uniqueName } from '../support/lakeline.ts';
import { createBucket, createDatabase, notify, stack, uploadFolder } from './stack.ts';

it("applies a run on MinIO's own notifications, and a gate then finds nothing to do", async () => {
  const { s3Env, minioWebhook } = stack();
  const [catalog, bucket, service] = [await openTestCatalog(), await createBucket(), uniqueName('warehouse')];
  onTestFinished(() => catalog.close());
  const server = await startServer({
    ...settingsFor(catalog, { buckets: [bucket], dbt: { prefixes: [{ location: `s3://${bucket}/dbt`, service }] } }),
    ...s3Env,
    LAKELINE_LEDGER: await createDatabase(),
    LAKELINE_TOKEN: minioWebhook.token,
    PORT: String(minioWebhook.port),
  });
  onTestFinished(async () => void (await server.stop()));
  await notify(bucket, minioWebhook.arn);

  // Airflow's run ids have characters that a notification encodes.
  const folder = 'dbt/scheduled__2026-03-01T00:00:00+00:00';
  await uploadFolder(fixture('lakehouse-spark'), bucket, folder);
  await eventually(async () => {
    for (const { from, to, columns } of fixtureJson('lakehouse-spark/expected.json').edges) {
      const edge = await catalog.person.edge(`${service}.default.${from}`, `${service}.default.${to}`);
      expect(edge?.columnsLineage).toHaveLength(columns.length);
    }
    const test = `${service}.default.mart_finance.sales_by_city.city.unique_city_sales_city`;
    const results = await catalog.person.get(
      `/dataQuality/testCases/testCaseResults/${test}?startTs=1&endTs=9999999999999`,
    );
    expect(results?.data).toHaveLength(1);
  });
  const gate = await server.post('/functions/dbt', { location: `s3://${bucket}/${folder}` });
  expect(gate.json()).toMatchObject({ changes: [], failures: [] });
});
