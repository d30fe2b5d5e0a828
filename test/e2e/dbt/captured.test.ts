import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { CHECKOUT } from '../../support/build.ts';
import type { Json } from '../../support/catalog.ts';
import { ownLake, sharedLake } from '../../support/lake.ts';
import { namesOf, tagsOf } from '../../support/lake-table.ts';
import { fixture, fixtureJson, Project } from './project.ts';

const lake = await sharedLake();

describe('the shop project', () => {
  const shop = new Project(lake);
  beforeAll(() => shop.applyFixture('shop'));
  const statusesOf = async (table: string, path: string) =>
    (await shop.results(`lake.${table}`, path)).map(({ testCaseStatus }) => testCaseStatus);

  it('gives every edge and mapping: through an ephemeral model, from an identifier, and into a skipped model', () =>
    shop.expectEdges(fixtureJson('shop/expected.json').edges));

  it('creates tables and views from catalog.json, and none for an ephemeral model', async () => {
    const customers = await shop.table('lake.raw.customers');
    expect(namesOf(customers.columns)).toEqual(['id', 'name', 'email', 'address', 'updated_at']);
    expect(namesOf(customers.columns[3].children)).toEqual(['city', 'country']);
    expect((await shop.table('lake.analytics.stg_orders')).tableType).toBe('View');
    expect(await shop.table('lake.analytics.int_paid_orders')).toBeUndefined();
  });

  it('writes the model, and its SQL on the edge', async () => {
    const node = fixtureJson('shop/manifest.json').nodes['model.shop.fct_orders'];
    const [from, to] = [shop.fqn('lake.analytics.stg_orders'), shop.fqn('lake.analytics_marts.fct_orders')];
    expect((await shop.person.table(to)).dataModel).toMatchObject({
      modelType: 'DBT',
      resourceType: 'model',
      path: 'models/marts/fct_orders.sql',
      rawSql: node.raw_code,
      sql: node.compiled_code,
      dbtSourceProject: 'shop',
      upstream: [from],
      columns: [{ name: 'customer_id', description: 'Who ordered.' }, { name: 'amount_eur' }],
    });
    expect(await shop.person.edge(from, to)).toMatchObject({ source: 'DbtLineage', sqlQuery: node.compiled_code });
  });

  it('writes descriptions and tags', async () => {
    const table = await shop.table('lake.analytics_marts.dim_customers');
    const email = table.columns.find(({ name }: Json) => name === 'email');
    expect(table.description).toBe('One row per customer.');
    expect(tagsOf(table)).toEqual(expect.arrayContaining(['Tier.Tier2', 'dbtTags.core']));
    expect(email.description).toBe('Contact address.');
    expect(tagsOf(email)).toEqual(['PII.Sensitive', 'dbtTags.pii']);
  });

  it('records passes, failures and freshness', async () => {
    expect(await statusesOf('raw.orders_v2', 'id.source_not_null_webshop_orders_id')).toEqual(['Success']);
    expect(await statusesOf('analytics_marts.dim_customers', 'email.not_null_customers_email')).toEqual(['Failed']);
    expect(await statusesOf('raw.customers', 'customers_freshness')).toEqual(['Success']);
    expect(await statusesOf('raw.orders_v2', 'orders_freshness')).toEqual(['Failed']);
    expect(await statusesOf('analytics.stg_orders', 'assert_orders_not_lost')).toEqual(['Success']);
    expect(await statusesOf('analytics_marts.fct_orders', 'assert_orders_not_lost')).toEqual(['Success']);
  });

  it('keeps the reason and the count of a warning (OM 26538)', async () => {
    const path = 'status.accepted_values_stg_orders_status__paid__cancelled';
    expect(await shop.results('lake.analytics.stg_orders', path)).toMatchObject([
      { testCaseStatus: 'Failed', failedRows: 1, result: expect.stringContaining('warn: Got 1 result') },
    ]);
    expect((await shop.testCase('lake.analytics.stg_orders', path)).parameterValues).toEqual([
      { name: 'accepted_values', value: 'paid,cancelled' },
    ]);
  });

  it('puts a relationships test on its own table only (OM 28911)', async () => {
    const path = 'customer_id.relationships_fct_orders_customer_id__customer_id__ref_stg_customers_';
    expect(await statusesOf('analytics_marts.fct_orders', path)).toEqual(['Success']);
    expect(await shop.testCase('lake.analytics.stg_customers', path)).toBeUndefined();
  });

  it('writes nothing the second time', async () => {
    expect(await lake.writesDuring(() => shop.call('shop'))).toEqual([]);
  });
});

it('gives the same lineage on tables that a connector made, and leaves their columns alone', async () => {
  const shop = new Project(lake);
  const { nodes, sources } = fixtureJson('shop/catalog.json');
  const columnOf = (name: string): object =>
    name === 'address'
      ? { name, dataType: 'STRUCT', children: ['city', 'country'].map(columnOf) }
      : { name, dataType: 'STRING' };
  for (const { metadata, columns } of Object.values<Json>({ ...nodes, ...sources })) {
    await shop.person.createTable(
      [shop.service, 'lake', metadata.schema, metadata.name],
      Object.keys(columns).map(columnOf),
    );
  }
  await shop.applyFixture('shop');
  await shop.expectEdges(fixtureJson('shop/expected.json').edges);
  const table = await shop.table('lake.raw.orders_v2');
  expect(table.columns[0]).toMatchObject({ dataType: 'STRING', description: 'Order key.' });
  expect(table.dataModel.resourceType).toBe('source');
});

it.each(['1.5', '1.8'])('reads the artifacts of dbt %s', async (version) => {
  const library = new Project(lake);
  await library.applyFixture(`library/dbt-${version}`);
  await library.expectEdges(
    fixtureJson('library/expected.json').edges.filter(({ to }: Json) => to !== 'main.members_v2'),
    'town',
  );
  expect(await library.mappings('town.raw.members', 'town.main.members_v2')).toEqual([
    'cards>card',
    'home.geo.lat>lat',
    'id>id',
    'name>name',
  ]);
  const debts = await library.table('town.main.debts');
  expect(debts.dataModel.dbtSourceProject).toBe('library');
  // The column has a constraint (OM 27161).
  expect(debts.columns[0].description).toBe('The member.');
  expect(tagsOf(debts.columns[0])).toEqual(['dbtTags.personal']);
  expect(await library.results('town.main.debts', 'unique_debts_name_')).toHaveLength(1);
  expect(await library.results('town.raw.Loans 2024', 'Late Fee.source_not_null_desk_loans__Late_Fee_')).toHaveLength(
    1,
  );
  expect(await lake.writesDuring(() => library.call(`library/dbt-${version}`))).toEqual([]);

  // The SQL names this table without a ref, so catalog.json does not have it.
  expect(await library.problems()).toEqual([
    expect.stringContaining('raw.banned'),
    expect.stringContaining('raw.banned'),
  ]);
  await library.crawled('town.raw.banned', ['id']);
  await library.call(`library/dbt-${version}`);
  await library.expectEdges(fixtureJson('library/expected.json').edges, 'town');
});

it.each(['dbt', 'Spark'])("joins a run's artifacts and its Spark events, %s first (OM 15062)", async (first) => {
  const own = await ownLake();
  const project = new Project(own, own.services.hive);
  const events = join(CHECKOUT, 'test/fixtures/openlineage/spark-12-dbt-session/events.ndjson');
  const commands = [
    ['dbt', fixture('lakehouse-spark')],
    ['send', events],
  ];
  own.configure({ services: { ...own.services, pipelines: project.name } });
  for (const command of first === 'dbt' ? commands : commands.toReversed()) {
    const { code, stderr } = await own.run(command);
    expect(code, stderr).toBe(0);
  }
  const { nodes } = fixtureJson('lakehouse-spark/manifest.json');
  for (const { from, to, step, columns } of fixtureJson('lakehouse-spark/expected.json').edges) {
    const edge = await project.person.edge(project.fqn(`default.${from}`), project.fqn(`default.${to}`));
    expect(edge.sqlQuery).toBe(nodes[`model.lakehouse.${step}`].compiled_code);
    const pairs = columns.map((pair: Json) => `${pair.from}>${pair.to}`).sort();
    expect(await project.mappings(`default.${from}`, `default.${to}`)).toEqual(pairs);
    // Spark reports no edge of a view.
    if (from === 'bronze.orders') expect(edge.pipeline.type).toBe('pipeline');
  }
  // Only Spark sees through the view.
  expect(await project.mappings('default.bronze.customers', 'default.mart_finance.sales_by_city')).toEqual([
    expect.stringMatching(/^address(\.city)?>city$/),
  ]);
  expect(await own.writesDuring(() => own.run(commands[0] as string[]))).toEqual([]);
});
