import { expect, it } from 'vitest';
import { byName, completedRun, ownNessieLake } from '../../support/nessie-lake.ts';
import { lifecycle, withFacets } from '../../support/openlineage.ts';

const [RAW, ORDERS, OTHER] = [
  ['sales', 'raw'],
  ['sales', 'orders'],
  ['sales', 'other'],
] as [string[], string[], string[]];

it("keeps the runs of another Nessie away from production's tables, and lists them", async () => {
  const lake = await ownNessieLake();
  for (const key of [RAW, ORDERS, OTHER]) lake.create(key);
  await lake.sync();
  await lake.send(completedRun([byName(RAW)], [byName(ORDERS)]));
  const inDev = (key: string[]) => ({ ...byName(key), namespace: 'http://nessie-dev:19120/api/v2' });

  await lake.send(completedRun([inDev(OTHER)], [withFacets(inDev(ORDERS), lifecycle('OVERWRITE'))]));
  await lake.send(completedRun([], [withFacets(inDev(RAW), lifecycle('DROP'))]));

  expect(await lake.person.upstream(lake.table(ORDERS).fqn)).toEqual([lake.table(RAW).fqn]);
  expect(await lake.base.problemsAbout('nessie-dev')).not.toEqual([]);
});

it('takes the default branch from Nessie, whatever it is called', async () => {
  const lake = await ownNessieLake();
  lake.nessie.defaultBranch = 'trunk';
  lake.nessie.refs.set('trunk', lake.nessie.head());
  for (const key of [RAW, ORDERS]) lake.create(key, {}, 'trunk');
  await lake.sync();
  const on = (ref: string, key: string[]) => ({ ...byName(key), name: `${key.join('.')}@${ref}` });

  await lake.send(completedRun([on('trunk', RAW)], [on('trunk', ORDERS)]));
  await lake.send(completedRun([on('main', OTHER)], [on('main', ORDERS)]));

  expect(await lake.person.upstream(lake.table(ORDERS).fqn)).toEqual([lake.table(RAW).fqn]);
  expect(await lake.person.upstream(lake.table(ORDERS, 'main').fqn)).toEqual([lake.table(OTHER, 'main').fqn]);
});
