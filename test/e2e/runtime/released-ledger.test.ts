import { readFileSync } from 'node:fs';
import Database from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { lakeline } from '../../support/lakeline.ts';
import { catalogState, DAY, hiveTable, lifecycle, Run, runsOf, withFacets } from '../../support/openlineage.ts';
import { startReleasedSite } from './released-site.ts';

const fixture = (name: string) => readFileSync(new URL(`../../fixtures/ledger/${name}`, import.meta.url), 'utf8');
const linesOf = (name: string): Json[] =>
  fixture(name)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

async function leftBy(release: string) {
  const site = await startReleasedSite();
  onTestFinished(site.close);
  for (const { method, path, headers, body } of linesOf(`${release}/catalog-writes.ndjson`)) {
    // The times that its patches tested for were those of that day.
    const sent = method === 'PATCH' ? JSON.stringify(JSON.parse(body).filter(({ op }: Json) => op !== 'test')) : body;
    site.sandbox.handle({
      method,
      path,
      body: sent,
      headers: { ...headers, authorization: `Bearer ${site.sandbox.tokens.bot}` },
    });
  }
  const file = new Database(site.ledger);
  file.exec(fixture(`${release}/ledger.sql`));
  return { site, file, steps: linesOf(`${release}/events.ndjson`) };
}

it.each([
  ['59b2f7f', ['invalid', 'waiting']],
  ['91add70', ['clash', 'invalid', 'waiting']],
])('opens a ledger of %s whole, and goes on where that left off', async (release, causes) => {
  const { site, file, steps } = await leftBy(release);
  const all = (query: string): Json[] => file.prepare(query).all();
  const collections = all("select name from sqlite_master where type = 'table' and sql like '%updated_at%'");
  const contents = () => collections.map(({ name }) => all(`select * from ${name} order by key`));
  const released = contents();

  const server = await site.serve();
  const problems: Json[] = (await server.get('/problems')).json();
  expect(problems.map(({ cause }) => cause).sort()).toEqual(causes);
  const [letter] = (await server.get('/dead-letters')).json();
  expect((await server.get(`/dead-letters/${letter.id}`)).json().event.data).toBe('no notification');
  expect(all('select name from lakeline_migrations').map(({ name }) => name)).toContain('0003-backlog');
  expect(contents()).toEqual(released);

  site.store(steps);
  await site.play(steps.map(({ put, remove, ...step }) => step));
  expect(site.proxy.writes()).toEqual([]);

  // What the release wrote is still ours to retract, and what waited still does.
  expect(await site.person.upstream('hive.default.mart.m1')).toEqual(['hive.default.raw.t0']);
  const outputs = [withFacets(hiveTable('mart.m1'), lifecycle('OVERWRITE'))];
  const events = new Run('job1').succeeds(DAY, { inputs: [hiveTable('raw.later')], outputs });
  await site.play(events.map((body) => ({ kind: 'lineage', path: '/api/v1/lineage', body })));
  expect(await site.person.upstream('hive.default.mart.m1')).toEqual(['hive.default.raw.later']);
  expect((await site.person.table('hive.default.raw.later')).description).toBe('Waits');
  expect(await runsOf((path) => site.person.get(path), 'openlineage.jobs-job1')).toHaveLength(2);
});

it.each(['59b2f7f', '91add70'])(
  'moves and deletes nothing of what %s left, when it reads all again',
  async (release) => {
    const { site, steps } = await leftBy(release);
    site.store(steps);
    const state = () => catalogState((path) => site.person.get(path), ['hive', 'delta', 'warehouse', 'openlineage']);
    const before = await state();

    for (const command of [
      ['sync', 's3://lake'],
      ['reconcile', '--all'],
    ]) {
      const { code, stderr } = await lakeline(command, site.env);
      expect(code, stderr).toBe(0);
    }

    expect(Object.keys(before)).toContain('hive.default.raw.t0');
    expect(await state()).toEqual(before);
    expect(site.proxy.writes()).toEqual([]);
  },
);

it("refuses to write to a release's ledger without the config file whose rules it shows", async () => {
  const { site } = await leftBy('91add70');
  const { code, stderr } = await lakeline(['reconcile', '--all'], { ...site.env, LAKELINE_CONFIG: undefined });
  expect([code, stderr]).toEqual([2, expect.stringContaining('LAKELINE_CONFIG is not set')]);
  expect(site.proxy.writes()).toEqual([]);
});
