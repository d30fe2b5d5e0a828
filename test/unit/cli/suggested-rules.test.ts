// Each test pastes the printed rules at the end of a config file, and looks at what the catalog then holds.

import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { plain } from '../../../runtime/cli/output.ts';
import { problemLines } from '../../../runtime/cli/problem-lines.ts';
import { loadConfig } from '../../../shared/config/load.ts';
import { artifactsOf, writeFiles } from '../../e2e/dbt/artifacts.ts';
import { DeltaLog } from '../../support/delta-log.ts';
import { tempConfig } from '../../support/lakeline.ts';
import { type Dataset, hiveTable, schema } from '../../support/openlineage.ts';
import { tempFolder } from '../../support/temp.ts';
import { type Filed, REPORT, site } from '../lineage/site.ts';

const AWKWARD = [
  'a b',
  "it's #1",
  'x: y',
  'ü\u00a0é',
  'back\\slash',
  'dot.ted',
  'star*',
  '{curly}',
  'end ',
  'tab\there',
];
const named = (namespace: string, ...names: string[]): Dataset[] =>
  names.map((name) => ({ namespace, name, facets: schema('id') }));
const inPostgres = (table: string): Filed => ({ table, serviceType: 'Postgres' });

async function operator(config: object = {}, filed: Filed[] = []) {
  const lake = await site(filed, config);
  const root = tempFolder();
  const printed = async () => problemLines(await lake.problems()).map(plain);
  const rules = async () => {
    const lines = await printed();
    const start = lines.findIndex((line) => line.startsWith('# These rules'));
    return start < 0 ? [] : lines.slice(start);
  };
  const sync = (run = lake.run) => run('sweep', { root: `file://${root}` }, true);
  return {
    ...lake,
    root: `file://${root}`,
    printed,
    items: async () => (await rules()).filter((line) => /^ +- /.test(line)).map((line) => line.replace(/^ +- /, '')),
    async syncFolders(...folders: string[]) {
      for (const folder of folders) new DeltaLog(join(root, folder));
      await sync();
    },
    /** The rule that stands beside a problem, as a further document. */
    inline: async (key: string) => ['---', new RegExp(`${key}: [[{].*`).exec((await printed()).join('\n'))?.[0] ?? ''],
    /** Pastes, restarts, reads the sources again, and gives the problems that are left. */
    async paste(lines?: string[], again?: (run: typeof lake.run) => Promise<unknown>) {
      const file = tempConfig(`${stringify(config)}${(lines ?? (await rules())).join('\n')}\n`);
      const { run } = lake.worker({ config: await loadConfig(file), env: { LAKELINE_CONFIG: file } });
      await run('reconcile');
      await (again ?? sync)(run);
      return (await lake.problems()).map(({ message }) => message);
    },
  };
}

describe('names in a system that the catalog lacks', () => {
  const existing = { namespaces: [{ namespace: 'mysql://crm', service: 'crm' }] };

  it('are one group with one rule, in a config file that has that key', async () => {
    const lake = await operator(existing, [{ table: 'crm.default.crm.leads', serviceType: 'Mysql' }]);
    const names = ['a', 'b', 'c'].map((table) => `shop.public.${table}`);
    await lake.sourcesOf([...named('postgres://db:5432', ...names), ...named('mysql://crm', 'crm.leads')]);

    const text = (await lake.printed()).join('\n');
    expect(text).toContain(
      'Nothing in the catalog is … in postgres://db:5432. What is claimed of it waits (3)\n    shop.public.a, shop.public.b, shop.public.c\n',
    );
    expect(text.match(/create: true/g)).toHaveLength(1);
    expect(await lake.paste()).toEqual([]);
    expect(await lake.person.upstream(REPORT)).toEqual([
      'crm.default.crm.leads',
      ...names.map((name) => `postgres-db-5432.${name}`),
    ]);
  });

  it('stay apart where two servers, or two catalogs of one, have the same names', async () => {
    const lake = await operator();
    const servers = ['postgres://db:5432', 'postgres://db:5433', 'postgres://a.b', 'postgres://a-b'];
    await lake.sourcesOf([
      ...servers.flatMap((server) => named(server, 'shop.public.orders')),
      ...named('trino://t', 'eu.sales.orders', 'us.sales.orders'),
    ]);
    expect(await lake.paste()).toEqual([]);
    expect(await lake.person.upstream(REPORT)).toHaveLength(6);
  });

  it("go beside a connector's tables of that server, which keep their names", async () => {
    const lake = await operator({}, [inPostgres('shop-pg.shop.public.orders')]);
    await lake.sourcesOf(named('postgres://db', 'shop.public.orders', 'shop.public.new'));
    expect(await lake.paste()).toEqual([]);
    expect(await lake.person.upstream(REPORT)).toEqual(['shop-pg.shop.public.new', 'shop-pg.shop.public.orders']);
  });

  it("do not take the metastore's tables along", async () => {
    const lake = await operator();
    await lake.sourcesOf([
      hiveTable('sales.orders', ['id']),
      ...named(hiveTable('a.b').namespace, 'other.sales.orders'),
    ]);
    expect(await lake.paste()).toEqual([]);
    expect(await lake.person.upstream(REPORT)).toEqual([
      expect.stringMatching(/^hive-.*\.other\.sales\.orders$/),
      'hive.default.sales.orders',
    ]);
  });

  it('amend the rule that stands', async () => {
    const lake = await operator({ namespaces: [{ namespace: 'postgres://*', service: 'pg' }] });
    await lake.sourcesOf(named('postgres://db', 'public.a', 'public.b'));
    expect(await lake.paste()).toEqual([]);
    expect(await lake.person.upstream(REPORT)).toEqual(['pg.default.public.a', 'pg.default.public.b']);
  });

  it('are excluded if they are scratch, and no others with them', async () => {
    const lake = await operator({ exclude: { tables: ['old.*'] } });
    const scratch = ['shop.tmp.a', 'shop.tmp.b', 'shop.public.tmp_1', 'shop.public.tmp_2'];
    await lake.sourcesOf([
      ...named('postgres://db', ...scratch, 'shop.public.temp_readings'),
      hiveTable('tmp.a', ['id']),
    ]);
    expect(await lake.items()).toEqual(
      expect.arrayContaining(['"shop.tmp.* in postgres://db"', '"shop.public.tmp_* in postgres://db"']),
    );
    expect(await lake.paste()).toEqual([]);
    expect(await lake.tables()).toEqual([REPORT, 'hive.default.tmp.a', 'postgres-db.shop.public.temp_readings']);
  });

  it('keep an edge waiting only while they are not excluded', async () => {
    const lake = await operator();
    await lake.sourcesOf(named('postgres://db', 'shop.tmp.a', 'shop.tmp.b'));
    const before = (await lake.problems()).map(({ message }) => message);
    expect(before).toContain(`The edge into ${REPORT} waits for shop.tmp.a in postgres://db`);
    expect(await lake.paste()).toEqual([]);
    expect((await lake.paste([])).sort()).toEqual(before.sort());
  });
});

describe('a name that several tables have', () => {
  const both = (one: string, other: string) =>
    [one, other].map((service) => inPostgres(`${service}.shop.public.orders`));

  it('goes to the service of its own environment', async () => {
    const lake = await operator({}, both('pg-dev', 'pg-main'));
    await lake.sourcesOf(named('postgres://db', 'shop.public.orders'));
    expect(await lake.paste()).toEqual([]);
    expect(await lake.person.upstream(REPORT)).toEqual(['pg-main.shop.public.orders']);
  });

  it('gets a rule to choose, and none to paste unchecked, if nothing speaks for one', async () => {
    const lake = await operator({}, both('alpha', 'beta'));
    await lake.sourcesOf(named('postgres://db', 'shop.public.orders'));
    expect(await lake.items()).toEqual([]);
    expect(await lake.paste(await lake.inline('namespaces'))).toEqual([]);
  });

  it('gets no rule that would put two servers into one service', async () => {
    const lake = await operator({}, both('pg-dev', 'pg-main'));
    await lake.sourcesOf(['postgres://eu', 'postgres://us'].flatMap((server) => named(server, 'shop.public.orders')));
    expect((await lake.printed()).join()).not.toContain('namespace:');
  });
});

it('keeps other metastores apart from ours', async () => {
  const lake = await operator();
  await lake.sourcesOf([hiveTable('sales.orders', ['id'])]);
  for (const other of ['hive://hms-dev:9083', 'hive://hms-eu:9083'])
    await lake.copy([], named(other, 'sales.orders', 'sales.items'), other);
  expect((await lake.printed()).join('\n').match(/service: "hive"/g)).toHaveLength(2);
  expect(await lake.paste()).toEqual([]);
  expect(await lake.tables()).toEqual([
    'hive-hms-eu-9083.default.sales.items',
    'hive-hms-eu-9083.default.sales.orders',
    REPORT,
    'hive.default.sales.orders',
  ]);
});

describe('tables that only their path names', () => {
  const config = { createPathTables: false, locations: [{ location: 's3://x/{t}', table: 'hive.default.x.{t}' }] };

  it('get one rule for all, whatever their folders are called, and scratch is left out', async () => {
    const lake = await operator(config);
    const folders = [...AWKWARD.map((name) => `raw/eu/${name}`), 'raw/us/a b'];
    await lake.syncFolders(...folders, 'tmp/run1/out', 'tmp/run2/out');
    expect(await lake.items()).toEqual([expect.stringContaining('/raw/{folder1}/{table}'), `"${lake.root}/tmp/*"`]);
    expect(await lake.paste()).toEqual([]);
    expect(await lake.tables()).toHaveLength(folders.length);
  });

  it.each(AWKWARD)('get a rule that works for %j alone', async (name) => {
    const lake = await operator(config);
    await lake.syncFolders(`raw/${name}`);
    expect(await lake.paste()).toEqual([]);
    expect(await lake.tables()).toHaveLength(1);
  });

  it('get one rule at the top of a bucket too', async () => {
    const lake = await operator();
    await lake.sourcesOf(named('gs://drop', 'a.csv', 'b.csv', 'c_20260301.csv'));
    expect(await lake.items()).toHaveLength(1);
    expect(await lake.paste()).toEqual([]);
    expect(await lake.person.upstream(REPORT)).toHaveLength(3);
  });

  it('get no pattern that would rename a neighbour', async () => {
    const lake = await operator(config);
    await lake.syncFolders('w/sales.db/orders', 'w/a/x', 'w/a/y', 'w/b/x');
    expect(await lake.paste()).toEqual([]);
    expect(await lake.tables()).toEqual([
      ...Array(3).fill(expect.stringMatching(/^delta/)),
      'hive.default.sales.orders',
    ]);
  });

  it('get no rule that would make one table of two paths in other letter case', async () => {
    const lake = await operator();
    await lake.sourcesOf([
      ...named('gs://lake', 'raw/Orders', 'raw/orders', 'raw/x'),
      ...named('hdfs://lake', 'raw/x'),
    ]);
    expect((await lake.paste()).filter((message) => message.startsWith('No table'))).toEqual([
      expect.stringContaining('raw/Orders'),
      expect.stringContaining('raw/orders'),
    ]);
    expect(await lake.person.upstream(REPORT)).toHaveLength(2);
  });
});

describe('copies of tables', () => {
  const tables = ['sales.db/orders', 'sales.db/items', 'web.db/clicks'];
  const names = ['sales.items', 'sales.orders', 'web.clicks'].map((name) => `hive.default.${name}`);
  const under = (folder: string) => tables.map((table) => `${folder}/${table}`);

  it('in a tie are excluded by their folder, and the originals named by one rule', async () => {
    const lake = await operator({ exclude: { locations: ['**/junk'] } });
    await lake.syncFolders(...under('prod'), ...under('backup'));
    expect(await lake.items()).toEqual([
      `{location: "${lake.root}/prod/{schema}.db/{table}", table: "hive.default.{schema}.{table}"}`,
      `"${lake.root}/backup/*"`,
    ]);
    expect(await lake.paste()).toEqual([]);
    expect(await lake.tables()).toEqual(names);
    expect((await lake.person.table('hive.default.web.clicks')).locationPath).toContain('/prod/');
  });

  it('that come later are excluded, but not a table of its own among them', async () => {
    const lake = await operator();
    await lake.syncFolders(...under('prod'));
    await lake.syncFolders(...under('dev'), 'dev/web.db/only_here');
    expect(await lake.paste()).toEqual([]);
    expect(await lake.tables()).toEqual([...names, 'hive.default.web.only_here']);
  });

  it('that a pattern of ours gives one name get names of their own', async () => {
    const lake = await operator({ locations: [{ location: '**/{table}', table: 'hive.default.all.{table}' }] });
    await lake.syncFolders('eu/orders', 'eu/items');
    await lake.syncFolders('us/orders', 'us/items');
    expect(await lake.paste()).toEqual([]);
    expect(await lake.tables()).toHaveLength(4);
  });
});

describe('a setting that the file has already', () => {
  it('gains the name of a dbt database', async () => {
    const lake = await operator({ dbt: { databases: { a: 'b' } } }, [{ table: 'wh.default.s.m', serviceType: 'Glue' }]);
    const folder = tempFolder();
    writeFiles(folder, artifactsOf('p', { day: 1, database: 'aws: #1', models: { m: { built: ['id'] } } }));
    const apply = (run: typeof lake.run) => run('dbt', { location: `file://${folder}`, service: 'wh' }, true);
    await apply(lake.run);
    expect(await lake.paste(undefined, apply)).toEqual([]);
    expect((await lake.person.table('wh.default.s.m')).dataModel).toBeDefined();
  });

  it('renames a custom property', async () => {
    const lake = await operator({ properties: { deltaFeatures: false } });
    const [table, text] = await Promise.all(
      ['table', 'string'].map((name) => lake.person.get(`/metadata/types/name/${name}`)),
    );
    const property = { name: 'deltaVersion', description: 'Theirs', propertyType: { id: text.id, type: 'type' } };
    await lake.person.send('PUT', `/metadata/types/${table.id}`, property);
    await lake.syncFolders('a.db/b');
    expect(await lake.paste()).toEqual([]);
    expect((await lake.person.table('hive.default.a.b')).extension.deltaVersionLakeline).toBe(0);
  });

  it('allows a deletion only by a rule that is pasted on purpose', async () => {
    const lake = await operator({ deletion: { delta: false } });
    await lake.syncFolders('a.db/b', 'a.db/c');
    rmSync(new URL(`${lake.root}/a.db/b`), { recursive: true });
    await lake.syncFolders();
    expect((await lake.printed()).join()).not.toContain('These rules');
    expect(await lake.paste(await lake.inline('deletion'))).toEqual([]);
    expect(await lake.tables()).toEqual(['hive.default.a.c']);
  });

  it("lets a log have the columns of a connector's table", async () => {
    const filed = [
      {
        table: 'hive.default.a.b',
        serviceType: 'Hive',
        columns: [{ name: 'old', dataType: 'INT', description: 'Ours' }],
      },
    ];
    const lake = await operator({ locations: [{ location: 's3://x/y', table: 'hive.default.x.y' }] }, filed);
    await lake.syncFolders('a.db/b');
    expect(await lake.paste(await lake.inline('locations'))).toEqual([]);
    expect((await lake.person.table('hive.default.a.b')).columns).toMatchObject([{ name: 'id' }, { name: 'name' }]);
  });
});
