import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import * as z from 'zod';
import { call } from '../../../runtime/invocation/call.ts';
import { snippetsOf } from '../../e2e/docs/pages.ts';
import { CHECKOUT } from '../../support/build.ts';
import { inProcess } from '../../support/in-process.ts';
import { Run, schema } from '../../support/openlineage.ts';

const SECRET = 'a-secret-of-the-process';

async function contextGivenTo(needs) {
  const catalogSettings = { url: 'http://127.0.0.1:1/api/v1', token: SECRET };
  const { services } = inProcess().worker({ env: { SECRET }, catalogSettings });
  const seen = [];
  const run = async (_data, context) => void seen.push(context);
  await call(services, { name: 'probe', summary: '', input: z.unknown(), readOnly: true, needs, run }, {});
  return seen[0];
}

it.each([
  { needs: undefined, given: [] },
  { needs: 'env', given: ['env'] },
  { needs: 'admin', given: ['env', 'login', 'defineProperties'] },
  { needs: 'maintenance', given: ['defineProperties', 'takeover', 'replay'] },
])('gives a function that needs $needs only $given', async ({ needs, given }) => {
  const { clients, engine, replay } = await contextGivenTo(needs);
  const { defineProperties, takeover } = engine;
  const wider = { env: clients.env, login: clients.catalogSettings, defineProperties, takeover, replay };
  expect(Object.keys(wider).filter((name) => wider[name] !== undefined)).toEqual(given);
});

it('runs the function that docs/adding-a-function.md shows', async () => {
  const root = mkdtempSync(join(tmpdir(), 'lakeline-function-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const folder of ['shared', 'node_modules']) symlinkSync(join(CHECKOUT, folder), join(root, folder));
  mkdirSync(join(root, 'functions/deprecate'), { recursive: true });
  const file = join(root, 'functions/deprecate/index.ts');
  writeFileSync(file, snippetsOf('docs/adding-a-function.md').find(({ language }) => language === 'ts').text);
  const { deprecate } = await import(file);

  const world = inProcess();
  const { services, run } = world.worker();
  const tags = async () => (await world.person.table('hive.default.sales.orders')).tags.map(({ tagFQN }) => tagFQN);
  const orders = { namespace: 'hive://metastore:9083', name: 'sales.orders', facets: schema('id') };
  await call(services, deprecate, { database: 'sales', table: 'orders', deprecated: true });
  await run('lineage', new Run('create').event('COMPLETE', 0, { outputs: [orders] }));
  expect(await tags()).toEqual(['Lifecycle.Deprecated']);

  await call(services, deprecate, { database: 'sales', table: 'orders', deprecated: false });
  expect(await tags()).toEqual([]);
});
