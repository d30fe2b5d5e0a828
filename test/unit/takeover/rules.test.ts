import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { configSchema } from '../../../shared/config/schema.ts';
import { DeltaLog } from '../../support/delta-log.ts';
import { inProcess } from '../../support/in-process.ts';
import { Run, schema } from '../../support/openlineage.ts';
import { tempFolder } from '../../support/temp.ts';
import { table } from './fed-catalog.ts';

type World = ReturnType<typeof inProcess>;

const columns = [{ name: 'id', dataType: 'STRING' }];

async function reads({ worker, sandbox }: World, namespace: string, name: string) {
  sandbox.advanceClock(2000);
  const told = { inputs: [{ namespace, name, facets: schema('id') }], outputs: [table('db.out')] };
  for (const event of new Run('etl').succeeds(0, told)) await worker().run('lineage', event);
}

async function syncs({ worker, sandbox }: World, root: string, ...keys: string[]) {
  sandbox.advanceClock(2000);
  for (const key of keys) new DeltaLog(join(root, key));
  await worker().run('sweep', { root: `file://${root}` }, true);
}

async function tablesIn({ person }: World, places: string[], extra?: object) {
  for (const place of places) await person.createTable([...place.split('.'), 'public', 'orders'], columns, extra);
}

const CASES: [string, string, object, (world: World, root: string) => Promise<unknown>][] = [
  ['unresolved', 'a table in an unknown system', {}, (world) => reads(world, 'postgres://db:5432', 'shop.public.t')],
  [
    'unresolved',
    "a table that its rule's service lacks",
    { namespaces: [{ namespace: 'postgres://*', service: 'pg' }] },
    (world) => reads(world, 'postgres://db:5432', 'public.t'),
  ],
  ['unresolved', 'files outside S3', {}, (world) => reads(world, 'hdfs://nn:8020', "/data/it's: #1")],
  ['unresolved', 'a table with only a path', { createPathTables: false }, (world, root) => syncs(world, root, 'a.b')],
  [
    'ambiguous',
    'a name in two services',
    {},
    (world) => tablesIn(world, ['one.shop', 'two.shop']).then(() => reads(world, 'any://db', 'shop.public.orders')),
  ],
  [
    'ambiguous',
    'a name in two databases',
    {},
    (world) => tablesIn(world, ['one.shop', 'one.test']).then(() => reads(world, 'any://db', 'public.orders')),
  ],
  [
    'ambiguous',
    'a location of two tables',
    {},
    (world, root) =>
      tablesIn(world, ['one.shop', 'two.shop'], { locationPath: `file://${root}/t` }).then(() =>
        syncs(world, root, 't'),
      ),
  ],
  [
    'clash',
    'two tables of one name',
    {},
    (world, root) => syncs(world, root, 'x/db.db/t').then(() => syncs(world, root, 'y/db.db/t')),
  ],
];

it.each(CASES)('settles %s, %s, once its rule is pasted', async (cause, _, config, provoke) => {
  const world = inProcess(config);
  await provoke(world, tempFolder());
  const problem = (await world.problems()).find((one) => one.cause === cause);
  const pasted = parse(/: (\w+: [[{].*)$/.exec(problem?.fix ?? '')?.[1] ?? '');
  expect(pasted).toEqual(problem?.rule);

  await world.worker({ config: configSchema.parse({ ...config, ...pasted }) }).run('reconcile');

  expect(await world.problems()).toEqual([]);
});
