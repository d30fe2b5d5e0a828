import { mkdirSync, writeFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { uniqueName } from '../../support/lakeline.ts';
import {
  columnLineage,
  DAY,
  type Dataset,
  datasetEvent,
  lifecycle,
  Run,
  type Told,
  withFacets,
} from '../../support/openlineage.ts';
import { ownSite, sharedSite, type Table } from './site.ts';

const site = await sharedSite();
const { person } = site;
const run = (told: Told, minute = 0, job = uniqueName()) => new Run(job).succeeds(minute, told);
const drop = (table: Table, minute: number) => run({ outputs: [withFacets(table, lifecycle('DROP'))] }, minute);
const rename = (from: Dataset, to: Table, minute: number, job?: string) =>
  run({ outputs: [withFacets(to, lifecycle('RENAME', from))] }, minute, job);

describe('a table that only a run speaks of', () => {
  it('goes when the run fails, and no COMPLETE after the FAIL brings it back', async () => {
    const [a, b, job] = [site.table(), site.table(), new Run(uniqueName())];
    const told = { inputs: [a], outputs: [b] };
    await site.post(job.event('START', 0, told));
    expect(await site.isLive(b)).toBe(true);
    await site.post(job.event('FAIL', 1), job.event('COMPLETE', 2, told));
    expect([await site.isLive(a), await site.isLive(b)]).toEqual([true, false]);
  });

  it('stays through a failure if an earlier run wrote it, or somebody else made it', async () => {
    const [ours, theirs, name] = [site.table(), await site.catalogued(), uniqueName()];
    await site.post(run({ outputs: [ours] }, 0, name), new Run(name).event('FAIL', 5, { outputs: [ours, theirs] }));
    expect([await site.isLive(ours), await site.isLive(theirs)]).toEqual([true, true]);
  });

  it('is looked for first in a listed bucket, and again when the run ends', async () => {
    const own = await ownSite(({ lake }) => ({ buckets: [lake.bucket] }));
    const [source, made, neverMade, job] = [own.table(), own.sparkTable(), own.sparkTable(), new Run('ctas')];
    await own.post(job.event('START', 0, { inputs: [source], outputs: [made, neverMade] }));
    expect(await own.isLive(made)).toBe(false);
    mkdirSync(own.lake.folder(made.name), { recursive: true });
    writeFileSync(own.lake.folder(`${made.name}/part-0.parquet`), '');
    await own.post(job.event('COMPLETE', 1));
    await own.expectSources(made, [source]);
    expect(await own.person.table(neverMade.fqn)).toBeUndefined();
    expect(await own.lake.problemsAbout(neverMade.fqn)).toMatchObject([{ cause: 'waiting' }]);
  });
});

describe('DROP', () => {
  it('retires the table, whoever made it, and an older write does not bring it back', async () => {
    const table = await site.catalogued();
    await site.post(drop(table, 10), run({ outputs: [table] }, 0));
    expect((await person.table(table.fqn)).deleted).toBe(true);
  });

  it('yields to a newer write, and the new table has none of the old one’s sources', async () => {
    const [a, b, t] = [site.table(), site.table(), site.table()];
    await site.post(run({ inputs: [a], outputs: [t] }), run({ inputs: [b], outputs: [t] }, 20), drop(t, 10));
    await site.expectSources(t, [b]);
  });

  it('is withdrawn when its run fails', async () => {
    const [table, job] = [site.table(), new Run(uniqueName())];
    const start = job.event('START', 5, { outputs: [withFacets(table, lifecycle('DROP'))] });
    await site.post(run({ outputs: [table] }), start, job.event('FAIL', 6));
    expect(await site.isLive(table)).toBe(true);
  });

  it('may come as a dataset event', async () => {
    const table = site.table();
    await site.post(datasetEvent(table, 0));
    expect(await site.isLive(table)).toBe(true);
    await site.post(datasetEvent(withFacets(table, lifecycle('DROP')), 1));
    expect(await site.isLive(table)).toBe(false);
  });
});

describe('RENAME', () => {
  it.each(['table', 'sparkTable'] as const)('moves edges and a person’s text, for a %s', async (kind) => {
    const [source, old, next, reader] = [site.table(), site[kind](), site[kind](), site.table()];
    await site.post(
      run({ inputs: [source], outputs: [withFacets(old, columnLineage([source, 'id', 'id']))] }),
      run({ inputs: [old], outputs: [reader] }, 2),
    );
    const { id } = await person.table(old.fqn);
    await person.patch(`/tables/${id}`, [{ op: 'add', path: '/description', value: 'By a person' }]);
    await site.post(rename(old, next, 10));
    expect(await site.isLive(old)).toBe(false);
    expect((await person.table(next.fqn)).description).toBe('By a person');
    expect(await site.edgesInto(next)).toMatchObject({ [source.fqn]: { mappings: ['id > id'] } });
    await site.expectSources(reader, [next]);
  });

  it.each(['the same job', 'another job'])('by %s parts the table from the next one of its old name', async (who) => {
    const [a, b, staging, first, job] = [site.table(), site.table(), site.table(), site.table(), uniqueName()];
    const created = withFacets(staging, lifecycle('CREATE'));
    await site.post(
      run({ inputs: [a], outputs: [created] }, 0, job),
      run({ inputs: [b], outputs: [created] }, 20, job),
      rename(staging, first, 10, who === 'the same job' ? job : undefined),
    );
    await site.expectSources(first, [a]);
    await site.expectSources(staging, [b]);
  });

  it('swaps a new table in for a dropped one, day after day', async () => {
    const [staging, final, reader, job] = [site.sparkTable(), site.sparkTable(), site.table(), uniqueName()];
    for (const day of [0, DAY]) {
      const source = site.table();
      await site.post(
        run({ inputs: [source], outputs: [withFacets(staging, lifecycle('CREATE'))] }, day, job),
        drop(final, day + 2),
        rename(staging, final, day + 4, job),
        run({ inputs: [final], outputs: [reader] }, day + 6),
      );
      await site.expectSources(final, [source]);
      await site.expectSources(reader, [final]);
      expect(await site.isLive(staging)).toBe(false);
    }
  });
});
