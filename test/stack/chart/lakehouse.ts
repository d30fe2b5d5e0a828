import { type Json, openTestCatalog, type TestCatalog } from '../../support/catalog.ts';
import { DeltaLog } from '../../support/delta-log.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { type MarquezStandIn, startMarquez } from '../../support/marquez.ts';
import { tempFolder } from '../../support/temp.ts';
import { createBucket, createDatabase, stack, uploadFolder } from '../stack.ts';
import { secretOf } from './objects.ts';

/** All that an operator has before installing the chart. */
export interface Lakehouse {
  catalog: TestCatalog;
  marquez: MarquezStandIn;
  topicPrefix: string;
  /** The chart's values that lead to it. */
  values: object;
  secrets: Json[];
  /** Writes a Delta table, and tells no one. */
  addTable(): Promise<{ location: string; fqn: string }>;
  /** A finished run that read one table and wrote another. */
  runEvent(input: { location: string }, output: { location: string }): Json;
  close(): Promise<void>;
}

export async function openLakehouse(): Promise<Lakehouse> {
  const { s3Endpoint, s3Env, kafkaBrokers } = stack();
  const [catalog, marquez, bucket, ledger] = await Promise.all([
    openTestCatalog(),
    startMarquez(),
    createBucket(),
    createDatabase(),
  ]);
  const topicPrefix = uniqueName();
  const datasetAt = (location: string) => ({ namespace: `s3://${bucket}`, name: new URL(location).pathname.slice(1) });
  return {
    catalog,
    marquez,
    topicPrefix,
    values: {
      ledger: { secret: 'ledger' },
      openmetadata: { url: catalog.proxy.url },
      kafka: { brokers: kafkaBrokers.split(','), topicPrefix, partitions: 2 },
      s3: { endpoint: s3Endpoint, buckets: [bucket], credentials: { secret: 's3' } },
      marquez: { url: marquez.url },
    },
    secrets: [
      secretOf('ledger', { url: ledger }),
      secretOf('s3', s3Env),
      secretOf('openmetadata-admin', { username: 'admin', password: 'admin' }),
    ],
    async addTable() {
      const name = uniqueName();
      await uploadFolder(new DeltaLog(tempFolder()).append(3).folder, bucket, `sales.db/${name}`);
      return { location: `s3://${bucket}/sales.db/${name}`, fqn: `hive.default.sales.${name}` };
    },
    runEvent: (input, output) => ({
      eventType: 'COMPLETE',
      eventTime: new Date().toISOString(),
      producer: 'https://example.com/test',
      schemaURL: 'https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent',
      run: { runId: crypto.randomUUID() },
      job: { namespace: 'test', name: uniqueName() },
      inputs: [datasetAt(input.location)],
      outputs: [datasetAt(output.location)],
    }),
    async close() {
      await Promise.all([catalog.close(), marquez.close()]);
    },
  };
}
