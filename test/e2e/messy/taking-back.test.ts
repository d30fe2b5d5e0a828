import { describe, expect, it } from 'vitest';
import { DeltaLog } from '../../support/delta-log.ts';
import { lifecycle, Run, withFacets } from '../../support/openlineage.ts';
import { CURATED, columnsOf, contentOf, dropped, fields, messySite, named, PROD, rewritten } from './site.ts';

describe('exclude', () => {
  it('leaves out trash and scratch folders by default, and counts them', async () => {
    const { lake, table, site, ran } = await messySite();
    const keys = [
      '.Trash/u/Current/sales.db/a',
      'sales.db/b/_temporary/0',
      'x/.spark-staging-1/sales.db/c',
      'sales.db/d__dbt_tmp',
      'sales.db/d__dbt_backup',
    ];
    for (const key of [...keys, 'sales.db/real']) new DeltaLog(lake.folder(key));

    const { stdout } = await lake.run(['sync', lake.root]);
    const sent = await ran(
      'job',
      [{ namespace: lake.root, name: 'out/_temporary/0' }],
      [named(PROD, 'sales.e__dbt_tmp', 'id')],
    );

    expect(stdout).toMatch(/1 Delta table under .*, 5 left out\n$/);
    expect([sent.excluded.length, sent.problems]).toEqual([2, []]);
    expect(Object.keys(await site.state()).sort()).toEqual([table('sales.real').fqn, site.pipelineName('job')]);
  });

  it("gives a scratch table's lineage to the name that it is renamed to", async () => {
    const { table, site, ran } = await messySite();
    const scratch = named(PROD, 'sales.orders__dbt_tmp', 'id');
    await ran('dbt', [named(PROD, 'raw.orders', 'id')], [scratch]);
    await ran('dbt', [], [withFacets(named(PROD, 'sales.orders', 'id'), lifecycle('RENAME', scratch))]);
    await site.expectSources(table('sales.orders'), [table('raw.orders')]);
  });

  it('reads no excluded folder, and lets ** cross folders in a rule', async () => {
    const { lake, table, configure } = await messySite();
    for (const key of ['dev/a/sales.db/x', 'raw/2025/01/orders', 'raw/items']) new DeltaLog(lake.folder(key));
    const locations = [{ location: `${lake.root}/raw/**/{name}`, table: lake.hiveName('raw', '{name}') }];
    configure({ locations, exclude: { locations: [`${lake.root}/d*/**`] } });
    expect(await lake.sync()).toMatchObject({ tables: 2, excluded: [{ subject: `${lake.root}/dev` }], problems: [] });
    expect(await lake.at('dev/a/sales.db/x').publish()).toBeUndefined();
    expect(JSON.stringify(lake.s3.reads)).not.toContain('dev/a');
    for (const name of ['raw.orders', 'raw.items']) expect(await table(name).entity()).toBeDefined();
  });

  it.each(['locations', 'namespaces', 'tables', 'jobs'])(
    'by %s withdraws what it covers, and taking it out brings that back',
    async (kind) => {
      const { lake, site, table, configure, ran, spark, command } = await messySite();
      await ran('etl', [named(PROD, 'raw.orders', 'id')], [named(PROD, 'sales.orders', 'id')]);
      const clean = await site.state();
      const metastore = 'spark://adhoc-server:10000';
      await ran('adhoc_20250101', [named(PROD, 'sales.orders')], [spark('scratch.t', 'tmp/t', metastore)]);
      const mixed = await site.state();

      const patterns = {
        locations: `${lake.root}/tmp`,
        namespaces: 'spark://adhoc*',
        tables: `${site.services.hive}.default.scratch.*`,
        jobs: 'adhoc_*',
      };
      configure({ exclude: { [kind]: [patterns[kind]] } });
      expect((await command('reconcile')).problems).toEqual([]);
      await ran('adhoc_20250102', [named(PROD, 'sales.orders')], [spark('scratch.t', 'tmp/t', metastore)]);
      const { [site.pipelineName('adhoc')]: job, ...rest } = await site.state();
      expect([rest, job !== undefined]).toEqual([clean, kind === 'tables']);

      configure({});
      await command('reconcile');
      expect((await site.state())[table('scratch.t').fqn]).toEqual(mixed[table('scratch.t').fqn]);
      expect(Object.keys(await site.state()).sort()).toEqual(Object.keys(mixed).sort());
    },
  );

  it('goes through the brake, and shows in a dry run', async () => {
    const { lake, configure, command } = await messySite();
    const tables = ['a', 'b', 'c'].map((name) => lake.create({}, lake.at(`dev/${name}`)).table);
    await lake.sync();
    configure({ brake: { deletions: 2 }, exclude: { locations: [`${lake.root}/dev`] } });
    const live = async () =>
      (await Promise.all(tables.map((one) => one.entity()))).filter(({ deleted }) => !deleted).length;

    expect((await lake.sync(lake.root, '--dry-run')).removed.tables).toEqual({ count: 2, curated: 0 });
    expect(await live()).toBe(3);
    expect((await lake.sync()).problems).toMatchObject([{ cause: 'held' }]);
    expect(await live()).toBe(1);
    await command('approve', '--all');
    expect(await live()).toBe(0);
  });
});

describe('forget', () => {
  it('prints its plan, and with --yes leaves what was found as it was, with later edits', async () => {
    const { lake, crawled, table, command, configure, problems } = await messySite();
    configure({ brake: { deletions: 0 } });
    const [found, made, curated] = ['found', 'made', 'curated'].map((name) => table(`sales.${name}`));
    await crawled(found, ['id', 'email']);
    const logs = [found, made, curated].map(
      (one) => lake.create({ fields: fields('id', 'email'), description: 'From the log' }, one).log,
    );
    await lake.sync();
    logs[0].alter({ fields: fields('id', 'added') });
    await lake.sync();
    await found.curate('id', { description: 'A later edit' });
    await curated.curate('email', CURATED);

    const writes = await lake.writesDuring(async () => {
      const { stdout } = await lake.run(['forget', `${lake.root}/sales.db/*`]);
      expect(stdout).toMatch(/^Would remove 1 table, 1 column, 0 edges: none of them carry people's work\n/);
      expect(stdout).toContain(`keep ${curated.fqn}`);
      expect(stdout).toContain('Add --yes');
      await (await lake.server()).post('/functions/forget', { all: true });
    });
    expect(writes).toEqual([]);
    await command('forget', `${lake.root}/sales.db/*`, '--yes');

    expect(await columnsOf(found)).toEqual(['id', 'email']);
    const { locationPath, extension, description } = await contentOf(found);
    expect([locationPath, extension, description || undefined]).toEqual([undefined, undefined, undefined]);
    expect([await found.curation('email'), (await found.curation('id')).description]).toEqual([
      CURATED,
      'A later edit',
    ]);
    expect([(await made.entity()).deleted, (await curated.entity()).deleted]).toEqual([true, false]);
    expect(await problems()).toMatchObject([{ message: expect.stringContaining(curated.fqn) }]);
    expect(await lake.writesDuring(() => command('reconcile'))).toEqual([]);

    await lake.sync();
    expect([(await made.entity()).deleted, await problems()]).toEqual([false, []]);
  });

  it.each([['--job', 'wrong'], ['wrong', '--job'], ['other-*']])(
    "%s takes back a job's edges, tables, drop and rename",
    async (...args) => {
      const { site, crawled, table, ran, command } = await messySite();
      const [orders, items] = [table('sales.orders'), table('sales.items')];
      for (const one of [orders, items]) await crawled(one, ['id', 'email']);
      const edges = await items.drawEdges(['email']);
      await ran('etl', [named(PROD, 'raw.orders', 'id')], [named(PROD, 'sales.orders')]);
      const before = await site.state();
      const wrong = (inputs, outputs) => ran('wrong', inputs, outputs, 'other-team');
      await wrong([named(PROD, 'raw.junk', 'id')], [rewritten(named(PROD, 'raw.orders', 'id', 'junk'))]);
      await wrong([], [dropped(named(PROD, 'sales.orders'))]);
      await wrong([], [withFacets(named(PROD, 'sales.things'), lifecycle('RENAME', named(PROD, 'sales.items')))]);
      expect([await site.isLive(orders), await site.isLive(items)]).toEqual([false, false]);

      expect((await command('forget', ...args, '--yes')).problems).toEqual([]);

      expect(await site.state()).toEqual(before);
      expect(await items.curation('email')).toEqual(CURATED);
      expect(await edges.found(items)).toEqual(edges.expected(items, ['email']));
    },
  );

  it('--all leaves nothing of ours, and the same events bring it all back', async () => {
    const { lake, site, table, spark, command } = await messySite();
    lake.create({}, table('sales.orders'));
    const events = new Run('etl').succeeds(0, {
      inputs: [{ namespace: lake.root, name: 'landing' }],
      outputs: [spark('sales.orders', 'sales.db/orders')],
    });
    const feed = async () => {
      await lake.sync();
      await site.send(events);
      return site.state();
    };
    const fed = await feed();
    expect((await command('forget', '--all', '--yes')).problems).toEqual([]);
    // The bucket's container is a parent, as services and schemas are.
    expect(Object.keys(await site.state())).toEqual([`${site.services.storage}.${lake.bucket}`]);
    expect(await feed()).toEqual(fed);
  });

  it('says when nothing matches, and exits with 2 when nothing is named', async () => {
    const { lake } = await messySite();
    expect((await lake.run(['forget', 's3://nowhere'])).stdout).toContain('Nothing that is known matches');
    for (const args of [[], ['--job'], ['s3://x', '--all']]) expect((await lake.run(['forget', ...args])).code).toBe(2);
  });
});

it.each([
  [['--dry-run'], 'Would remove'],
  [[], 'Removed'],
])('a sync %j leads with what it removes', async (flags, lead) => {
  const { lake, ran, table } = await messySite();
  const [kept, gone] = ['kept', 'gone'].map((name) =>
    lake.create({ fields: fields('id', 'email', 'note') }, table(`sales.${name}`)),
  );
  await lake.sync();
  await ran('etl', [named(PROD, 'sales.gone')], [named(PROD, 'sales.kept')]);
  await kept.table.curate('email', CURATED);
  kept.log.alter({ fields: fields('id') });
  gone.log.drop();

  const { stdout } = await lake.run(['sync', lake.root, ...flags]);

  expect(stdout.split('\n').slice(0, 2)).toEqual([
    `${lead} 1 table, 2 columns, 1 edge: 1 of them carries people's work`,
    `    column ${kept.table.fqn}.email, with people's work`,
  ]);
});

it('keeps a task that a person has described when its job is forgotten', async () => {
  const { site, person, command } = await messySite();
  const root = new Run('etl');
  const tasks = ['described', 'bare'].flatMap((name) => new Run(`etl.${name}`, { parent: root }).succeeds(1, {}));
  await site.send([root.event('START', 0), ...tasks, root.event('COMPLETE', 5)]);
  const { id, tasks: shown } = await site.pipeline('etl');
  const index = shown.findIndex(({ name }) => name.includes('described'));
  await person.patch(`/pipelines/${id}`, [{ op: 'add', path: `/tasks/${index}/description`, value: 'By a person' }]);

  await command('forget', '--job', 'etl', '--yes');

  expect((await site.pipeline('etl')).tasks).toMatchObject([{ description: 'By a person' }]);
});
