import { describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { tagsOf } from '../../support/lake-table.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { datasetEvent, Run, withFacets } from '../../support/openlineage.ts';
import { sharedSite, type Table } from './site.ts';

const site = await sharedSite();
const { person } = site;
const documented = (description: string) => ({ documentation: { description } });
const tagged = (...tags: object[]) => ({ tags: { tags } });

async function newUser(): Promise<string> {
  const name = uniqueName();
  await person.post('/users', { name, email: `${name}@example.com` });
  return name;
}

it('fills in a description, owners and tags, and follows the producer’s later changes', async () => {
  const [table, first, second] = [site.table(['email']), await newUser(), await newUser()];
  const owned = (name: string) => ({ ownership: { owners: [{ name: `user:${name}`, type: 'MAINTAINER' }] } });
  const tags = tagged({ key: 'PII', value: 'Sensitive', field: 'email' }, { key: 'Tier', value: 'Tier1' });
  await site.post(datasetEvent(withFacets(table, documented('First'), owned(first), tags), 0));
  const before = await person.table(table.fqn);
  expect(before).toMatchObject({ description: 'First', owners: [{ name: first }] });
  expect([tagsOf(before), tagsOf(before.columns[0])]).toEqual([['Tier.Tier1'], ['PII.Sensitive']]);

  await site.post(
    datasetEvent(withFacets(table, documented('Second'), owned(second), { tags: { _deleted: true } }), 1),
  );
  await site.post(datasetEvent(table, 2));
  const after = await person.table(table.fqn);
  expect(after).toMatchObject({ description: 'Second', owners: [{ name: second }] });
  expect([tagsOf(after), tagsOf(after.columns[0])]).toEqual([[], []]);
});

it('leaves a person’s description', async () => {
  const table = await site.catalogued(['id'], uniqueName(), 'db', { description: 'By a person' });
  await site.post(datasetEvent(withFacets(table, documented('By a producer')), 0));
  expect((await person.table(table.fqn)).description).toBe('By a person');
});

it('puts a job’s facets on its pipeline, and lists an owner whom the catalog lacks', async () => {
  const [name, stranger, team] = [uniqueName(), uniqueName(), uniqueName()];
  const ownership = { owners: [{ name: stranger }] };
  const jobFacets = { ...documented('Nightly'), ...tagged({ key: 'team', value: team }), ownership };
  await site.post(new Run(name).succeeds(0, { jobFacets }));
  const pipeline = await site.pipeline(name);
  expect([pipeline.description, tagsOf(pipeline)]).toEqual(['Nightly', [`OpenLineage.team=${team}`]]);
  expect(await site.lake.problemsAbout(stranger)).toMatchObject([{ cause: 'unknown' }]);
});

describe('quality assertions', () => {
  const check = (table: Table, minute: number, assertions: object[]) =>
    new Run('checks').event('COMPLETE', minute, {
      inputs: [{ ...table, inputFacets: { dataQualityAssertions: { assertions } } }],
    });

  async function results(testCase: string): Promise<string[]> {
    const path = `/dataQuality/testCases/testCaseResults/${testCase}?startTs=100000000000&endTs=9999999999999`;
    return (await person.get(path)).data.map(({ testCaseStatus }: Json) => testCaseStatus);
  }

  it('become test cases with one result for each run', async () => {
    const table = site.table();
    const events = [true, false].map((success, minute) =>
      check(table, minute, [
        { assertion: 'not_null', column: 'id', success },
        { assertion: 'row_count', success: true },
      ]),
    );
    await site.post(events);
    expect(await site.lake.writesDuring(() => site.post(events))).toEqual([]);
    expect(await results(`${table.fqn}.id.not_null`)).toEqual(['Failed', 'Success']);
    expect(await results(`${table.fqn}.row_count`)).toEqual(['Success', 'Success']);
  });

  it('of one name do not hide each other', async () => {
    const table = site.table();
    await site.post(
      check(
        table,
        0,
        [false, true].map((success) => ({ assertion: 'custom_sql', success })),
      ),
    );
    expect(await results(`${table.fqn}.custom_sql`)).toEqual(['Failed']);
    expect(await results(`${table.fqn}.custom_sql_2`)).toEqual(['Success']);
  });
});
