import { CopyObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { expect, it } from 'vitest';
import { tagsOf } from '../support/lake-table.ts';
import { eventually, lakeline, tempConfig } from '../support/lakeline.ts';
import { lifecycle, Run, symlink, withFacets } from '../support/openlineage.ts';
import { factsIn } from './delta-rs.ts';
import { deltaEvents, problemsAbout, realLake } from './real-lake.ts';
import { s3Client } from './stack.ts';

it('takes a commit on MinIO through Kafka to a curated table, beside its backup, dev copy and trash', async () => {
  const lake = await realLake('kafka');
  const { bucket, prefix, deltaRs, catalog } = lake;
  const at = (folder: string) => `s3://${bucket}/${folder}/sales.db/orders`;
  async function copyTo(folder: string): Promise<void> {
    const { Contents = [] } = await s3Client().send(new ListObjectsV2Command({ Bucket: bucket, Prefix: 'prod/' }));
    for (const { Key = '' } of Contents) {
      const copy = { Bucket: bucket, CopySource: `${bucket}/${Key}`, Key: Key.replace('prod', folder) };
      await s3Client().send(new CopyObjectCommand(copy));
    }
  }
  await deltaRs.append(at('prod'), 3);
  for (const folder of ['backup', 'dev', '.Trash']) await copyTo(folder);
  await deltaRs.append(at('prod'), 4, 'price');
  const label = { tagFQN: 'PII.Sensitive', source: 'Classification', labelType: 'Manual', state: 'Confirmed' };
  const columns = [
    { name: 'id', dataType: 'BIGINT' },
    { name: 'name', dataType: 'STRING' },
    { name: 'price', dataType: 'DOUBLE', description: 'By a person', tags: [label] },
  ];
  await catalog.person.createTable(lake.fqnOf('orders').split('.'), columns, { sourceHash: 'crawler' });
  const found = await lake.entityOf('orders');

  expect((await lakeline(['sync', `s3://${bucket}`], lake.env)).stdout).toContain('1 left out');
  expect(await lake.entityOf('orders')).toEqual(found);
  const [tie] = (await lakeline(['problems', '--json'], lake.env)).json();
  expect(tie.message).toContain('It is a tie');

  const LAKELINE_CONFIG = tempConfig({
    services: { hive: prefix, delta: `${prefix}-paths` },
    buckets: [bucket],
    ...tie.rule,
  });
  const server = await lake.serve({ LAKELINE_CONFIG });
  await deltaRs.append(at('dev'), 100, 'scratch');
  const inDev = withFacets(
    { namespace: `s3://${bucket}`, name: 'dev/sales.db/orders' },
    symlink('hive://hms-dev:9083', 'sales.orders'),
    lifecycle('DROP'),
  );
  expect(
    (await server.post('/api/v1/lineage', new Run('cleanup').event('COMPLETE', 0, { outputs: [inDev] }))).status,
  ).toBeLessThan(300);
  await deltaRs.append(at('prod'), 5, 'discount');

  const facts = await deltaRs.facts(at('prod'));
  await eventually(async () => {
    expect(factsIn(await lake.entityOf('orders'))).toEqual(facts);
    expect(await problemsAbout(server, 'hms-dev')).not.toEqual([]);
  });
  const orders = await lake.entityOf('orders');
  expect(orders).toMatchObject({ id: found.id, deleted: false, locationPath: at('prod') });
  expect([orders.columns[2].description, tagsOf(orders.columns[2])]).toEqual(['By a person', ['PII.Sensitive']]);
  expect(await deltaEvents(server, 'applied')).toBeGreaterThan(0);
});
