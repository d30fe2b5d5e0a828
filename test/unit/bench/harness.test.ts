import { beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { rateFigure, runWorkload } from '../../bench/harness/bench.ts';
import { checkEdges } from '../../bench/harness/checks.ts';
import { figureOf, percentile, spreadOf } from '../../bench/harness/figures.ts';
import { Meter } from '../../bench/harness/meter.ts';
import { readOptions } from '../../bench/harness/options.ts';
import { reportLines } from '../../bench/harness/report.ts';
import { CatalogClient, openTestCatalog, type TestCatalog } from '../../support/catalog.ts';
import { uniqueName } from '../../support/lakeline.ts';

describe('figures', () => {
  it('takes medians and percentiles by value', () => {
    expect(spreadOf([10, 9, 100, 2])).toEqual({ median: 9.5, least: 2, most: 100 });
    const hundred = Array.from({ length: 100 }, (_, index) => 100 - index);
    expect([50, 99, 100].map((rank) => percentile(hundred, rank))).toEqual([50, 99, 100]);
  });

  it('judges a ratio by its median, a count by its worst round, and nothing that was not measured', () => {
    expect(figureOf('', [0, 0, 1], { atMost: 0 }).met).toBe(true);
    expect(figureOf('', [0, 0, 1], { atMost: 0 }, 'every').met).toBe(false);
    expect(figureOf('', [100], { under: 100 }).met).toBe(false);
    expect(figureOf('', [Number.NaN], { atMost: 1 }).met).toBe(false);
    expect(figureOf('', [], { atLeast: 5 }).met).toBeUndefined();
  });
});

it('alternates the sides, compares rates, and keeps the rest when one fails', async () => {
  const quiet = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => quiet.mockRestore());
  const order = [];
  const side =
    (name, seconds) =>
    async ({ sized, defer }) => {
      defer(() => order.push(name));
      if (seconds.length === 0) throw new Error('a wrong answer');
      return { '': { units: sized(100), seconds: seconds.shift() } };
    };
  const workload = {
    sides: () => ({ ours: { run: side('ours', [1, 2, 5]) }, peer: { run: side('peer', [5]), isPeer: true } }),
    figures: (of) => [rateFigure('pass', of('ours'), of('peer'), 6)],
  };
  const report = await runWorkload('trial', workload, readOptions(['--peer-scale', '0.5']), undefined);
  expect(order).toEqual(['ours', 'peer', 'ours', 'peer', 'ours']);
  const text = reportLines(report, false).join('\n');
  expect(text).toMatch(/ 5 \(2 to 10\) +at least 6 +MISSED\nFAILED: peer, round 2: a wrong answer/);
});

describe('on a catalog', () => {
  const service = uniqueName();
  const tables = ['a', 'b', 'c'].map((name) => ({ name: `d.s.${name}` }));
  let catalog: TestCatalog;
  beforeAll(async () => {
    catalog = await openTestCatalog();
    const columns = ['x', 'y'].map((name) => ({ name, dataType: 'INT' }));
    for (const { name } of tables) await catalog.bot.createTable([service, ...name.split('.')], columns);
    const [from, to] = [`${service}.d.s.a`, `${service}.d.s.b`];
    await catalog.bot.putEdge(from, to, { columnsLineage: [{ fromColumns: [`${from}.x`], toColumn: `${to}.x` }] });
    return () => catalog.close();
  });

  it('passes only the true lineage', async () => {
    const check = (...edges) => checkEdges(catalog.bot, service, { tables, edges });
    const edge = { from: 'd.s.a', to: 'd.s.b', columns: ['x'] };
    await check(edge);
    await expect(check()).rejects.toThrow(/wrongly has \[\w+\.d\.s\.a,/);
    await expect(check({ ...edge, columns: ['x', 'y'] })).rejects.toThrow(/lacks \[\S+a\.y > /);
    await expect(check(edge, { ...edge, to: 'd.s.c' })).rejects.toThrow(/into d\.s\.c lacks/);
  });

  it('counts each call once, however large, and passes it on whole', async () => {
    const meter = await Meter.start(catalog.url, 1);
    onTestFinished(() => meter.close());
    const client = new CatalogClient(meter.url, catalog.botToken);
    const description = 'GET /é HTTP/1.1 '.repeat(30_000);
    expect(await client.put('/databases', { name: 'large', service, description })).toMatchObject({ description });
    await Promise.all(tables.map(({ name }) => client.table(`${service}.${name}`)));
    await client.get(`/tables?databaseSchema=${service}.d.s`);
    const routes = { 'PUT /databases': 1, 'GET /tables/name/*': 3, 'GET /tables?databaseSchema': 1 };
    expect(meter.take()).toMatchObject({ calls: 5, writes: 1, routes });
    expect(meter.take().calls).toBe(0);
  });
});
