import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { CHECKOUT } from '../../support/build.ts';
import type { Json } from '../../support/catalog.ts';
import { fixtureBytes, fixtureJson, replayHistory } from '../../support/nessie-fixtures.ts';
import { type NessieLake, ownNessieLake } from '../../support/nessie-lake.ts';
import { field } from '../../support/nessie-metadata.ts';
import { expectScenarioEnd, tablesOf } from '../../support/nessie-scenario.ts';

const { steps, metadata } = fixtureJson('index.json');

async function scenarioLake(): Promise<NessieLake> {
  const lake = await ownNessieLake();
  for (const [location, file] of Object.entries<string>(metadata)) lake.store(location, fixtureBytes(file));
  lake.nessie.longestPage = 3;
  const empty = lake.nessie.commits.get(lake.nessie.head()) as Json;
  lake.nessie.commits.set(steps[0].heads.main, empty);
  replayHistory(lake.nessie, 'rest/history-all.json');
  // The reset took this commit out of the log.
  const mistake = steps.find(({ step }: Json) => step.includes('by mistake')).heads.main;
  const end = lake.nessie.head();
  lake.nessie.commit([{ key: ['sales', 'refunds'] }], 'main', { hash: mistake });
  lake.nessie.refs.set('main', end);
  return lake;
}

it('ends in the same, right catalog whether it syncs after every step or once at the end', async () => {
  const [stepwise, atOnce] = [await scenarioLake(), await scenarioLake()];
  const refunds = stepwise.table(['sales', 'refunds']);
  const refundsWereDeleted = [];
  for (const { heads } of steps) {
    stepwise.nessie.refs.set('main', heads.main);
    await stepwise.sync();
    refundsWereDeleted.push((await refunds.entity())?.deleted);
  }
  const result = await atOnce.base.run(['nessie']);

  expect(result, result.stderr).toMatchObject({ code: 0, stdout: expect.stringContaining('1 ref on Nessie') });
  await expectScenarioEnd(atOnce.person, atOnce.service);
  const tables = await tablesOf(stepwise.person, stepwise.service);
  expect(tables).toEqual(await tablesOf(atOnce.person, atOnce.service));
  expect(tables['sales.orders'].properties).toMatchObject({
    nessieCommit: '128a55b491adab2a5e528b7a98d6e047c622456eabbb09a241b47fd61b9ea0fb',
    icebergSnapshotId: '2090614124193193691',
  });
  expect(refundsWereDeleted.slice(-4)).toEqual([false, true, false, false]);
  expect(await stepwise.base.problemsAbout('')).toEqual([]);
  expect(await stepwise.base.writesDuring(() => stepwise.sync({ full: true }))).toEqual([]);
});

it("reads what Spark's own client commits: gzip, a nested partition, delete files, format 3 and a view", async () => {
  const lake = await ownNessieLake();
  replayHistory(lake.nessie, 'spark/history-all.json');
  for (const { key, content } of lake.nessie.contents().filter(({ content }) => content.metadataLocation)) {
    const ending = /(\.gz)?\.metadata\.json$/.exec(content.metadataLocation)?.[0];
    lake.store(content.metadataLocation, fixtureBytes(`spark/${key[1]}${ending}`));
  }

  await lake.sync();

  expect(await tablesOf(lake.person, lake.service)).toMatchObject({
    'web.hits': {
      description: 'Page hits',
      location: expect.stringMatching(/^s3:\/\/warehouse\/spark\/web\/hits_/),
      partitions: [{ columnName: 'ts', interval: 'day, bucket[4]' }],
      properties: { icebergPartitioning: 'geo.country, day(ts), bucket(4, ts)' },
      profile: { rowCount: undefined, sizeInByte: 2945 },
    },
    'web.v3': { columns: [{ dataType: 'INT' }, { dataType: 'VARIANT' }], properties: { icebergFormatVersion: 3 } },
    'web.daily': { columns: [{ name: 'b' }, { name: 'c' }], profile: { rowCount: 1 } },
    'web.de_hits': { tableType: 'View', sql: "SELECT id, ts FROM n.web.hits WHERE geo.country = 'de'" },
  });
});

it.each(['before', 'after'])(
  "puts Spark's lineage on the same entities when it comes %s the commits",
  async (order) => {
    const lake = await ownNessieLake();
    const folder = join(CHECKOUT, 'test/fixtures/openlineage/spark-09-iceberg');
    const { locations } = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
    const create = (name: string, columns: string[]) =>
      lake.create(name.split('.'), {
        fields: columns.map((column, index) => field(index + 1, column)),
        extra: { location: locations[`nessie:${name}`] },
      });
    const events = readFileSync(join(folder, 'events.ndjson'), 'utf8').trim().split('\n');
    const send = async () => {
      for (const event of events) await lake.send(event);
    };
    if (order === 'before') await send();
    create('sales.orders', ['order_id', 'amount', 'status']);
    create('sales.eu.totals', ['status', 'total']);
    create('sales.order_ids', ['order_id']);
    await lake.sync();
    lake.rename(['sales', 'eu', 'totals'], ['sales', 'eu', 'totals_v2']);
    await lake.sync();
    if (order === 'after') await send();

    const [orders, totals, ids] = ['sales.orders', 'sales.eu.totals_v2', 'sales.order_ids'].map(
      (name) => lake.table(name.split('.')).fqn,
    ) as [string, string, string];
    const names = Object.keys(await tablesOf(lake.person, lake.service));
    expect(names.sort()).toEqual(['"sales.eu".totals_v2', 'sales.order_ids', 'sales.orders']);
    expect(await lake.person.upstream(orders)).toContain(lake.base.hiveName('bronze', 'orders'));
    expect(await lake.person.upstream(ids)).toEqual([orders]);
    expect((await lake.person.edge(orders, totals)).columnsLineage).toContainEqual(
      expect.objectContaining({ fromColumns: [`${orders}.amount`], toColumn: `${totals}.total` }),
    );
  },
);
