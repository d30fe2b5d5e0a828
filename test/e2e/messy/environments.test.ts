import { describe, expect, it } from 'vitest';
import { DeltaLog } from '../../support/delta-log.ts';
import { Run } from '../../support/openlineage.ts';
import {
  BARE,
  CURATED,
  columnsOf,
  contentOf,
  DEV,
  dropped,
  fields,
  messySite,
  named,
  PROD,
  rewritten,
} from './site.ts';

describe('copies of a table', () => {
  it('are a tie at the first sync, which the proposed rule settles for the real one', async () => {
    const { lake, crawled, table, configure } = await messySite();
    const orders = table('sales.orders', 'prod/sales.db/orders');
    await crawled(orders, ['id', 'email']);
    const found = await contentOf(orders);
    for (const copy of ['backup', 'dev'])
      new DeltaLog(lake.folder(`${copy}/sales.db/orders`), { fields: fields('id') });
    lake.create({ fields: fields('id', 'email', 'total') }, orders);

    const { problems, changes } = await lake.sync();
    expect(problems).toMatchObject([{ cause: 'ambiguous', message: expect.stringContaining('tie') }]);
    expect([changes, await contentOf(orders)]).toEqual([[], found]);

    configure(problems[0].rule);
    await lake.sync();
    expect(await orders.entity()).toMatchObject({ locationPath: orders.location, columns: { length: 3 } });
    expect(await orders.curation('email')).toEqual(CURATED);
  });

  it.each(['a rule', "an engine's symlink", 'an exclusion'])(
    'that came first cost no column, and give way to %s',
    async (evidence) => {
      const { lake, crawled, table, configure, ran, spark, command } = await messySite();
      const orders = table('sales.orders', 'prod/sales.db/orders');
      await crawled(orders, ['id', 'email']);
      const { table: copy } = lake.create({ fields: fields('id', 'debug') }, lake.at('dev/sales.db/orders'));
      const { problems } = await lake.sync();
      expect(await orders.curation('email')).toEqual(CURATED);
      expect(problems).toMatchObject([{ message: expect.stringContaining('keeps the columns email') }]);
      await orders.curate('id', CURATED);
      lake.create({ fields: fields('id', 'email') }, orders);
      await lake.sync();

      if (evidence === 'a rule') configure({ locations: [{ location: orders.location, table: orders.fqn }] });
      if (evidence === 'an exclusion') configure({ exclude: { locations: [`${lake.root}/dev/**`] } });
      if (evidence.includes('symlink')) await ran('report', [spark('sales.orders', 'prod/sales.db/orders')], []);
      await command('reconcile');

      expect(await orders.entity()).toMatchObject({ locationPath: orders.location, deleted: false });
      expect(await columnsOf(orders)).toEqual(['id', 'email']);
      expect([await orders.curation('id'), await orders.curation('email')]).toEqual([CURATED, CURATED]);
      if (evidence !== 'an exclusion') expect(await copy.curation('id')).toEqual(BARE);
    },
  );

  it.each([
    ['an older one', 'nightly/sales.db/orders', true, 'before'],
    ['an older one that is first seen afterwards', 'nightly/sales.db/orders', true, 'after'],
    ['an equal one in a backup folder', 'backup/sales.db/orders', false, 'before'],
  ])('do not keep a dropped table alive: %s', async (_, key, isOlder, seen) => {
    const { lake, table } = await messySite();
    const { table: orders, log } = lake.create(
      { fields: fields('id', 'email') },
      table('sales.orders', 'prod/sales.db/orders'),
    );
    await lake.sync();
    await orders.curate('email', CURATED);
    log.copyTo(lake.folder(key)).folder = orders.folder;
    if (isOlder) log.append();
    await lake.sync(seen === 'before' ? lake.root : orders.location);

    log.drop();
    await lake.sync();
    await lake.sync();

    expect(await orders.entity()).toMatchObject({ deleted: true, locationPath: orders.location });
    expect(await lake.at(key).curation('email')).toEqual(BARE);
  });

  it('do not take the name that the real table has moved away from', async () => {
    const { lake, table } = await messySite();
    const { table: orders, log } = lake.create({}, table('sales.orders'));
    await lake.sync();
    log.copyTo(lake.folder('nightly/sales.db/orders')).folder = orders.folder;
    log.append();
    await lake.sync();
    log.moveTo(table('sales.purchases').folder);
    await lake.sync();
    await lake.sync();
    expect([(await orders.entity()).deleted, (await table('sales.purchases').entity()).deleted]).toEqual([true, false]);
  });

  it('give the real table nothing when they are deleted', async () => {
    const { lake, table } = await messySite();
    const { table: orders, log } = lake.create({ fields: fields('id') }, table('sales.orders'));
    await lake.sync();
    const copy = lake.at('nightly/orders');
    log.copyTo(copy.folder);
    await lake.sync();
    await copy.curate('', { description: 'A backup: do not use' });
    log.drop();
    await lake.sync();
    expect([(await copy.entity()).deleted, await orders.curation('')]).toEqual([true, BARE]);
  });
});

describe("another environment's run", () => {
  /** Production has run. `kind` says who else knows its table. */
  async function production(kind: string) {
    const messy = await messySite();
    const orders = messy.table('sales.orders');
    await messy.crawled(orders, ['id', 'email']);
    if (kind === 'Delta') messy.lake.create({ fields: fields('id', 'email') }, orders);
    await messy.lake.sync();
    await messy.ran(
      'etl',
      [named(PROD, 'raw.orders', 'id')],
      [rewritten(messy.spark('sales.orders', 'sales.db/orders'))],
    );
    return { ...messy, orders };
  }

  describe.each(['Delta', 'Parquet'])('on a %s table', (kind) => {
    it.each([
      ['its metastore and bucket', DEV, true],
      ['its metastore alone', DEV, false],
      ['its bucket alone', PROD, true],
      ['its warehouse', 's3a://lake-dev/warehouse', true],
    ])('is told by %s, and changes nothing of production', async (_, metastore, hasPath) => {
      const { site, lake, ran, spark, orders, table, problems } = await production(kind);
      const before = await contentOf(orders);
      const bucket = `${lake.root}-dev`;
      const copy = hasPath
        ? spark('sales.orders', 'sales.db/orders', metastore, bucket)
        : named(metastore, 'sales.orders');

      // The same job, from the same code.
      await ran('etl', [{ namespace: bucket, name: 'fixtures' }], [rewritten(copy)]);
      expect(JSON.stringify(await problems())).toContain(metastore === DEV ? DEV : bucket);
      await ran('cleanup', [], [dropped(copy)]);

      expect(await contentOf(orders)).toEqual(before);
      await site.expectSources(orders, [table('raw.orders')]);
      expect(await site.runs('etl')).toHaveLength(1);
    });
  });

  it('is kept out though it is the first to be heard from', async () => {
    const { site, crawled, table, ran, problems } = await messySite();
    const orders = table('sales.orders');
    await crawled(orders, ['id', 'email']);
    await ran('cleanup', [], [dropped(named(DEV, 'sales.orders'))]);
    await ran('etl', [named(PROD, 'raw.orders', 'id')], [named(PROD, 'sales.orders')]);
    await site.expectSources(orders, [table('raw.orders')]);
    expect(await problems()).toMatchObject([{ message: expect.stringContaining('another environment') }]);
  });

  it('gives way to production, if it came first to an empty catalog', async () => {
    const { site, table, ran } = await messySite();
    await ran('try', [named(DEV, 'raw.fixtures', 'id')], [named(DEV, 'sales.orders', 'id')]);
    await site.expectSources(table('sales.orders'), [table('raw.fixtures')]);
    await ran('etl', [named(PROD, 'raw.orders', 'id')], [named(PROD, 'sales.orders', 'id')]);
    await site.expectSources(table('sales.orders'), [table('raw.orders')]);
    expect(await site.isLive(table('raw.fixtures'))).toBe(false);
  });

  it('renames no table of production, though its SQL names no metastore', async () => {
    const { site, ran, orders } = await production('Parquet');
    await ran('migrate', [], [named(DEV, 'sales.scratch', 'id')]);
    const jobFacets = { jobType: { integration: 'SPARK' } };
    await site.send(
      new Run('migrate').succeeds(500, { sql: 'ALTER TABLE sales.orders RENAME TO sales.old', jobFacets }),
    );
    expect(await site.isLive(orders)).toBe(true);
  });

  it('is admitted by the rule that its problem gives, and let go again with that rule', async () => {
    const { site, ran, orders, table, problems, configure, command } = await production('Parquet');
    const other = 'hive://metastore-b:9083';
    await ran('load', [named(other, 'raw.more', 'id')], [named(other, 'sales.orders')]);
    await site.expectSources(orders, [table('raw.orders')]);

    configure((await problems())[0].rule);
    expect((await command('reconcile')).problems).toEqual([]);
    await site.expectSources(orders, [table('raw.more'), table('raw.orders')]);

    configure({});
    await command('reconcile', '--all');
    await site.expectSources(orders, [table('raw.orders')]);
    expect(await site.isLive(table('raw.more'))).toBe(false);
  });
});

describe('two addresses are one metastore', () => {
  it.each([
    [PROD, 'hive://hms.lake.svc.cluster.local:9083', true],
    ['hive://hms.lake.svc.cluster.local:9083', 'thrift://HMS:19083', true],
    [PROD, 'spark://thrift-server:10000', true],
    ['hive://hms.east.svc:9083', 'hive://hms.west.svc:9083', false],
    [PROD, 'hive://hms.dev.svc:9083', false],
    ['hive://10.0.0.1:9083', 'hive://10.0.0.12:9083', false],
  ])('%s and %s: %s', async (first, second, isOne) => {
    const { site, ran, table } = await messySite();
    await ran('one', [named(first, 'raw.a', 'id')], [named(first, 'sales.orders', 'id')]);
    await ran('two', [named(second, 'raw.b', 'id')], [named(second, 'sales.orders', 'id')]);
    await site.expectSources(table('sales.orders'), isOne ? [table('raw.a'), table('raw.b')] : [table('raw.a')]);
  });

  it.each(['ours', 'the other'])('once both have named one location, %s first', async (first) => {
    const { site, ran, table, spark } = await messySite();
    const other = 'hive://10.1.2.3:9083';
    await ran('one', [], [named(PROD, 'sales.orders', 'id')]);
    await ran('two', [named(other, 'raw.old', 'id')], [rewritten(named(other, 'sales.orders', 'id'))]);
    await site.expectSources(table('sales.orders'), [{ fqn: site.pipelineName('one') }]);

    for (const metastore of first === 'ours' ? [PROD, other] : [other, PROD])
      await ran('read', [spark('raw.shared', 'shared', metastore)], []);
    expect(await site.person.upstream(table('sales.orders').fqn)).toContain(table('raw.old').fqn);
    await ran('two', [named(other, 'raw.new', 'id')], [rewritten(named(other, 'sales.orders', 'id'))]);
    await site.expectSources(table('sales.orders'), [table('raw.new'), { fqn: site.pipelineName('one') }]);
  });
});
