import { expect, it } from 'vitest';
import { sharedLake } from '../../support/lake.ts';
import { LakeTable, namesOf, tagsOf } from '../../support/lake-table.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { artifactsOf, type Model, writeFiles } from './artifacts.ts';
import { Project } from './project.ts';

const lake = await sharedLake();
const built = ['id'];
const [a, b] = [{ built }, { built }];
const personOn = (project: Project, name: string) => new LakeTable(lake, '', project.fqn(name));

async function newTeam(project: Project) {
  return project.person.post('/teams', { name: uniqueName('team'), teamType: 'Group' });
}

it("withdraws the edge of a parent that left, and keeps a person's (OM 18411)", async () => {
  const project = new Project(lake);
  await project.apply({ day: 1, models: { a, b, c: { built, sql: 'select id from {a} union select id from {b}' } } });
  await project.crawled('m', built);
  await project.person.putEdge(project.fqn('m'), project.fqn('c'));
  expect(await project.mappings('b', 'c')).toEqual(['id>id']);
  await project.apply({ day: 2, models: { a, b, c: { built, sql: 'select id from {a}' } } });
  expect(await project.person.upstream(project.fqn('c'))).toEqual([project.fqn('a'), project.fqn('m')]);
});

it("withdraws tags and owners that left, and keeps a person's tag (OM 26737)", async () => {
  const project = new Project(lake);
  const team = await newTeam(project);
  const meta = { owner: team.name, openmetadata: { tags: ['PII.Sensitive'] } };
  await project.apply({ day: 1, models: { a: { built, meta, tags: ['nightly'] } } });
  expect((await project.table('a')).owners).toMatchObject([{ id: team.id }]);
  await personOn(project, 'a').curate('', { tags: ['Tier.Tier3'] });
  expect(tagsOf(await project.table('a'))).toEqual(['PII.Sensitive', 'Tier.Tier3', 'dbtTags.nightly']);
  await project.apply({ day: 2, models: { a } });
  expect(tagsOf(await project.table('a'))).toEqual(['Tier.Tier3']);
  expect((await project.table('a')).owners ?? []).toEqual([]);
});

it('links a snapshot on both sides (OM 24795)', async () => {
  const project = new Project(lake);
  const snap = { built, sql: 'select * from {a}', resource_type: 'snapshot' };
  await project.apply({ day: 1, models: { a, snap, mart: { built, sql: 'select * from {snap}' } } });
  expect((await project.table('snap')).dataModel.resourceType).toBe('snapshot');
  expect([await project.mappings('a', 'snap'), await project.mappings('snap', 'mart')]).toEqual([['id>id'], ['id>id']]);
});

it("deletes a table that it made when its model leaves, and only strips a connector's", async () => {
  const project = new Project(lake);
  await project.crawled('theirs', built);
  const model = { built, sql: 'select id from {a}', description: 'Text' };
  await project.apply({ day: 1, models: { a, ours: model, theirs: model } });
  await project.apply({ day: 2, models: { a } });
  expect((await project.table('ours')).deleted).toBe(true);
  const theirs = await project.table('theirs');
  expect([theirs.deleted, theirs.dataModel, theirs.description || undefined]).toEqual([false, undefined, undefined]);
  expect(await project.mappings('a', 'theirs')).toBeUndefined();
});

it('keeps tables, SQL and mappings through a run without catalog.json or compiled SQL', async () => {
  const project = new Project(lake);
  const c = { built, sql: 'select id from {a}' };
  await project.apply({ day: 1, models: { a, c } });
  const models = { a, c: { ...c, compiled_code: null } };
  expect(await lake.writesDuring(() => project.apply({ day: 2, models }, ['catalog.json']))).toEqual([]);
  expect(await project.mappings('a', 'c')).toEqual(['id>id']);
});

it('keeps the table of a model that is renamed under one alias', async () => {
  const project = new Project(lake);
  const model = { built, sql: 'select id from {a}', alias: 'c' };
  await project.apply({ day: 1, models: { a, before: model } });
  await project.apply({ day: 2, models: { a, after: model } }, ['catalog.json']);
  expect(await project.table('c')).toMatchObject({ deleted: false, dataModel: { path: 'models/after.sql' } });
  expect(await project.mappings('a', 'c')).toEqual(['id>id']);
});

it('follows new and dropped columns behind a * in one run', async () => {
  const project = new Project(lake);
  const modelsWith = (built: string[]) => ({ a: { built }, c: { built, sql: 'select * from {a}' } });
  await project.apply({ day: 1, models: modelsWith(['id', 'old']) });
  await project.apply({ day: 2, models: modelsWith(['id', 'new']) });
  expect(namesOf((await project.table('c')).columns)).toEqual(['id', 'new']);
  expect(await project.mappings('a', 'c')).toEqual(['id>id', 'new>new']);
  expect(await project.problems()).toEqual([]);
});

it("expands * with the catalog's columns when there is no catalog.json", async () => {
  const project = new Project(lake);
  for (const name of ['a', 'c']) await project.crawled(name, ['x', 'y']);
  await project.apply({ day: 1, models: { a: {}, c: { sql: 'select * from {a}' } } }, ['catalog.json']);
  expect(await project.mappings('a', 'c')).toEqual(['x>x', 'y>y']);
});

it('lists SQL that it cannot parse, which costs only the mappings of that model', async () => {
  const project = new Project(lake);
  const models = {
    a,
    bad: { built, sql: 'select from from (( {a}' },
    crashing: { built, sql: `select ${'id+'.repeat(20_000)}1 as id from {a}` },
    good: { built, sql: 'select id from {a}' },
  };
  await project.apply({ day: 1, models });
  const mappings = await Promise.all(['bad', 'crashing', 'good'].map((name) => project.mappings('a', name)));
  expect(mappings).toEqual([[], [], ['id>id']]);
  expect((await project.problems()).sort()).toEqual([
    expect.stringMatching(/\.bad has no column lineage/),
    expect.stringMatching(/\.crashing has no column lineage/),
  ]);
});

it('writes every key of meta.openmetadata, and loses only one that is of the wrong type', async () => {
  const project = new Project(lake);
  const { person } = project;
  const name = uniqueName('name');
  await person.post('/domains', { name, description: 'Text', domainType: 'Aggregate' });
  await person.post('/glossaries', { name, description: 'Text' });
  await person.post('/glossaryTerms', { glossary: name, name: 'Order', description: 'Text' });
  const user = await person.post('/users', { name, email: `${name}@example.com` });
  const [type, integer] = await Promise.all(
    ['table', 'integer'].map((one) => person.get(`/metadata/types/name/${one}`)),
  );
  await person.put(`/metadata/types/${type.id}`, {
    name,
    description: 'Text',
    propertyType: { id: integer.id, type: 'type' },
  });
  const openmetadata = {
    owner: user.email,
    tier: 'Tier.Tier1',
    domain: name,
    glossary: `${name}.Order`,
    tags: { not: 'a list' },
    customProperties: { [name]: 4 },
  };
  await project.apply({ day: 1, models: { a: { built, config: { meta: { owner: 'loses', openmetadata } } } } });
  const table = await project.table('a');
  expect(table).toMatchObject({ owners: [{ id: user.id }], domains: [{ name }], extension: { [name]: 4 } });
  expect(tagsOf(table)).toEqual(['Tier.Tier1', `${name}.Order`]);
  expect(await project.problems()).toEqual([expect.stringContaining('meta.openmetadata.tags')]);
});

it("overwrites a person's description and owner only when the vars say so, and never on a source", async () => {
  const project = new Project(lake);
  const [theirs, ours] = [await newTeam(project), await newTeam(project)];
  const curated = { description: 'By a person', owners: [{ id: theirs.id, type: 'team' }] };
  for (const name of ['a', 'c']) await project.crawled(name, built, curated);
  const documented: Model = { built, description: 'By dbt', meta: { owner: ours.name }, tags: ['nightly'] };
  const models = { a: documented, c: { ...documented, sql: 'select id from {a}' } };
  await project.apply({ day: 1, models });
  expect(await project.table('c')).toMatchObject(curated);

  const vars = `name: ${project.name}
vars:
  openmetadata_dbt_update_descriptions: true
  openmetadata_dbt_update_owners: true
  openmetadata_dbt_classification_name: ${project.name}`;
  writeFiles(project.folder('next'), { ...artifactsOf(project.name, { day: 2, models }), 'dbt_project.yml': vars });
  await project.call('next');
  expect(await project.table('c')).toMatchObject({ description: 'By dbt', owners: [{ id: ours.id }] });
  expect(tagsOf(await project.table('c'))).toEqual([`${project.name}.nightly`]);
  expect(await project.table('a')).toMatchObject(curated);

  // What was overwritten returns once dbt has nothing to say there.
  const silent = { a: documented, c: { built, sql: 'select id from {a}' } };
  writeFiles(project.folder('last'), {
    ...artifactsOf(project.name, { day: 3, models: silent }),
    'dbt_project.yml': vars,
  });
  await project.call('last');
  expect(await project.table('c')).toMatchObject(curated);
});

it('draws and withdraws the edges of an exposure, and lists one that names no entity', async () => {
  const project = new Project(lake);
  await project.person.post('/services/dashboardServices', { name: project.name, serviceType: 'Superset' });
  const { fullyQualifiedName: fqn } = await project.person.post('/dashboards', { name: '7', service: project.name });
  const exposures = {
    named: { on: ['a', 'b'], type: 'dashboard', meta: { open_metadata_fqn: fqn } },
    nameless: { on: ['a'], type: 'dashboard' },
  };
  await project.apply({ day: 1, models: { a, b }, exposures });
  expect(await project.person.upstream(fqn)).toEqual([project.fqn('a'), project.fqn('b')]);
  expect(await project.problems()).toEqual([expect.stringContaining('nameless has no edges')]);
  await project.apply({ day: 2, models: { a, b } });
  expect(await project.person.upstream(fqn)).toEqual([]);
});

it('does not take the results of docs generate for passes, but a pass without a message (OM 31682)', async () => {
  const project = new Project(lake);
  const testsWith = (status: string) => ({ check: { on: 'a', column_name: 'id', result: { status } } });
  await project.apply({ day: 1, models: { a }, tests: testsWith('success'), which: 'generate' });
  expect(await project.testCase('a', 'id.check')).toBeDefined();
  expect(await project.results('a', 'id.check')).toEqual([]);
  await project.apply({ day: 2, models: { a }, tests: testsWith('pass') });
  expect(await project.results('a', 'id.check')).toMatchObject([{ testCaseStatus: 'Success' }]);
});

it('repeats the tags and owners of a model inside it, as the official ingestion does', async () => {
  const project = new Project(lake);
  const team = await newTeam(project);
  const meta = { owner: team.name, openmetadata: { tags: ['PII.Sensitive'] } };
  await project.apply({ day: 1, models: { a: { built, meta } } });
  const { dataModel } = await project.table('a');
  expect(dataModel).toMatchObject({ tags: [{ tagFQN: 'PII.Sensitive' }], owners: [{ id: team.id, type: 'team' }] });
  await project.apply({ day: 2, models: { a } });
  expect((await project.table('a')).dataModel).toMatchObject({ tags: [], owners: [] });
});

it("restores a model that a connector's PUT wiped", async () => {
  const project = new Project(lake);
  const { databaseSchema } = await project.crawled('c', built);
  const models = { a, c: { built, sql: 'select id from {a}' } };
  await project.apply({ day: 1, models });
  const columns = ['id', 'more'].map((name) => ({ name, dataType: 'INT' }));
  await lake.catalog.bot.put('/tables', { name: 'c', databaseSchema: databaseSchema.fullyQualifiedName, columns });
  await project.apply({ day: 2, models });
  expect((await project.table('c')).dataModel.sql).toBe('select id from s.a');
});
