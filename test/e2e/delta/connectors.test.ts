// The official connectors PUT a whole table as the ingestion bot, and skip it while its sourceHash is theirs.
import { expect, it } from 'vitest';
import { field } from '../../support/delta-log.ts';
import { sharedLake } from '../../support/lake.ts';
import { type LakeTable, namesOf } from '../../support/lake-table.ts';

const lake = await sharedLake();
const SOURCE_HASH = '0123456789abcdef0123456789abcdef';

const METADATA = {
  description: 'From the log',
  partitionColumns: ['region'],
  fields: [field('id', 'long', { comment: 'Key' }), field('region', 'string'), field('price', 'decimal(10,2)')],
};
const RESPELT = [
  { name: 'id', dataType: 'BIGINT', dataTypeDisplay: 'int64' },
  { name: 'region', dataType: 'VARCHAR', dataLength: 1, dataTypeDisplay: 'varchar' },
  { name: 'price', dataType: 'NUMERIC', precision: 10, scale: 2, dataTypeDisplay: 'numeric(10,2)' },
];
const PLACEHOLDER = [{ name: 'col', dataType: 'ARRAY', arrayDataType: 'STRING', dataTypeDisplay: 'array<string>' }];

async function connectorPuts(table: LakeTable, columns: object[]): Promise<void> {
  const { name, databaseSchema } = await table.entity();
  const body = { name, databaseSchema: databaseSchema.fullyQualifiedName, columns, sourceHash: SOURCE_HASH };
  await lake.catalog.bot.put('/tables', { ...body, tableType: 'Regular' });
}

it('restores the location and partitions that a PUT wipes, and leaves its spelling of types', async () => {
  const { table } = await lake.published(METADATA);
  for (let turn = 0; turn < 3; turn++) {
    await connectorPuts(table, RESPELT);
    await table.call();
    expect(await table.entity()).toMatchObject({
      sourceHash: SOURCE_HASH,
      locationPath: table.location,
      description: 'From the log',
      tablePartition: { columns: [{ columnName: 'region' }] },
      columns: RESPELT.map(({ name, dataType }) => ({ name, dataType })),
      extension: { deltaVersion: 0 },
    });
    expect(await lake.writesDuring(() => table.call())).toEqual([]);
  }
});

it('replaces the placeholder each time that the Hive connector puts it back, comments included', async () => {
  const { table, log } = await lake.published(METADATA);
  for (let turn = 0; turn < 2; turn++) {
    await connectorPuts(table, PLACEHOLDER);
    log.append();
    const entity = await table.publish();
    expect(namesOf(entity.columns)).toEqual(['id', 'region', 'price']);
    expect([entity.columns[0].description, entity.sourceHash]).toEqual(['Key', SOURCE_HASH]);
    expect(await lake.writesDuring(() => table.call())).toEqual([]);
  }
});

it('repairs what a PUT wiped at the next sync, though the log has not moved', async () => {
  const { table } = await lake.published(METADATA);
  await connectorPuts(table, PLACEHOLDER);
  await lake.sync(table.location);
  const entity = await table.entity();
  expect([namesOf(entity.columns), entity.locationPath]).toEqual([['id', 'region', 'price'], table.location]);
});

it('writes no sourceHash of its own', async () => {
  const { table, log } = await lake.published(METADATA);
  log.alter({ fields: METADATA.fields.toReversed() });
  expect((await table.publish()).sourceHash).toBeUndefined();
});
