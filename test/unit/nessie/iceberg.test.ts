import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { toSourceColumns } from '../../../shared/catalog/columns/source-column.ts';
import { parseExactJson } from '../../../shared/sources/iceberg/exact-json.ts';
import { readMetadataFile } from '../../../shared/sources/iceberg/metadata-file.ts';
import { type CurrentIds, tableIn } from '../../../shared/sources/iceberg/table.ts';
import { viewIn } from '../../../shared/sources/iceberg/view.ts';
import type { Json } from '../../support/catalog.ts';
import { fixtureBytes } from '../../support/nessie-fixtures.ts';
import { field, tableMetadata } from '../../support/nessie-metadata.ts';

function read(bytes: Buffer, maxBytes?: number): Promise<unknown> {
  async function* stream() {
    yield* [bytes.subarray(0, 1), bytes.subarray(1)];
  }
  return readMetadataFile({ stream }, 's3://bucket/t.metadata.json', maxBytes);
}
const captured = async (name: string, current?: CurrentIds) => tableIn(await read(fixtureBytes(name)), current);
const made = (extra: Json, fields = [field(1, 'id')]) =>
  tableIn(parseExactJson(tableMetadata('s3://bucket/t', { fields, extra })));
const namesOf = ({ fields }: { fields: { name: string }[] }) => fields.map(({ name }) => name);

describe('a captured table', () => {
  it('has only the columns of its current schema, with their field ids', async () => {
    const table = await captured('metadata/12-orders.json');
    expect(namesOf(table)).toEqual(['order_id', 'placed_at', 'region', 'amount', 'qty', 'channel']);
    expect(table.fields.map(({ id }) => id)).toEqual(['1', '2', '3', '4', '5', '7']);
  });

  it("takes Nessie's word on what is current, where the file has it", async () => {
    const earlier = await captured('metadata/12-orders.json', { schemaId: 0, specId: 0, sortOrderId: 9 });
    expect(namesOf(earlier)).toEqual(['order_id', 'placed_at', 'region', 'amt', 'qty', 'legacy']);
    expect(earlier.partitioning).toEqual(['day(placed_at)', 'region']);
    expect(earlier.sortOrder).toEqual(['placed_at desc nulls last', 'order_id asc nulls first']);
  });

  it('has the totals of two appends, though the file keeps one snapshot', async () => {
    expect((await captured('metadata/08-orders.json')).snapshot?.rowCount).toBe(5);
  });

  it('keeps every digit of a snapshot id', async () => {
    expect((await captured('metadata/16-orders.json')).snapshot?.id).toBe('2090614124193193691');
  });

  it('has no row count while delete files apply, and ignores a branch inside the table', async () => {
    const { snapshot } = await captured('spark/hits.gz.metadata.json', { snapshotId: '-1' });
    expect(snapshot).toEqual({ id: '8608079539111198067', timestamp: 1798178458744, sizeInBytes: 2945 });
  });

  it("has every type of format 2 in the catalog's terms", async () => {
    const columns = toSourceColumns((await captured('metadata/02-all_types.json')).fields);
    expect(columns.map(({ dataType }) => dataType).join(' ')).toBe(
      'BOOLEAN INT BIGINT FLOAT DOUBLE DECIMAL DATE TIME TIMESTAMP TIMESTAMPZ STRING UUID BINARY BINARY STRUCT ARRAY ARRAY MAP STRING',
    );
    expect(Object.fromEntries(columns.map((column) => [column.name, column]))).toMatchObject({
      c_decimal: { precision: 38, scale: 9 },
      c_fixed: { dataLength: 16 },
      c_struct: { children: [{ description: 'Nested doc' }, { children: [{ name: 'lat', required: true }] }] },
      c_list_struct: { arrayDataType: 'STRUCT', children: [{ name: 'sku' }, { name: 'n' }] },
      c_map: { dataTypeDisplay: 'map<string,array<bigint>>' },
    });
  });
});

describe('a captured view', () => {
  it('has its columns and SQL', async () => {
    const view = viewIn(await read(fixtureBytes('metadata/14-eu_orders.json')));
    expect(namesOf(view)).toEqual(['order_id', 'amount']);
    expect(view.sql).toBe("SELECT order_id, amount FROM orders WHERE region = 'eu'");
  });

  it('is unzipped whatever its name, and has the version that Nessie names, without field ids', async () => {
    const json = await read(fixtureBytes('spark/de_hits.gz.metadata.json'));
    expect(viewIn(json).fields).toMatchObject([{ name: 'id', id: undefined }, { name: 'ts' }]);
    expect(viewIn(json, 1).sql).toBe("SELECT id FROM n.web.hits WHERE geo.country = 'de'");
  });
});

describe('the formats', () => {
  it('reads format 1 with one schema, a bare partition spec and a removed partition field', () => {
    const table = tableIn({
      'format-version': 1,
      location: 's3a://bucket/t/',
      schema: { type: 'struct', fields: [field(1, 'x'), field(2, 'y')] },
      'partition-spec': [
        { transform: 'void', 'source-id': 1 },
        { transform: 'identity', 'source-id': 2 },
      ],
      'current-snapshot-id': 7,
      snapshots: [{ 'snapshot-id': 7, summary: { 'total-records': '3' } }],
    });
    expect(table).toMatchObject({ location: 's3://bucket/t', partitioning: ['y'], snapshot: { rowCount: 3 } });
  });

  it('reads the types and many-column transforms of format 3', () => {
    const types = ['timestamp_ns', 'timestamptz_ns', 'variant', 'unknown', 'geometry(srid:4326)', 'geography(a, b)'];
    const specs = [{ 'spec-id': 0, fields: [{ transform: 'bucket[8]', 'source-ids': [1, 2] }] }];
    const table = made(
      { 'format-version': 3, 'partition-specs': specs, 'current-snapshot-id': null },
      types.map((type, index) => field(index + 1, `c${index + 1}`, type)),
    );
    expect(toSourceColumns(table.fields).map(({ dataType }) => dataType)).toEqual(
      'TIMESTAMP TIMESTAMPZ VARIANT UNKNOWN GEOMETRY GEOGRAPHY'.split(' '),
    );
    expect([table.partitioning, table.snapshot]).toEqual([['bucket(8, c1, c2)'], undefined]);
  });

  it.each([
    [{ 'total-position-deletes': '0', 'total-equality-deletes': '0' }, 5],
    [{ 'total-position-deletes': '0', 'total-equality-deletes': '2' }, undefined],
    [{ 'total-delete-files': '1' }, undefined],
    [{}, undefined],
  ])('with the totals %j, five records are %s rows', (totals, rowCount) => {
    const snapshots = [{ 'snapshot-id': 1, summary: { 'total-records': '5', ...totals } }];
    expect(made({ 'current-snapshot-id': 1, snapshots }).snapshot?.rowCount).toBe(rowCount);
  });
});

describe('a faulty file', () => {
  it.each([
    ['is not valid JSON', Buffer.from('{"secret": ')],
    ['is not valid JSON', Buffer.from('['.repeat(100_000))],
    ['is not valid gzip', gzipSync('{}').subarray(0, 12)],
    ['holds more than 200000 bytes', Buffer.alloc(200_001)],
    ['holds more than 200000 bytes', gzipSync(Buffer.alloc(200_001))],
  ])('%s', async (reason, bytes) => {
    await expect(read(bytes, 200_000)).rejects.toHaveProperty('message', `s3://bucket/t.metadata.json ${reason}`);
  });

  it('is refused for a later format or a missing schema', () => {
    expect(() => made({ 'format-version': 4 })).toThrow('format 4 is not supported');
    expect(() => made({ 'current-schema-id': 2 })).toThrow('lacks its current schema');
  });
});
