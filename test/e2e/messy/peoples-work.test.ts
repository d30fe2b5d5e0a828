import { copyFileSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { field, struct } from '../../support/delta-log.ts';
import { tempConfig, tempFolder } from '../../support/lakeline.ts';
import { columnLineage, Run, withFacets } from '../../support/openlineage.ts';
import { BARE, CURATED, columnsOf, contentOf, fields, mapped, messySite, named, PROD, rewritten } from './site.ts';

describe('a curated column that is dropped', () => {
  it.each([
    ['by name', fields('id', 'email'), fields('id'), 'email'],
    ['by id', mapped({ id: 1, email: 2 }), mapped({ id: 1 }), 'email'],
    [
      'inside a struct',
      [field('id'), field('user', struct(...fields('name', 'email')))],
      [field('id'), field('user', struct(...fields('name')))],
      'user.email',
    ],
  ])('has its curation and mappings back after a RESTORE, %s', async (_, whole, less, path) => {
    const { lake } = await messySite();
    const { table, log } = await lake.published({ fields: whole });
    await table.curate(path, CURATED);
    const edges = await table.drawEdges(['id', path]);

    log.alter({ fields: less });
    await table.publish();
    expect(await edges.found(table)).toEqual(edges.expected(table, ['id', null]));
    log.alter({ fields: whole });
    await table.publish();

    expect(await table.curation(path)).toEqual(CURATED);
    expect(await edges.found(table)).toEqual(edges.expected(table, ['id', path]));
    expect(await lake.writesDuring(() => table.call())).toEqual([]);
  });

  it('gives nothing to another column of its name, and waits for its own id under any name', async () => {
    const { lake } = await messySite();
    const { table, log } = await lake.published({ fields: mapped({ id: 1, email: 2 }) });
    await table.curate('email', CURATED);
    for (const ids of [{ id: 1 }, { id: 1, email: 3 }, { id: 1, email: 3, contact: 2 }]) {
      log.alter({ fields: mapped(ids) });
      await table.publish();
    }
    expect([await table.curation('email'), await table.curation('contact')]).toEqual([BARE, CURATED]);
  });

  it('does not bring back what a person removed after its return', async () => {
    const { lake } = await messySite();
    const { table, log } = await lake.published({ fields: fields('id', 'email') });
    await table.curate('email', { description: 'Outdated' });
    const dropAndRestore = async () => {
      for (const names of [['id'], ['id', 'email']]) {
        log.alter({ fields: fields(...names) });
        await table.publish();
      }
    };
    await dropAndRestore();
    await table.curate('email', { description: null });
    await dropAndRestore();
    expect(await table.curation('email')).toEqual(BARE);
  });

  it("comes back with a run's mapping, after its table has moved", async () => {
    const { lake, site, ran, table: tableOf } = await messySite();
    const { table, log } = await lake.published({ fields: fields('id', 'email') }, tableOf('sales.orders'));
    const [source, target] = [named(PROD, 'sales.orders'), named(PROD, 'mart.mails', 'to')];
    await ran('mails', [source], [withFacets(target, columnLineage([source, 'email', 'to']))]);
    await table.curate('email', CURATED);
    log.alter({ fields: fields('id') });
    await table.publish();

    const moved = tableOf('sales.orders_v2');
    log.moveTo(moved.folder);
    await moved.publish();
    log.alter({ fields: fields('id', 'email') });
    await moved.publish();

    expect(await moved.curation('email')).toEqual(CURATED);
    expect(await site.edgesInto(tableOf('mart.mails'))).toMatchObject({ [moved.fqn]: { mappings: ['email > to'] } });
  });
});

it('keeps the curation of a table whose folder is removed, and copied back file by file', async () => {
  const { lake } = await messySite();
  const { table, log } = lake.create({ fields: fields('id') });
  while (log.version < 300) log.version === 279 ? log.alter({ fields: fields('id', 'email') }) : log.append();
  await table.publish();
  await table.curate('email', CURATED);

  const [own, aside] = [join(table.folder, '_delta_log'), join(tempFolder(), 'log')];
  renameSync(own, aside);
  expect((await table.publish('s3:ObjectRemoved:Delete')).deleted).toBe(true);
  mkdirSync(own);
  for (const [version, name] of readdirSync(aside).sort().entries()) {
    copyFileSync(join(aside, name), join(own, name));
    if (version % 100 !== 0) continue;
    await table.publish();
    expect(await table.curation('email')).toEqual(CURATED);
    expect(await lake.problemsAbout('half copied')).toHaveLength(version < 300 ? 1 : 0);
  }
  expect((await table.history()).map(({ rowCount }) => rowCount).every((rows) => rows === 299)).toBe(true);
});

describe('a run that gives only a name', () => {
  it.each(['before', 'after'])('follows the folder when it moves, if it arrives %s that', async (when) => {
    const { lake, site, ran, table: tableOf, command } = await messySite();
    const { table, log } = lake.create({ fields: fields('id', 'email') }, tableOf('sales.orders'));
    await lake.sync();
    await table.curate('email', CURATED);
    const [orders, raw, report] = [
      named(PROD, 'sales.orders'),
      named(PROD, 'raw.orders', 'id'),
      named(PROD, 'mart.report', 'id'),
    ];
    const runs = async () => {
      await ran('load', [raw], [withFacets(orders, columnLineage([raw, 'id', 'id']))]);
      await ran('report', [orders], [withFacets(report, columnLineage([orders, 'id', 'id']))]);
    };
    if (when === 'before') await runs();

    const moved = tableOf('shop.purchases');
    log.moveTo(moved.folder);
    await lake.sync();
    if (when === 'after') await runs();
    await command('reconcile', '--all');

    expect((await table.entity()).deleted).toBe(true);
    expect(await moved.curation('email')).toEqual(CURATED);
    expect(await site.edgesInto(moved)).toMatchObject({ [tableOf('raw.orders').fqn]: { mappings: ['id > id'] } });
    await site.expectSources(tableOf('mart.report'), [moved]);
  });

  it('removes no column that it did not touch', async () => {
    const { ran, table } = await messySite();
    const [raw, report] = [named(PROD, 'raw.orders'), named(PROD, 'mart.report', 'a', 'b')];
    await ran('wide', [raw], [withFacets(report, columnLineage([raw, 'id', 'a'], [raw, 'email', 'b']))]);
    await ran('narrow', [named(PROD, 'raw.orders', 'id')], [named(PROD, 'mart.other', 'id')]);
    expect((await columnsOf(table('raw.orders'))).sort()).toEqual(['email', 'id']);
  });
});

describe('a wrong rule that is corrected', () => {
  it("leaves a connector's table as it was found, and gives the other table none of its curation", async () => {
    const { lake, configure, crawled, table, person } = await messySite();
    const theirs = table('sales.customers');
    await crawled(theirs, ['id', 'email'], ['', 'id', 'email'], {
      tablePartition: { columns: [{ columnName: 'email', intervalType: 'COLUMN-VALUE' }] },
    });
    const edges = await theirs.drawEdges(['id', 'email']);
    const found = await contentOf(theirs);
    const clicks = table('web.clicks', 'raw/clicks');
    lake.create({ fields: [field('id'), field('url', 'string')], description: 'Clicks' }, clicks).log.append(5);

    configure({ locations: [{ location: clicks.location, table: theirs.fqn }] });
    await lake.sync();
    await theirs.curate('url', { description: 'About the clicks' });
    configure({ locations: [{ location: clicks.location, table: clicks.fqn }] });
    const { changes } = await lake.sync();

    expect(await contentOf(theirs)).toEqual(found);
    expect(await edges.found(theirs)).toEqual(edges.expected(theirs, ['id', 'email']));
    expect([await clicks.curation('id'), await clicks.curation('')]).toEqual([
      BARE,
      { description: 'Clicks', tags: [] },
    ]);
    expect((await clicks.curation('url')).description).toBe('About the clicks');
    expect(await person.upstream(clicks.fqn)).toEqual([]);
    expect(await lake.writesDuring(() => lake.sync())).toEqual([]);
    // Not every model of the server has the route that deletes a profile, and the report says so where it has not.
    const stays = JSON.stringify(changes).includes('this server deletes none');
    expect(await theirs.history()).toHaveLength(stays ? 1 : 0);
  });

  it("takes a table's own curation and edges there, and back again", async () => {
    const { lake, configure, crawled, table } = await messySite();
    const theirs = table('sales.customers');
    await crawled(theirs, ['id', 'email'], ['id']);
    const found = await contentOf(theirs);
    const { table: clicks } = lake.create({ fields: fields('id', 'email') }, table('web.clicks'));
    await lake.sync();
    const own = { description: 'About the clicks', tags: ['PII.NonSensitive'] };
    for (const path of ['', 'id', 'email']) await clicks.curate(path, own);
    const edges = await clicks.drawEdges(['id']);

    configure({ locations: [{ location: clicks.location, table: theirs.fqn }] });
    await lake.sync();
    configure({});
    await lake.sync();

    expect(await contentOf(theirs)).toEqual(found);
    expect(await edges.found(theirs)).toEqual({ into: undefined, outOf: undefined });
    for (const path of ['', 'id', 'email']) expect(await clicks.curation(path)).toEqual(own);
    expect(await edges.found(clicks)).toEqual(edges.expected(clicks, ['id']));
  });

  it('restores a table that the wrong location had dropped', async () => {
    const { lake, configure, crawled, table, command } = await messySite();
    const theirs = table('sales.customers');
    await crawled(theirs, ['id', 'email']);
    const found = await contentOf(theirs);
    const { table: wrong, log } = lake.create({}, lake.at('raw/clicks'));
    configure({ locations: [{ location: wrong.location, table: theirs.fqn }] });
    await lake.sync();
    log.drop();
    await lake.sync();
    expect((await theirs.entity()).deleted).toBe(true);

    configure({});
    await command('reconcile', '--all');
    expect(await contentOf(theirs)).toEqual(found);
  });
});

it('refuses to write without the config file whose rules named the tables', async () => {
  const { lake, configure, table } = await messySite();
  const { table: orders } = lake.create({}, table('sales.orders', 'raw/orders'));
  configure({ locations: [{ location: orders.location, table: orders.fqn }] });
  await lake.sync();
  const without = { LAKELINE_CONFIG: undefined, PORT: '0' };

  const writes = await lake.writesDuring(async () => {
    for (const args of [
      ['sync', lake.root],
      ['sync', lake.root, '--dry-run'],
      ['reconcile', '--all'],
      ['forget', '--all', '--yes'],
      ['serve'],
    ]) {
      const { code, stderr } = await lake.run(args, without);
      expect([code, stderr]).toEqual([
        2,
        expect.stringContaining(`${lake.env.LAKELINE_CONFIG}, and LAKELINE_CONFIG is not set`),
      ]);
    }
  });

  expect(writes).toEqual([]);
  expect((await lake.run(['problems'], without)).code).toBe(0);
  expect((await lake.run(['sync', lake.root, '--dry-run'], { LAKELINE_CONFIG: tempConfig('') })).code).toBe(0);
});

it.each(['source', 'target'])(
  "leaves an edge that a person removed undrawn when its %s's folder moves",
  async (end) => {
    const { lake, site, person, table } = await messySite();
    const [from, to] = [lake.create({}, table('sales.a')), lake.create({}, table('sales.b'))];
    await lake.sync();
    const [input, output] = ['a', 'b'].map((name) => ({ namespace: lake.root, name: `sales.db/${name}` }));
    await site.send(new Run('copy').succeeds(0, { inputs: [input], outputs: [rewritten(output)] }));
    await person.delete(`/lineage/table/${(await from.table.entity()).id}/table/${(await to.table.entity()).id}`);

    const moved = table('sales.moved');
    (end === 'source' ? from : to).log.moveTo(moved.folder);
    const { problems } = await lake.sync();

    expect(await person.upstream(end === 'source' ? to.table.fqn : moved.fqn)).toEqual([]);
    expect(problems).toMatchObject([{ cause: 'overruled', message: expect.stringContaining(moved.fqn) }]);
  },
);

it('carries an edit that is made on the old name while its table moves', async () => {
  const { lake, table, command } = await messySite();
  const { table: orders, log } = await lake.published({ fields: fields('id', 'email') }, table('sales.orders'));
  await orders.curate('email', { description: 'Old words' });
  const moved = table('sales.purchases');
  lake.catalog.proxy.intercept(async ({ method, path }) => {
    if (method === 'DELETE' && path.includes('/tables/')) await orders.curate('email', CURATED);
  });

  log.moveTo(moved.folder);
  await moved.publish();
  await command('reconcile');

  expect([(await orders.entity()).deleted, await moved.curation('email')]).toEqual([true, CURATED]);
});
