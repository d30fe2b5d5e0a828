import { describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { uniqueName } from '../../support/lakeline.ts';
import { captured, instant, jobEvent, Run } from '../../support/openlineage.ts';
import { sharedSite } from './site.ts';

const site = await sharedSite(() => ({ jobs: [{ match: 'tenant_*_export', name: 'tenant_export' }] }));
const { person } = site;
const taskNames = async (job: string, namespace?: string) =>
  (await site.pipeline(job, namespace)).tasks.map(({ name }: Json) => name).sort();

describe('a run’s status', () => {
  it('is one record with its times and its error', async () => {
    const job = new Run(uniqueName());
    const runFacets = { errorMessage: { message: 'Out of memory', stackTrace: 'at main' } };
    await site.post(job.event('START', 0), job.event('FAIL', 3, { runFacets }), job.event('COMPLETE', 4));
    expect(await site.runs(job.job.name)).toMatchObject([
      {
        executionId: job.id,
        executionStatus: 'Failed',
        timestamp: instant(0),
        endTime: instant(4),
        error: { errorMessage: 'Out of memory', stackTrace: 'at main' },
      },
    ]);
  });

  it('stays successful after a late START', async () => {
    const job = new Run(uniqueName());
    await site.post(job.event('COMPLETE', 3), job.event('START', 0));
    expect(await site.runs(job.job.name)).toMatchObject([
      { executionStatus: 'Successful', timestamp: instant(0), endTime: instant(3) },
    ]);
  });

  it('is kept beside that of another run with the same time', async () => {
    const name = uniqueName();
    const [one, other] = [new Run(name), new Run(name)];
    await site.post(one.event('COMPLETE', 1), other.event('FAIL', 1), one.event('START', 0), other.event('START', 0));
    expect(await site.runs(name)).toMatchObject([
      { executionId: one.id, executionStatus: 'Successful' },
      { executionId: other.id, executionStatus: 'Failed' },
    ]);
  });

  it('is not mixed with that of another job which uses the same run id', async () => {
    const [name, otherName] = [uniqueName(), uniqueName()];
    const elsewhere = new Run(name, { namespace: 'elsewhere' }).event('COMPLETE', 1);
    await site.post(new Run(name, { id: '1' }).event('FAIL', 0), new Run(otherName, { id: '1' }).event('COMPLETE', 1), {
      ...elsewhere,
      run: { runId: 1 },
    });
    expect(await site.runs(name)).toMatchObject([{ executionStatus: 'Failed' }]);
    expect(await site.runs(otherName)).toMatchObject([{ executionStatus: 'Successful' }]);
    expect(await site.runs(name, 'elsewhere')).toMatchObject([{ executionStatus: 'Successful' }]);
  });

  it('adds its task to a pipeline first, and keeps the other tasks', async () => {
    const dag = new Run(uniqueName());
    await site.post(dag.event('START', 0));
    const pipeline = { name: `jobs-${dag.job.name}`, service: site.services.pipelines };
    await person.put('/pipelines', { ...pipeline, tasks: [{ name: 'theirs' }] });
    await site.post(new Run(`${dag.job.name}.load`, { parent: dag }).succeeds(1));
    expect(await taskNames(dag.job.name)).toEqual(['load', 'theirs']);
    expect(await site.runs(dag.job.name)).toMatchObject([
      { taskStatus: [{ name: 'load', executionStatus: 'Successful', startTime: instant(1), endTime: instant(2) }] },
    ]);
  });

  it('is failed when a statement failed, though Spark says that the application completed', async () => {
    const events = JSON.stringify(captured('spark-11-no-delta-extension', site.lake.bucket).events);
    await site.post(JSON.parse(events.replaceAll('hive-metastore:9083', 'metastore:9083')));
    const [{ job }] = captured('spark-11-no-delta-extension').events;
    expect(await site.runs(job.name, job.namespace)).toMatchObject([
      { executionStatus: 'Failed', error: { errorMessage: expect.stringContaining('CAST_INVALID_INPUT') } },
    ]);
  });
});

it('takes a job event for an edge and a pipeline, with no run', async () => {
  const [a, b, name] = [site.table(), site.table(), uniqueName()];
  await site.post(jobEvent(name, 0, { inputs: [a], outputs: [b] }));
  expect(await site.edgesInto(b)).toMatchObject({ [a.fqn]: { pipeline: `jobs-${name}` } });
  expect(await site.runs(name)).toEqual([]);
});

it.each([
  { namesRoot: true, order: 'parents first' },
  { namesRoot: false, order: 'parents first' },
  { namesRoot: false, order: 'children first' },
])('makes one pipeline of a DAG, its task and their Spark job: %o', async ({ namesRoot, order }) => {
  const [a, b, dag] = [site.table(), site.table(), new Run(uniqueName())];
  const task = new Run(`${dag.job.name}.submit`, { parent: dag, namesRoot });
  const app = new Run(uniqueName(), { namespace: 'spark', parent: task, namesRoot });
  const insert = new Run(`${app.job.name}.insert`, { namespace: 'spark', parent: app, namesRoot });
  const levels = [
    dag.succeeds(0),
    task.succeeds(0),
    app.succeeds(0),
    insert.succeeds(0, { inputs: [a], outputs: [b] }),
  ];
  await site.post(...(order === 'parents first' ? levels : levels.reverse()));

  expect(await taskNames(dag.job.name)).toEqual(['submit', app.job.name, insert.job.name].sort());
  expect(await site.edgesInto(b)).toMatchObject({ [a.fqn]: { pipeline: `jobs-${dag.job.name}` } });
  expect(await site.runs(dag.job.name)).toMatchObject([{ executionStatus: 'Successful' }]);
  expect([await site.pipeline(task.job.name), await site.pipeline(app.job.name, 'spark')]).toEqual([
    undefined,
    undefined,
  ]);
});

it('gives Airflow’s DAG the tasks, dependencies and states that Airflow’s own database holds', async () => {
  const { events, expected } = captured('airflow', site.lake.bucket);
  await site.post(events);
  const STATES: Json = { success: 'Successful', failed: 'Failed', skipped: 'Skipped', upstream_failed: 'Skipped' };
  const byName = (items: Json[], field: string) => Object.fromEntries(items.map((item) => [item.name, item[field]]));

  expect(byName((await site.pipeline(expected.dag, 'airflow')).tasks, 'downstreamTasks')).toEqual(
    expected.downstreamTasks,
  );
  const runs = await site.runs(expected.dag, 'airflow');
  expect(runs.map((run) => [run.executionStatus, byName(run.taskStatus, 'executionStatus')])).toEqual(
    expected.runs.map(({ state, tasks }: Json) => [
      STATES[state],
      Object.fromEntries(Object.keys(tasks).map((name) => [name, STATES[tasks[name].state]])),
    ]),
  );
  expect(runs[1].error).toMatchObject({ errorMessage: expect.stringContaining('order 42'), failedTask: 'clean' });
  const pipelines = Object.keys(await site.state()).filter((fqn) => fqn.includes('airflow-'));
  expect(pipelines).toEqual([site.pipelineName(expected.dag, 'airflow')]);
});

describe('job names that differ on every run', () => {
  it.each([
    ['query', ['20250101_101500_00001_abcde', '20250102_093000_00042_x9y8z']],
    ['tenant_export', ['tenant_acme_export', 'tenant_globex_export']],
  ])('make the one pipeline %s', async (name, jobs) => {
    await site.post(...jobs.map((job, index) => new Run(job).succeeds(index)));
    expect(await site.runs(name)).toHaveLength(2);
  });

  it('make one task', async () => {
    const dag = new Run(uniqueName());
    await site.post(...['01', '02'].map((day) => new Run(`load_2025-01-${day}`, { parent: dag }).succeeds(0)));
    expect(await taskNames(dag.job.name)).toEqual(['load']);
  });
});
