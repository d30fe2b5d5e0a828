import { rmSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { field, struct } from '../../support/delta-log.ts';
import { ownLake, sharedLake } from '../../support/lake.ts';
import { type LakeTable, namesOf } from '../../support/lake-table.ts';
import { uniqueName } from '../../support/lakeline.ts';

const REMOVED = 's3:ObjectRemoved:Delete';
const METADATA = { fields: [field('id'), field('address', struct(field('city', 'string')))] };
const PATHS = ['id', 'address.city'];

/** Curates a table, and gives a check that another has it all, with the edges. */
async function curate(table: LakeTable, text = 'By a person', tag = 'PII.Sensitive') {
  const curation = (path: string) => ({ description: `${text} ${path}`.trim(), tags: [tag] });
  for (const path of ['', ...PATHS]) await table.curate(path, curation(path));
  const edges = await table.drawEdges(PATHS);
  async function expectAt(moved: LakeTable) {
    expect(await moved.entity()).toMatchObject({ deleted: false, locationPath: moved.location });
    for (const path of ['', ...PATHS]) expect(await moved.curation(path)).toEqual(curation(path));
    expect(await edges.found(moved)).toEqual(edges.expected(moved, PATHS));
  }
  return { edges, expectAt };
}

describe('a change of rules', () => {
  it('moves curation, edges and the profile to the name that a new rule gives', async () => {
    const lake = await ownLake();
    const { table, log } = lake.create(METADATA, lake.at('raw/orders'));
    log.append(3);
    await lake.sync();
    const { edges, expectAt } = await curate(table);
    const named = lake.at('raw/orders', lake.hiveName('sales', 'orders'));
    lake.configure({ locations: [{ location: table.location, table: named.fqn }] });

    await lake.sync();

    await expectAt(named);
    expect((await table.entity()).deleted).toBe(true);
    expect(await lake.catalog.person.upstream(edges.target)).toEqual([named.fqn]);
    expect(await named.history()).toMatchObject([{ rowCount: 3 }]);
    expect(await lake.writesDuring(() => lake.sync())).toEqual([]);
  });

  it('moves back, with later edits and removals, when the rule goes', async () => {
    const lake = await ownLake();
    const { table } = lake.create(METADATA, lake.at('raw/orders'));
    await lake.sync();
    const { edges } = await curate(table);
    const named = lake.at('raw/orders', lake.hiveName('sales', 'orders'));
    lake.configure({ locations: [{ location: table.location, table: named.fqn }] });
    await lake.sync();
    await named.curate('id', { description: 'Edited since' });
    await named.curate('address.city', { description: null });
    await lake.untilSearchable(named.fqn);
    lake.configure({});

    await lake.sync();

    expect([(await table.entity()).deleted, (await named.entity()).deleted]).toEqual([false, true]);
    expect((await table.curation('id')).description).toBe('Edited since');
    expect((await table.curation('address.city')).description).toBeUndefined();
    expect(await edges.found(table)).toEqual(edges.expected(table, PATHS));
  });

  it('keeps what people wrote on the table that it moves to, and brings the rest', async () => {
    const lake = await ownLake();
    const { table } = lake.create(METADATA, lake.at('raw/orders'));
    await lake.sync();
    await curate(table);
    const named = lake.at('raw/orders', lake.hiveName('sales', 'orders'));
    await lake.catalog.person.createTable(named.fqn.split('.'), [{ name: 'id', dataType: 'BIGINT' }]);
    const theirs = { description: 'Here first', tags: ['PII.NonSensitive'] };
    await named.curate('id', theirs);
    lake.configure({ locations: [{ location: table.location, table: named.fqn }] });

    await lake.sync();

    expect(await named.curation('id')).toEqual(theirs);
    expect(await named.curation('')).toEqual({ description: 'By a person', tags: ['PII.Sensitive'] });
  });

  it('swaps the curation and edges of two tables whose rules are swapped', async () => {
    const lake = await ownLake();
    const [x, y] = [lake.hiveName('sales', 'x'), lake.hiveName('sales', 'y')];
    const useNames = (...tables: LakeTable[]) =>
      lake.configure({ locations: tables.map(({ location, fqn }) => ({ location, table: fqn })) });
    const [a, b] = [lake.create(METADATA, lake.at('a', x)).table, lake.create(METADATA, lake.at('b', y)).table];
    useNames(a, b);
    await lake.sync();
    const [ofA, ofB] = [await curate(a, 'About a'), await curate(b, 'About b', 'PII.NonSensitive')];
    useNames(lake.at('a', y), lake.at('b', x));

    await lake.sync();

    await ofA.expectAt(lake.at('a', y));
    await ofB.expectAt(lake.at('b', x));
    expect(await lake.catalog.person.upstream(x)).toEqual([ofB.edges.source]);
    expect(await lake.catalog.person.upstream(y)).toEqual([ofA.edges.source]);
    expect(await lake.writesDuring(() => lake.sync())).toEqual([]);
  });
});

describe('a log that moves', async () => {
  const lake = await sharedLake();

  it.each<[string, (from: LakeTable, to: LakeTable) => Promise<unknown>]>([
    ['the removal, then the new log', (from, to) => from.publish(REMOVED).then(() => to.publish())],
    ['the new log, then the removal', (from, to) => to.publish().then(() => from.publish(REMOVED))],
    ['both at once', (from, to) => Promise.all([to.publish(), from.publish(REMOVED)])],
    ['only the new log', (_, to) => to.publish()],
  ])('takes curation and edges along, when told of %s', async (_, tell) => {
    const { table, log } = await lake.published(METADATA);
    const { expectAt } = await curate(table);
    const moved = lake.place();
    log.moveTo(moved.folder);
    await tell(table, moved);
    await expectAt(moved);
    expect((await table.entity()).deleted).toBe(true);
  });

  it('takes its owner, domain and display name along', async () => {
    const { person } = lake.catalog;
    const { table, log } = await lake.published(METADATA);
    const owner = await person.get('/users/name/admin');
    const domain = await person.post('/domains', { name: uniqueName(), description: 'Sales', domainType: 'Aggregate' });
    const curation = {
      owners: [{ id: owner.id, type: 'user' }],
      domains: [{ id: domain.id, type: 'domain' }],
      displayName: 'Orders',
    };
    const additions = Object.entries(curation).map(([name, value]) => ({ op: 'add', path: `/${name}`, value }));
    await person.patch(`/tables/${(await table.entity()).id}`, additions);
    const moved = lake.place();
    log.moveTo(moved.folder);
    expect(await moved.publish()).toMatchObject(curation);
  });

  it('keeps an edge whose other end moves at the same time', async () => {
    const [from, to] = [await lake.published(), await lake.published()];
    const mapping = (source: LakeTable, target: LakeTable) => ({
      columnsLineage: [{ fromColumns: [`${source.fqn}.id`], toColumn: `${target.fqn}.name` }],
    });
    await lake.catalog.person.putEdge(from.table.fqn, to.table.fqn, mapping(from.table, to.table));
    const [source, target] = [lake.place(), lake.place()];
    from.log.moveTo(source.folder);
    to.log.moveTo(target.folder);
    await Promise.all([source.publish(), target.publish()]);
    expect(await lake.catalog.person.edge(source.fqn, target.fqn)).toMatchObject(mapping(source, target));
  });

  it('stays one entity when its name stays', async () => {
    const name = lake.hiveName('hr', 'staff');
    const { table, log } = await lake.published(METADATA, lake.at('old/hr.db/staff', name));
    const { id } = await table.entity();
    const { expectAt } = await curate(table);
    const moved = lake.at('new/hr.db/staff', name);
    log.moveTo(moved.folder);
    await moved.publish();
    await table.publish(REMOVED);
    await expectAt(moved);
    expect((await moved.entity()).id).toBe(id);
    expect((await lake.at('new/hr.db/staff').entity())?.deleted ?? true).toBe(true);
  });

  it('is a copy, which inherits nothing, until the old log is gone', async () => {
    const { table, log } = await lake.published(METADATA);
    const { expectAt } = await curate(table);
    const copy = lake.place();
    log.copyTo(copy.folder);

    expect(namesOf((await copy.publish()).columns)).toEqual(['id', 'address']);
    expect(await copy.curation('id')).toEqual({ tags: [] });
    expect(await lake.catalog.person.upstream(copy.fqn)).toEqual([]);
    await expectAt(table);

    rmSync(table.folder, { recursive: true });
    await table.publish(REMOVED);
    await expectAt(copy);
  });

  it('is found by a sync', async () => {
    const own = await ownLake();
    const { table, log } = own.create(METADATA);
    await own.sync();
    const { expectAt } = await curate(table);
    const moved = own.place();
    log.moveTo(moved.folder);
    await own.sync();
    await expectAt(moved);
    expect((await table.entity()).deleted).toBe(true);
  });
});
