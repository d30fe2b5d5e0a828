import { describe, expect, it } from 'vitest';
import { uniqueName } from '../../support/lakeline.ts';
import { columnLineage, lifecycle, Run, schema, type Told, withFacets } from '../../support/openlineage.ts';
import { sharedSite } from './site.ts';

const site = await sharedSite();
const { lake, person } = site;
const run = (told: Told, minute = 0) => new Run(uniqueName()).succeeds(minute, told);
const STREAMING = { jobType: { processingType: 'STREAMING', integration: 'FLINK' } };

it('carries the mappings, the SQL and the pipeline', async () => {
  const [a, b] = [site.table(['p', 'r']), site.table(['q'])];
  const outputs = [withFacets(b, columnLineage([a, 'p', 'q'], [a, 'r', 'q']))];
  await site.post(new Run('load').succeeds(0, { inputs: [a], outputs, sql: 'insert into b select p + r from a' }));
  expect(await site.edgesInto(b)).toEqual({
    [a.fqn]: {
      mappings: ['p > q', 'r > q'],
      sql: 'insert into b select p + r from a',
      pipeline: 'jobs-load',
      source: 'OpenLineage',
    },
  });
});

it('adds to a mapping that a person drew, and writes nothing the second time', async () => {
  const [a, b] = [await site.catalogued(['x', 'p']), await site.catalogued(['y', 'q'])];
  await person.putEdge(a.fqn, b.fqn, { columnsLineage: [{ fromColumns: [`${a.fqn}.x`], toColumn: `${b.fqn}.y` }] });
  const events = run({ inputs: [a], outputs: [withFacets(b, columnLineage([a, 'p', 'q']))] });
  await site.post(events);
  expect(await site.edgesInto(b)).toMatchObject({ [a.fqn]: { mappings: ['p > q', 'x > y'], source: 'Manual' } });
  expect(await lake.writesDuring(() => site.post(events))).toEqual([]);
});

describe('sources', () => {
  it('leave out the output itself', async () => {
    const [s, t] = [site.table(), site.sparkTable()];
    await site.post(run({ inputs: [s, t, site.path(t.name)], outputs: [t] }));
    await site.expectSources(t, [s]);
  });

  it('leave out a Delta log', async () => {
    const [s, t] = [site.sparkTable(), site.table()];
    await site.post(run({ inputs: [s, site.path(`${s.name}/_delta_log/00000000000000000001.json`)], outputs: [t] }));
    await site.expectSources(t, [s]);
  });

  it('are those of each output’s column lineage, though a thinner event pairs all with all', async () => {
    const [a, b, c, d] = [site.table(), site.table(), site.table(), site.table()];
    const traced = [withFacets(c, columnLineage([a, 'id', 'id'])), withFacets(d, columnLineage([b, 'id', 'id']))];
    const job = new Run(uniqueName());
    await site.post(
      job.event('START', 0, { inputs: [a, b], outputs: [c, d] }),
      job.event('RUNNING', 1, { inputs: [a, b], outputs: traced }),
      job.event('COMPLETE', 2, { inputs: [a, b], outputs: [c, d] }),
    );
    await site.expectSources(c, [a]);
    await site.expectSources(d, [b]);
  });

  it('include one that only column lineage names', async () => {
    const [hidden, t] = [site.table(), site.table()];
    await site.post(run({ inputs: [t], outputs: [withFacets(t, columnLineage([hidden, 'id', 'id']))] }));
    expect(await site.edgesInto(t)).toMatchObject({ [hidden.fqn]: { mappings: ['id > id'] } });
  });

  it('may come on one event of a run, and the output on another', async () => {
    const [a, b, job] = [site.table(), site.table(), new Run(uniqueName())];
    await site.post(job.event('START', 0, { inputs: [a] }), job.event('COMPLETE', 1, { outputs: [b] }));
    await site.expectSources(b, [a]);
  });

  it('are only those of an explicit lineage facet, where there is one', async () => {
    const [a, b, c] = [site.table(), site.table(), site.table()];
    const origin = { type: 'DATASET', namespace: a.namespace, name: a.name };
    const fields = { id: { inputs: [{ ...origin, field: 'id' }] } };
    const entries = [{ type: 'DATASET', namespace: c.namespace, name: c.name, inputs: [origin], fields }];
    await site.post(run({ inputs: [a, b], outputs: [c], jobFacets: { lineage: { entries } } }));
    await site.expectSources(c, [a]);
    expect((await site.edgesInto(c))[a.fqn]?.mappings).toEqual(['id > id']);
  });
});

describe('mappings', () => {
  it('leave out a column that only filters', async () => {
    const [a, b] = [site.table(['id', 'status']), site.table()];
    const facet = columnLineage([a, 'id', 'id'], [a, 'status', 'id']);
    facet.columnLineage.fields.id.inputFields[1].transformations = [{ type: 'INDIRECT', subtype: 'FILTER' }];
    await site.post(run({ inputs: [a], outputs: [withFacets(b, facet)] }));
    expect((await site.edgesInto(b))[a.fqn]?.mappings).toEqual(['id > id']);
  });

  it('reach a member of a struct, and a column with a dot in its name', async () => {
    const a = withFacets(site.table(), { schema: { fields: [{ name: 'address', type: 'struct<city:string>' }] } });
    const b = withFacets(site.table(['home.city']), columnLineage([a, 'address.city', 'home.city']));
    await site.post(run({ inputs: [a], outputs: [b] }));
    expect((await site.edgesInto(b))[a.fqn]?.mappings).toEqual(['address.city > "home.city"']);
  });

  it('go with a dropped column, and stay with one whose letter case changes', async () => {
    const [a, b] = [site.table(['x', 'NAME']), site.table(['x', 'name'])];
    const outputs = [withFacets(b, columnLineage([a, 'x', 'x'], [a, 'NAME', 'name']))];
    await site.post(run({ inputs: [a], outputs }));
    await site.post(run({ outputs: [withFacets(a, schema('name'), lifecycle('ALTER'))] }, 5));
    expect((await site.edgesInto(b))[a.fqn]?.mappings).toEqual(['name > name']);
  });
});

describe('a thinner, later event', () => {
  it('erases neither mappings nor SQL', async () => {
    const [a, b, app] = [site.table(), site.table(), new Run(uniqueName())];
    const rewritten = withFacets(b, lifecycle('OVERWRITE'));
    const rich = { inputs: [a], outputs: [withFacets(rewritten, columnLineage([a, 'id', 'id']))], sql: 'select 1' };
    await site.post(
      new Run('insert', { parent: app }).succeeds(0, rich),
      new Run('command_result', { parent: app }).event('COMPLETE', 2, { outputs: [rewritten] }),
      new Run(app.job.name).succeeds(10, { inputs: [a], outputs: [rewritten] }),
    );
    expect(await site.edgesInto(b)).toMatchObject({ [a.fqn]: { mappings: ['id > id'], sql: 'select 1' } });
  });

  it('keeps the sources of a table that a MERGE reports as its own input', async () => {
    const [s, t, name] = [site.table(), site.table(), uniqueName()];
    const merge = new Run(name);
    await site.post(
      new Run(name).succeeds(0, { inputs: [s], outputs: [t] }),
      merge.event('START', 5, { inputs: [t], outputs: [t] }),
      merge.event('COMPLETE', 6, { outputs: [withFacets(t, lifecycle('OVERWRITE'))] }),
    );
    await site.expectSources(t, [s]);
  });
});

describe('a stream', () => {
  it('has its edge written once, and a pending run', async () => {
    const [a, b, job] = [site.table(), site.table(), new Run(uniqueName())];
    const told = { inputs: [a], outputs: [b], jobFacets: STREAMING };
    await site.post(job.event('START', 0, told));
    expect(await lake.writesDuring(() => site.post([1, 2].map((at) => job.event('RUNNING', at, told))))).toEqual([]);
    await site.expectSources(b, [a]);
    expect(await site.runs(job.job.name)).toMatchObject([{ executionStatus: 'Pending' }]);
  });

  it.each([
    ['says that it is one', STREAMING],
    ['only sends heartbeats', {}],
  ])('keeps its table and edge when it fails, if it %s', async (_, jobFacets) => {
    const [a, b, job] = [site.table(), site.table(), new Run(uniqueName())];
    const start = job.event('START', 0, { inputs: [a], outputs: [b], jobFacets });
    await site.post(start, job.event('RUNNING', 1), job.event('FAIL', 2));
    await site.expectSources(b, [a]);
    expect(await site.runs(job.job.name)).toMatchObject([{ executionStatus: 'Failed' }]);
  });
});

it('links a job with no input to its output, and one with no output to its input', async () => {
  const [table, writer, reader] = [site.table(), uniqueName(), uniqueName()];
  await site.post(
    new Run(writer).event('COMPLETE', 0, { outputs: [table] }),
    new Run(reader).event('COMPLETE', 1, { inputs: [table] }),
  );
  await site.expectSources(table, [{ fqn: site.pipelineName(writer) }]);
  await site.expectSources({ fqn: site.pipelineName(reader) }, [table]);
  expect(await site.runs(writer)).toMatchObject([{ executionStatus: 'Successful' }]);
});
