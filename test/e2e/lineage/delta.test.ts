import { describe, expect, it } from 'vitest';
import { field } from '../../support/delta-log.ts';
import { namesOf } from '../../support/lake-table.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { columnLineage, instant, lifecycle, Run, withFacets } from '../../support/openlineage.ts';
import { sharedSite, type Table } from './site.ts';

const site = await sharedSite();
const { lake, person } = site;
const DELTA = { storage: { storageLayer: 'delta' } };
const fields = [field('id'), field('only_in_the_log')];
const now = () => (Date.now() - instant(0)) / 60_000;

/** Each gives the dataset as Spark reports it, and the entity that it should be. */
const KINDS: Record<string, (name: string) => Table> = {
  managed: (name) => withFacets(site.sparkTable(name), DELTA),
  external: (name) => withFacets(site.sparkTable(name, `external/${name}`), DELTA),
  'path-only': (name) => ({ ...site.path(`scratch/${name}`), fqn: lake.pathName(`scratch/${name}`) }),
};

describe.each(Object.keys(KINDS))('a commit and a Spark run meet on one %s table', (kind) => {
  it.each(['the commit', 'the run'])('when %s comes first', async (first) => {
    const [source, target, output] = [site.table(), site.table(), KINDS[kind]?.(uniqueName()) as Table];
    const { table } = lake.create({ fields }, lake.at(output.name, output.fqn));
    const events = [
      new Run('write').succeeds(0, {
        sql: 'select id',
        inputs: [source],
        outputs: [withFacets(output, columnLineage([source, 'id', 'id']))],
      }),
      new Run('read').succeeds(2, {
        inputs: [output],
        outputs: [withFacets(target, columnLineage([output, 'id', 'id']))],
      }),
    ];
    const steps = [() => table.publish(), () => site.post(...events)];
    for (const step of first === 'the commit' ? steps : steps.toReversed()) await step();

    const entity = await table.entity();
    expect(entity).toMatchObject({ deleted: false, extension: { deltaVersion: 0 } });
    expect(namesOf(entity.columns)).toEqual(['id', 'only_in_the_log']);
    expect(await site.edgesInto(output)).toMatchObject({ [source.fqn]: { mappings: ['id > id'], sql: 'select id' } });
    expect(await site.edgesInto(target)).toEqual({ [output.fqn]: expect.objectContaining({ mappings: ['id > id'] }) });
    for (const other of [lake.pathName(output.name)].filter((fqn) => fqn !== output.fqn))
      expect(await site.isLive({ fqn: other })).toBe(false);
    expect(await person.get(`/containers/name/${encodeURIComponent(site.path(output.name).fqn)}`)).toBeUndefined();
    expect(await lake.writesDuring(() => Promise.all(steps.map((step) => step())))).toEqual([]);
  });
});

describe.each(['managed', 'external'])('a renamed %s Delta table keeps its facts, edges and text', (kind) => {
  it.each(['storage', 'Spark'])('when %s tells first', async (first) => {
    const [source, oldName, newName] = [site.table(), uniqueName(), uniqueName()];
    const old = KINDS[kind]?.(oldName) as Table;
    const { table, log } = lake.create({ fields }, lake.at(old.name, old.fqn));
    await site.post(
      new Run('write').succeeds(now() - 5, {
        inputs: [source],
        outputs: [withFacets(old, columnLineage([source, 'id', 'id']))],
      }),
    );
    await table.publish();
    await table.curate('', { description: 'By a person' });

    const renamed =
      kind === 'managed'
        ? lake.at(`db.db/${newName}`, lake.hiveName('db', newName))
        : lake.at(old.name, lake.hiveName('db', newName));
    if (kind === 'managed') log.moveTo(renamed.folder);
    const statement = {
      sql: `ALTER TABLE db.${oldName} RENAME TO db.${newName}`,
      jobFacets: { jobType: { integration: 'SPARK' } },
    };
    const steps = [
      () => renamed.publish().then(() => table.publish('s3:ObjectRemoved:Delete')),
      () => site.post(new Run('rename').succeeds(now() - 1, statement)),
    ];
    for (const step of first === 'storage' ? steps : steps.toReversed()) await step();

    expect(await renamed.entity()).toMatchObject({
      deleted: false,
      description: 'By a person',
      locationPath: renamed.location,
      extension: { deltaVersion: 0 },
    });
    expect(await site.edgesInto(renamed)).toMatchObject({ [source.fqn]: { mappings: ['id > id'] } });
    expect(await site.isLive(old)).toBe(false);
  });
});

it('keeps a table that storage has, whatever a run says of a DROP', async () => {
  const output = KINDS.managed?.(uniqueName()) as Table;
  await lake.published({ fields }, lake.at(output.name, output.fqn));
  await site.post(new Run('drop').succeeds(0, { outputs: [withFacets(output, lifecycle('DROP'))] }));
  expect(await site.isLive(output)).toBe(true);
});
