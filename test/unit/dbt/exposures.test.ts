import { expect, it } from 'vitest';
import { artifactsOf, writeFiles } from '../../e2e/dbt/artifacts.ts';
import type { Json } from '../../support/catalog.ts';
import { inProcess } from '../../support/in-process.ts';
import { tempFolder } from '../../support/temp.ts';

it('draws edges into the ML model and the API endpoint that exposures name', async () => {
  const { person, worker, problems } = inProcess();
  await person.post('/services/mlmodelServices', { name: 'mlflow', serviceType: 'Mlflow' });
  await person.post('/services/apiServices', { name: 'rest', serviceType: 'Rest' });
  await person.post('/apiCollections', { name: 'orders', service: 'rest' });
  const churn = await person.post('/mlmodels', { name: 'churn', service: 'mlflow', algorithm: 'forest' });
  const list = await person.post('/apiEndpoints', { name: 'list', apiCollection: 'rest.orders' });
  const exposures = {
    churn: { on: ['a'], type: 'ml', meta: { open_metadata_fqn: 'mlflow.churn' } },
    list: { on: ['b'], type: 'application', meta: { open_metadata_fqn: 'rest.orders.list' } },
  };
  const folder = tempFolder();
  writeFiles(
    folder,
    artifactsOf('shop', { day: 1, models: { a: { built: ['id'] }, b: { built: ['id'] } }, exposures }),
  );

  const { failures } = await worker().run('dbt', { location: `file://${folder}`, service: 'warehouse' }, true);

  const upstream = async (type: string, { id }: Json) =>
    (await person.get(`/lineage/${type}/${id}`)).nodes.map((node: Json) => node.fullyQualifiedName);
  expect(await upstream('mlmodel', churn)).toEqual(['warehouse.db.s.a']);
  expect(await upstream('apiEndpoint', list)).toEqual(['warehouse.db.s.b']);
  expect([failures, await problems()]).toEqual([[], []]);
});
