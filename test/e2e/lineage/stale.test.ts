import { describe, expect, it } from 'vitest';
import { uniqueName } from '../../support/lakeline.ts';
import { columnLineage, DAY, type Dataset, lifecycle, Run, withFacets } from '../../support/openlineage.ts';
import { sharedSite, type Table } from './site.ts';

const site = await sharedSite();
const { person } = site;
const overwritten = (table: Table, ...facets: object[]) => withFacets(table, lifecycle('OVERWRITE'), ...facets);

/** A new job, as a function that gives the events of one run. */
function newJob() {
  const name = uniqueName();
  const job = (minute: number, inputs: Dataset[], ...outputs: Dataset[]) =>
    new Run(name).succeeds(minute, { inputs, outputs });
  return Object.assign(job, { run: () => new Run(name) });
}

describe('a later run that rewrites an output', () => {
  it('retracts the old edges and mappings, also when the older run arrives last', async () => {
    const [a, b, t, job] = [site.table(['x', 'y']), site.table(), site.table(), newJob()];
    const older = job(0, [a, b], overwritten(t, columnLineage([a, 'x', 'id'], [b, 'id', 'id'])));
    const oldest = job(-10, [b], overwritten(t));
    await site.post(older, job(10, [a], overwritten(t, columnLineage([a, 'y', 'id']))), oldest);
    await site.expectSources(t, [a]);
    expect((await site.edgesInto(t))[a.fqn]?.mappings).toEqual(['y > id']);
  });

  it('leaves other outputs, other jobs, and a person’s edges and mappings', async () => {
    const [a, b, c, drawn] = [site.table(['id', 'x']), site.table(), site.table(), await site.catalogued()];
    const [t, other, job] = [site.table(), site.table(), newJob()];
    await site.post(job(0, [a], overwritten(t, columnLineage([a, 'id', 'id'])), other), newJob()(2, [c], t));
    await person.putEdge(drawn.fqn, t.fqn);
    const { columnsLineage, ...details } = await person.edge(a.fqn, t.fqn);
    const theirs = { fromColumns: [`${a.fqn}.x`], toColumn: `${t.fqn}.id` };
    await person.putEdge(a.fqn, t.fqn, { ...details, columnsLineage: [...columnsLineage, theirs] });

    await site.post(job(10, [b], overwritten(t)));
    await site.expectSources(t, [a, b, c, drawn]);
    await site.expectSources(other, [a]);
    expect((await site.edgesInto(t))[a.fqn]).toMatchObject({ mappings: ['x > id'], pipeline: undefined });
  });

  it('leaves the SQL and mappings that dbt’s connector wrote', async () => {
    const [a, t, job] = [await site.catalogued(), await site.catalogued(), newJob()];
    const columnsLineage = [{ fromColumns: [`${a.fqn}.id`], toColumn: `${t.fqn}.id` }];
    await site.lake.catalog.bot.putEdge(a.fqn, t.fqn, { source: 'DbtLineage', sqlQuery: 'from dbt', columnsLineage });
    await site.post(job.run().succeeds(0, { inputs: [a], outputs: [t], sql: 'from Spark' }));
    await site.post(job(10, [site.table()], overwritten(t)));
    expect((await site.edgesInto(t))[a.fqn]).toEqual({ source: 'DbtLineage', sql: 'from dbt', mappings: ['id > id'] });
  });

  it('retracts nothing until it has succeeded, and brings the edges back if it then fails', async () => {
    const [a, b, t, job] = [site.table(), site.table(), site.table(), newJob()];
    const [second, told] = [job.run(), { inputs: [b], outputs: [overwritten(t)] }];
    await site.post(job(0, [a], t), second.event('START', 10, told));
    await site.expectSources(t, [a, b]);
    await site.post(second.event('COMPLETE', 12));
    await site.expectSources(t, [b]);
    await site.post(second.event('FAIL', 11));
    await site.expectSources(t, [a, b]);
  });

  it.each(['path', 'name'])('retracts what the job wrote by %s, though it now uses the other', async (first) => {
    const [a, b, t, job] = [site.table(), site.table(), site.sparkTable(), newJob()];
    const [before, after] = first === 'path' ? [site.path(t.name), t] : [t, site.path(t.name)];
    await site.post(job(0, [a], before), job(10, [b], overwritten(after)));
    await site.expectSources(t, [b]);
  });
});

it('keeps the sources of every statement of one root run', async () => {
  const [a, b, t, app] = [site.table(), site.table(), site.table(), new Run(uniqueName())];
  await site.post(
    new Run('first', { parent: app }).succeeds(0, { inputs: [a], outputs: [overwritten(t)] }),
    new Run('second', { parent: app }).succeeds(5, { inputs: [b], outputs: [overwritten(t)] }),
  );
  await site.expectSources(t, [a, b]);
});

it('keeps the sources of two rewrites that have the same time', async () => {
  const [a, b, t, job] = [site.table(), site.table(), site.table(), newJob()];
  await site.post(job(0, [a], overwritten(t)), job(0, [b], overwritten(t)));
  await site.expectSources(t, [a, b]);
});

it('lets an input go once the job has appended for 30 days without it', async () => {
  const [a, b, t, job] = [site.table(), site.table(), site.table(), newJob()];
  await site.post(job(0, [a], t), job(29 * DAY, [b], t));
  await site.expectSources(t, [a, b]);
  await site.post(job(31 * DAY, [b], t));
  await site.expectSources(t, [b]);
});

it('takes Spark’s CREATE of a path for an append', async () => {
  const [a, b, job] = [site.table(), site.table(), newJob()];
  const path = withFacets(site.path(), lifecycle('CREATE'));
  await site.post(job(0, [a], path), job(10, [b], path));
  await site.expectSources(path, [a, b]);
});
