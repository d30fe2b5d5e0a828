// What the catalog should hold after test/fixtures/nessie/scenario.py, written from that script.
import { expect } from 'vitest';
import { type CatalogClient, fqnOf, type Json } from './catalog.ts';

/** All that Lakeline has written of a service's live tables, by schema and name, without ids, times or the service. */
export async function tablesOf(person: CatalogClient, service: string): Promise<Record<string, Json>> {
  const { data } = await person.get(`/tables?database=${service}.default&limit=1000`);
  const tables: Record<string, Json> = {};
  for (const { fullyQualifiedName: fqn } of data) {
    const table = await person.table(fqn);
    const { rowCount, sizeInByte, columnCount } = (await person.latestProfile(fqn)) ?? {};
    const { lakelineRevision: _, lakelineColumnIds: __, ...properties } = table.extension ?? {};
    tables[fqn.slice(`${service}.default.`.length)] = {
      tableType: table.tableType,
      description: table.description || undefined,
      location: table.locationPath,
      sql: table.schemaDefinition,
      columns: table.columns.map(columnOf),
      partitions: table.tablePartition?.columns ?? [],
      keys: (table.tableConstraints ?? []).map(({ constraintType, columns }: Json) => [constraintType, ...columns]),
      properties,
      profile: { rowCount, sizeInByte, columnCount },
    };
  }
  return tables;
}

function columnOf({ name, dataType, dataTypeDisplay, description, constraint, children = [] }: Json): Json {
  const required = constraint === 'NOT_NULL';
  const below = children.map(columnOf);
  return { name, dataType, display: dataTypeDisplay, description: description || undefined, required, children: below };
}

export async function expectScenarioEnd(person: CatalogClient, service: string): Promise<void> {
  const tables = await tablesOf(person, service);
  const column = (name: string, display: string, description?: string) => ({ name, display, description });
  const small = [column('id', 'bigint'), column('name', 'string')];
  const expected = {
    'sales.orders': {
      tableType: 'Iceberg',
      description: 'One row per order',
      columns: [
        { ...column('order_id', 'bigint', 'Order number'), required: true },
        column('placed_at', 'timestamptz'),
        column('region', 'string'),
        column('amount', 'decimal(20,2)', 'Gross amount'),
        column('qty', 'bigint'),
        column('channel', 'string', 'Sales channel'),
      ],
      partitions: [{ columnName: 'placed_at', intervalType: 'TIME-UNIT', interval: 'day' }],
      keys: [['PRIMARY_KEY', 'order_id']],
      properties: {
        nessieRef: 'main',
        nessieCommitMessage: expect.stringMatching(/^Merged etl\/daily/),
        icebergPartitioning: 'day(placed_at)',
        icebergSortOrder: 'placed_at desc nulls last, order_id asc nulls first',
        icebergIdentifierFields: 'order_id',
      },
      profile: { rowCount: 4, columnCount: 6 },
    },
    'sales.customers': { description: 'Known customers', columns: small, profile: { rowCount: 2 } },
    'sales.refunds': { columns: small, profile: { rowCount: 0 } },
    'sales.eu_orders': {
      tableType: 'View',
      description: 'Orders from the EU',
      sql: "SELECT order_id, amount FROM orders WHERE region = 'eu'",
      columns: [column('order_id', 'bigint'), column('amount', 'decimal(20,2)')],
    },
    '"sales.eu".all_types': {
      properties: {
        icebergPartitioning:
          'bucket(16, c_long), truncate(4, c_string), year(c_date), month(c_timestamp), hour(c_timestamptz)',
      },
      profile: { rowCount: 0, columnCount: 19 },
    },
    '"raw.v1"."clicks.2025"': { columns: small, profile: { rowCount: 1 } },
    'scratch.tmp': { columns: [column('other', 'string')], profile: { rowCount: 0 } },
  };
  expect(Object.keys(tables).sort()).toEqual(Object.keys(expected).sort());
  expect(tables).toMatchObject(expected);
  const sales = await person.get(`/databaseSchemas/name/${fqnOf([service, 'default', 'sales'])}`);
  expect(sales.description).toBe('Sales data');
}
