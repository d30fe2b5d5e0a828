import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { tempFolder, uniqueName } from '../../support/lakeline.ts';
import { instant, ndjson, Run, type Told } from '../../support/openlineage.ts';
import { sharedSite } from './site.ts';

const site = await sharedSite();
const server = await site.lake.server();

/** An event, and a check that it has been applied. */
function newEvent(told: Told = {}) {
  const [source, target] = [site.table(), site.table()];
  const event = new Run(uniqueName()).event('COMPLETE', 0, { inputs: [source], outputs: [target], ...told });
  const expectApplied = () => site.lake.untilApplied().then(() => site.expectSources(target, [source]));
  return { event, target, expectApplied };
}

describe.each(['/api/v1/lineage', '/api/v1/openlineage/lineage'])('POST %s', (path) => {
  it('takes one event', async () => {
    const { event, expectApplied } = newEvent();
    expect((await server.post(path, event, { 'content-type': 'application/json; charset=UTF-8' })).status).toBe(200);
    await expectApplied();
  });

  it.each([
    ['an array', (events: Json[]) => events],
    ['{events}', (events: Json[]) => ({ events })],
  ])('takes a batch as %s, and names each bad event by its position', async (_, shaped) => {
    const [first, last] = [newEvent(), newEvent()];
    const untimed = { ...first.event, eventTime: 'yesterday' };
    const reply = await server.post(`${path}/batch`, shaped([first.event, untimed, null, last.event]));
    expect(reply.json()).toEqual({
      status: 'partial_success',
      summary: { received: 4, successful: 2, failed: 2 },
      failed_events: [
        { index: 1, reason: expect.stringContaining('eventTime'), retriable: false },
        { index: 2, reason: expect.stringContaining('no OpenLineage event'), retriable: false },
      ],
    });
    await Promise.all([first.expectApplied(), last.expectApplied()]);
  });
});

it('takes gzip in chunks, as Spark sends it', async () => {
  const { event, expectApplied } = newEvent();
  const bytes = gzipSync(JSON.stringify(event));
  const reply = await fetch(`${server.url}/api/v1/lineage`, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'content-encoding': 'gzip' },
    body: Readable.from([bytes.subarray(0, 20), bytes.subarray(20)]),
    duplex: 'half',
  });
  expect(reply.status).toBe(200);
  await expectApplied();
});

it('takes an event inside a CloudEvent', async () => {
  const { event, expectApplied } = newEvent();
  const headers = { 'ce-specversion': '1.0', 'ce-id': '1', 'ce-source': 'kafka', 'ce-type': 'dev.knative.kafka.event' };
  expect((await server.post('/', event, headers)).status).toBe(202);
  await expectApplied();
});

it('passes unknown facets, and lists a known one that is malformed', async () => {
  const { event, expectApplied } = newEvent({
    runFacets: { custom: { any: [1] }, odd: 7 },
    jobFacets: { sql: { query: 1 } },
  });
  await site.post(event);
  await expectApplied();
  expect(await site.lake.problemsAbout(event.job.name)).toMatchObject([{ message: expect.stringMatching(/: sql$/) }]);
});

it('takes an event with no zone, no schemaURL and nulls for what it leaves out', async () => {
  const job = { namespace: 'jobs', name: uniqueName(), facets: null };
  await site.post({
    eventTime: '2025-01-01T00:00:00.000123456',
    eventType: 'start',
    run: { runId: 'a' },
    job,
    inputs: null,
  });
  expect(await site.runs(job.name)).toMatchObject([{ timestamp: instant(0), executionStatus: 'Pending' }]);
});

it('keeps the run of a job whose name ends in a long number, under the name without it', async () => {
  const name = uniqueName();
  await site.post(new Run(`${name}4815162342`).event('START', 0));
  expect(await site.runs(name)).toMatchObject([{ timestamp: instant(0), executionStatus: 'Pending' }]);
});

it('applies an event after its answer, if the catalog is slow', async () => {
  const { event, target, expectApplied } = newEvent();
  const { proxy } = site.lake.catalog;
  let release = () => {};
  const released = new Promise<undefined>((resolve) => {
    release = () => resolve(undefined);
  });
  proxy.intercept(() => released);
  const reply = await server.postOnly('/api/v1/lineage', event).finally(() => proxy.intercept());
  expect([reply.status, await site.isLive(target)]).toEqual([200, false]);
  release();
  await expectApplied();
});

it('answers 400 to what is no event', async () => {
  for (const body of ['{"eventTime"', '{}', '"text"'])
    expect((await server.post('/api/v1/lineage', body)).status).toBe(400);
});

it('takes an event while the catalog is down, and applies it afterwards', async () => {
  const { event, expectApplied } = newEvent();
  site.lake.catalog.proxy.down();
  const reply = await server.post('/api/v1/lineage', event).finally(() => site.lake.catalog.proxy.up());
  expect(reply.status).toBe(200);
  await expectApplied();
});

describe('lakeline send', () => {
  function fileOf(content: string | Buffer): string {
    const file = join(tempFolder(), 'events.json');
    writeFileSync(file, content);
    return file;
  }

  it('reads JSON, arrays and NDJSON, and goes on past a bad line or file', async () => {
    const [printed, listed, before, after] = [newEvent(), newEvent(), newEvent(), newEvent()];
    const lines = fileOf(`${ndjson([before.event])}{"eventTime": \n{"schema": {}}\n${ndjson([after.event])}`);
    const missing = join(tempFolder(), 'missing.json');
    const utf16 = fileOf(Buffer.from(`\uFEFF${JSON.stringify([listed.event], null, 2)}`, 'utf16le'));
    const result = await site.lake.run([
      'send',
      lines,
      missing,
      fileOf(JSON.stringify(printed.event, null, 2)),
      utf16,
      '--json',
    ]);
    expect(result.code).toBe(1);
    expect(result.json().failures).toMatchObject([
      { subject: `${lines}, line 2`, reason: expect.stringContaining('not valid JSON') },
      { subject: `${lines}, line 3`, reason: expect.stringContaining('no OpenLineage event') },
      { subject: missing },
    ]);
    await Promise.all([printed, listed, before, after].map(({ expectApplied }) => expectApplied()));
  });

  it('prints the plan of a dry run, and writes nothing', async () => {
    const { event, target } = newEvent();
    site.lake.catalog.proxy.clear();
    const { changes } = await site.send([event], ['--dry-run']);
    expect(changes).toContainEqual(expect.objectContaining({ action: 'create', name: target.fqn }));
    expect(site.lake.catalog.proxy.writes()).toEqual([]);
  });

  it('goes through a running Lakeline', async () => {
    const { event, expectApplied } = newEvent();
    await site.send([event], [], {
      LAKELINE_URL: server.url,
      OPENMETADATA_TOKEN: undefined,
      LAKELINE_LEDGER: undefined,
    });
    await expectApplied();
  });
});
