import { expect, it } from 'vitest';
import { uniqueName } from '../../support/lakeline.ts';
import {
  columnLineage,
  datasetEvent,
  lifecycle,
  Run,
  schema,
  type Told,
  withFacets,
} from '../../support/openlineage.ts';
import { sharedSite } from './site.ts';

const warehouse = uniqueName('warehouse');
const site = await sharedSite(() => ({ namespaces: [{ namespace: 'postgres://ruled:*', service: warehouse }] }));
const { lake, person } = site;
const run = (told: Told, minute = 0) => new Run(uniqueName()).succeeds(minute, told);

it('creates a missing target, and leaves a table of the same name in another schema alone', async () => {
  const [namesake, source] = [await site.catalogued(['id'], 'foo', 'raw'), await site.catalogued()];
  const target = site.table(['id'], 'foo', 'tmp');
  await site.post(run({ inputs: [source], outputs: [target] }));
  await site.expectSources(target, [source]);
  await site.expectSources(namesake, []);
});

it('draws the edge and its mapping in the catalog’s spelling', async () => {
  const theirs = await site.catalogued(['ID'], 'F_ORDERS', 'ANALYTICS');
  await lake.untilSearchable(theirs.fqn);
  const source = site.table();
  const target = withFacets(site.table(['id'], 'f_orders', 'analytics'), columnLineage([source, 'id', 'id']));
  await site.post(run({ inputs: [source], outputs: [target] }));
  expect(await site.edgesInto(theirs)).toMatchObject({ [source.fqn]: { mappings: ['id > ID'] } });
  expect(await person.table(target.fqn)).toBeUndefined();
});

it.each(['the symlink', 'the bare location'])('joins two engines’ names for one table, %s first', async (first) => {
  const name = uniqueName();
  const [source, target, linked] = [site.table(), site.table(), site.sparkTable(name, `tables/${name}`)];
  const bare = { namespace: lake.root.replace('s3:', 's3a:'), name: `/tables/${name}/` };
  const runs = [run({ inputs: [source], outputs: [linked] }), run({ inputs: [bare], outputs: [target] })];
  await site.post(...(first === 'the symlink' ? runs : runs.reverse()));
  await site.expectSources(linked, [source]);
  await site.expectSources(target, [linked]);
});

it('moves an edge from a path to its table when a dataset event links them later', async () => {
  const name = uniqueName();
  const [source, path, table] = [site.table(), site.path(`tables/${name}`), site.sparkTable(name, `tables/${name}`)];
  await site.post(run({ inputs: [source], outputs: [withFacets(path, columnLineage([source, 'id', 'id']))] }));
  await site.expectSources(path, [source]);
  await site.post(datasetEvent(table, 5));
  expect(await site.edgesInto(table)).toMatchObject({ [source.fqn]: { mappings: ['id > id'] } });
  expect(await person.get(`/containers/name/${encodeURIComponent(path.fqn)}`)).toBeUndefined();
});

it('draws an edge from a topic, and lists one that the catalog lacks', async () => {
  const [topic, target] = [await site.topic(), site.table()];
  const missing = { namespace: topic.namespace, name: uniqueName() };
  await site.post(run({ inputs: [topic, missing], outputs: [target] }));
  await site.expectSources(target, [topic]);
  expect(await lake.problemsAbout(missing.name)).toContainEqual(expect.objectContaining({ cause: 'unresolved' }));
});

it('creates nothing in a system that it does not manage, and draws the edges once the table is there', async () => {
  const [source, target] = [site.table(), site.table()];
  const foreign = { namespace: 'postgres://ruled:5432', name: 'shop.public.orders', facets: schema('id') };
  const fqn = `${warehouse}.shop.public.orders`;
  await site.post(
    run({ inputs: [source], outputs: [foreign] }),
    run({ inputs: [foreign], outputs: [withFacets(target, columnLineage([foreign, 'id', 'id']))] }),
  );
  expect(await person.table(fqn)).toBeUndefined();
  expect(await lake.problemsAbout(fqn)).toMatchObject([{ cause: 'waiting' }]);

  await person.createTable(fqn.split('.'), [{ name: 'id', dataType: 'INT' }]);
  await site.call('reconcile');
  await site.expectSources({ fqn }, [source]);
  expect(await site.edgesInto(target)).toMatchObject({ [fqn]: { mappings: ['id > id'] } });
  expect(await lake.problemsAbout(fqn)).toEqual([]);
});

it('creates a table with the types, nesting and comments of its schema facet', async () => {
  const fields = [
    { name: 'amount', type: 'decimal(10,2)', description: 'In euros' },
    { name: 'address', type: 'struct', fields: [{ name: 'city', type: 'string' }] },
    { name: 'items', type: 'array', fields: [{ name: '_element', type: 'long' }] },
    { name: 'attributes', type: 'MAP<STRING,INT>' },
    { name: 'untyped' },
  ];
  const table = withFacets(site.sparkTable(), { schema: { fields } });
  await site.post(run({ outputs: [table] }));
  expect(await person.table(table.fqn)).toMatchObject({
    locationPath: `${lake.root}/${table.name}`,
    columns: [
      { dataType: 'DECIMAL', precision: 10, scale: 2, description: 'In euros' },
      { dataType: 'STRUCT', children: [{ name: 'city', dataType: 'STRING' }] },
      { dataType: 'ARRAY', arrayDataType: 'BIGINT' },
      { dataType: 'MAP', dataTypeDisplay: 'map<string,int>' },
      { dataType: 'UNKNOWN' },
    ],
  });
});

it('makes tables and mappings from events with no schema', async () => {
  const [source, target] = [site.table([]), site.table([])];
  await site.post(run({ inputs: [source], outputs: [withFacets(target, columnLineage([source, 'p', 'q']))] }));
  expect(await site.edgesInto(target)).toMatchObject({ [source.fqn]: { mappings: ['p > q'] } });
});

it('leaves the columns of a table that a connector made', async () => {
  const table = await site.catalogued(['id', 'name']);
  await site.post(run({ outputs: [withFacets(table, schema('id'), lifecycle('OVERWRITE'))] }));
  expect((await person.table(table.fqn)).columns).toMatchObject([{ name: 'id' }, { name: 'name' }]);
});
