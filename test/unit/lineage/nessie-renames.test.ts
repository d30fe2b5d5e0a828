import { expect, it } from 'vitest';
import { inProcess } from '../../support/in-process.ts';
import { lifecycle, Run, schema, withFacets } from '../../support/openlineage.ts';

it.each([
  { env: {}, moves: true },
  { env: { NESSIE_URL: 'http://127.0.0.1:1' }, moves: false },
])('leaves the rename of a table on Nessie to Nessie, if it is followed: %o', async ({ env, moves }) => {
  const world = inProcess();
  const { run } = world.worker({ env });
  const table = (name: string) => ({ namespace: 'http://nessie:19120/api/v2', name, facets: schema('id') });
  const renamed = withFacets(table('sales.new'), lifecycle('RENAME', table('sales.old')));
  await run('lineage', new Run('create').event('COMPLETE', 0, { outputs: [table('sales.old')] }));
  await run('lineage', new Run('rename').event('COMPLETE', 1, { outputs: [renamed] }));
  expect((await world.person.table('iceberg-nessie.default.sales.old')).deleted).toBe(moves);
});
