import { readFileSync } from 'node:fs';
import Database from 'libsql';
import { expect, it, onTestFinished } from 'vitest';
import type { Json } from '../../support/catalog.ts';
import { DAY, hiveTable, lifecycle, Run, runsOf, withFacets } from '../../support/openlineage.ts';
import { startReleasedSite } from './released-site.ts';

const fixture = (name: string) => readFileSync(new URL(`../../fixtures/ledger/${name}`, import.meta.url), 'utf8');
const linesOf = (name: string): Json[] =>
  fixture(name)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

it('opens a ledger of the first release whole, and goes on where that left off', async () => {
  const site = await startReleasedSite();
  onTestFinished(site.close);
  for (const { method, path, headers, body } of linesOf('catalog-writes.ndjson')) {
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
  file.exec(fixture('ledger.sql'));
  const all = (query: string): Json[] => file.prepare(query).all();
  const shelves = all("select name from sqlite_master where type = 'table' and sql like '%updated_at%'");
  const contents = () => shelves.map(({ name }) => all(`select * from ${name} order by key`));
  const released = contents();

  const server = await site.serve();
  const problems: Json[] = (await server.get('/problems')).json();
  expect(problems.map(({ cause }) => cause).sort()).toEqual(['invalid', 'waiting']);
  const [letter] = (await server.get('/dead-letters')).json();
  expect((await server.get(`/dead-letters/${letter.id}`)).json().event.data).toBe('no notification');
  expect(all('select name from lakeline_migrations').map(({ name }) => name)).toContain(
    '0002-changes-holds-and-notices',
  );
  expect(contents()).toEqual(released);

  const steps = linesOf('events.ndjson');
  site.store(steps);
  await site.play(steps);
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
