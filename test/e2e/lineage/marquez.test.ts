import { rmSync } from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { lakeline } from '../../support/lakeline.ts';
import { startMarquez } from '../../support/marquez.ts';
import { captured, DAY, type Dataset, instant, lifecycle, Run, withFacets } from '../../support/openlineage.ts';
import { ownSite, type Site } from './site.ts';

async function siteWithMarquez(configure?: (site: Site) => object) {
  const [site, marquez] = [await ownSite(configure), await startMarquez()];
  onTestFinished(() => marquez.close());
  site.lake.env.MARQUEZ_URL = marquez.url;
  async function backfill(...flags: string[]) {
    const result = await site.lake.run(['backfill', '--json', ...flags]);
    expect(result.code, result.stderr).toBe(0);
    return { ...result.json(), stderr: result.stderr };
  }
  return { site, marquez, backfill };
}

const minutesAgo = (minutes: number) => Math.floor((Date.now() - instant(0)) / 60_000) - minutes;
const write = (minute: number, inputs: Dataset[], ...outputs: Dataset[]) =>
  new Run('load').succeeds(minute, { inputs, outputs });

describe('forwarding', () => {
  it('gives Marquez each event as it came, and applies it even if Marquez refuses', async () => {
    const { site, marquez } = await siteWithMarquez();
    const [a, b] = [site.table(), site.table()];
    const event = new Run('load').event('START', 0, { runFacets: { custom: { kept: [1] } } });
    await site.post(event);
    expect(marquez.events()).toEqual([JSON.parse(JSON.stringify(event))]);

    marquez.intercept = () => ({ status: 422, body: '{}' });
    await site.lake.deliver('/api/v1/lineage', write(1, [a], b)[1]);
    await site.expectSources(b, [a]);
    expect(await site.lake.problemsAbout('Marquez')).toHaveLength(1);
  });

  it('can be switched off', async () => {
    const { site, marquez } = await siteWithMarquez(() => ({ marquez: { forward: false } }));
    await site.post(write(0, []));
    expect(marquez.requests).toEqual([]);
  });
});

describe('lakeline backfill', () => {
  it('gives the catalog that sending the events gives, shows progress, and forwards nothing', async () => {
    const { site, marquez, backfill } = await siteWithMarquez();
    const { events } = captured('spark-01-medallion', site.lake.bucket);
    marquez.store(events.toReversed());
    const { stderr } = await backfill();
    expect(stderr).toContain(`${events.length}/${events.length} events`);
    expect(marquez.events()).toHaveLength(events.length);
    expect((await site.send(events)).changes).toEqual([]);
  });

  it('goes on from its checkpoint with an overlap, or from where --since says', async () => {
    const { site, marquez, backfill } = await siteWithMarquez();
    const [source, late, ancient] = [site.table(), site.table(), site.table()];
    await backfill();
    marquez.store([...write(minutesAgo(30), [source], late), ...write(minutesAgo(3 * DAY), [source], ancient)]);
    expect((await backfill()).events).toBe(2);
    expect([await site.isLive(late), await site.isLive(ancient)]).toEqual([true, false]);
    await backfill('--since', '7d');
    await site.expectSources(ancient, [source]);
  });

  it('resumes after a kill, and loses no event among those of one instant', async () => {
    const { site, marquez, backfill } = await siteWithMarquez();
    const [source, early, late] = [site.table(), site.table(), site.table()];
    // Events that change nothing fill the first page.
    const filler = new Run('idle').event('START', 5);
    const tied = [1, 2, 3].map(() => new Run('tied').event('COMPLETE', 10));
    marquez.store([...write(0, [source], early), ...Array(197).fill(filler), ...tied, ...write(20, [source], late)]);

    const server = await site.lake.server();
    marquez.intercept = () => {
      // The first request asks for events in the future, and the second for the first page.
      if (marquez.requests.length <= 2) return undefined;
      server.kill();
      return { status: 503, body: '' };
    };
    await expect(server.post('/functions/backfill', {})).rejects.toThrow();
    expect([await site.isLive(early), await site.isLive(late)]).toEqual([true, false]);

    marquez.intercept = undefined;
    expect((await backfill()).events).toBe(5);
    expect(await site.runs('tied')).toHaveLength(3);
    await site.expectSources(late, [source]);
  });

  it('lets no old event undo a newer fact', async () => {
    const { site, marquez, backfill } = await siteWithMarquez();
    const [old, current, rewritten, dropped, theirs] = [
      site.table(),
      site.table(),
      site.table(),
      site.table(),
      await site.catalogued(),
    ];
    const [overwrite, drop] = [lifecycle('OVERWRITE'), lifecycle('DROP')];
    await site.send([
      ...write(100, [current], withFacets(rewritten, overwrite)),
      ...write(102, [], withFacets(dropped, drop)),
    ]);
    marquez.store([
      ...write(0, [old], withFacets(rewritten, overwrite), dropped),
      ...write(2, [], withFacets(current, drop), withFacets(theirs, drop)),
    ]);
    await backfill();
    await site.expectSources(rewritten, [current]);
    expect([await site.isLive(dropped), await site.isLive(theirs)]).toEqual([false, true]);
  });

  it('does not bring back a Delta table whose log has gone', async () => {
    const { site, marquez, backfill } = await siteWithMarquez();
    const gone = site.sparkTable();
    const { table } = await site.lake.published({}, site.lake.at(gone.name, gone.fqn));
    rmSync(table.folder, { recursive: true });
    await table.publish('s3:ObjectRemoved:Delete');
    marquez.store(write(0, [site.table()], gone));
    await backfill();
    expect(await site.isLive(gone)).toBe(false);
  });

  it('believes a listed bucket before an old write, read or DROP', async () => {
    const { site, marquez, backfill } = await siteWithMarquez(({ lake }) => ({ buckets: [lake.bucket] }));
    const [read, written, there] = [site.sparkTable(), site.sparkTable(), site.sparkTable()];
    site.lake.create({}, site.lake.at(there.name));
    marquez.store([...write(0, [read], written, there), ...write(2, [], withFacets(there, lifecycle('DROP')))]);
    await backfill();
    expect(await Promise.all([read, written, there].map((table) => site.isLive(table)))).toEqual([false, false, true]);
  });

  it('lists an event that it cannot read, and goes on', async () => {
    const { site, marquez } = await siteWithMarquez();
    const table = site.table();
    marquez.store([{ ...write(0, [])[0], job: { name: 'no namespace' } }, ...write(1, [], table)]);
    const result = await site.lake.run(['backfill', '--json']);
    expect([result.code, await site.isLive(table)]).toEqual([1, true]);
    expect(result.json().problems).toMatchObject([
      { cause: 'invalid', message: expect.stringContaining('job.namespace') },
    ]);
  });

  it('needs MARQUEZ_URL, and a time that it can read', async () => {
    expect((await lakeline(['backfill'])).code).toBe(2);
    expect((await lakeline(['backfill', '--since', '01/02/2025'], { MARQUEZ_URL: 'http://127.0.0.1:1' })).code).toBe(2);
  });
});
