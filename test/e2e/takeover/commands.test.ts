import { appendFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { CatalogClient } from '../../support/catalog.ts';
import { lakeline, uniqueName } from '../../support/lakeline.ts';
import { ownNessieLake } from '../../support/nessie-lake.ts';
import { Run, schema } from '../../support/openlineage.ts';
import { ownSite } from '../lineage/site.ts';

it('prints the plan of adopt, acts with --yes, and retracts at the end of a replay', async () => {
  const site = await ownSite();
  const { catalog, env } = site.lake;
  const feeder = new CatalogClient(catalog.url, await site.person.botToken('lineage-bot'));
  const [input, stale, output] = [await site.catalogued(), await site.catalogued(), await site.catalogued()];
  for (const from of [input, stale, output]) await feeder.putEdge(from.fqn, output.fqn, { source: 'OpenLineage' });
  const adopt = (...flags: string[]) => lakeline(['adopt', '--written-by', 'lineage-bot', ...flags], env);

  const planned = await adopt();
  expect(planned.stdout).toContain(`adopt edge ${stale.fqn} -> ${output.fqn}: it stays as it is until its job has run`);
  expect(planned.stdout).toContain('Add --yes to act');
  expect(catalog.proxy.writes()).toEqual([]);

  expect((await adopt('--yes')).stdout).toContain(`delete edge ${output.fqn} -> ${output.fqn}`);
  await site.expectSources(output, [input, stale]);
  await site.send(new Run(uniqueName('job')).succeeds(0, { inputs: [input], outputs: [output] }));
  await site.expectSources(output, [input]);

  const unknown = await (await site.lake.server()).post('/functions/adopt', { writtenBy: 'nobody', yes: true });
  expect([unknown.status, unknown.json().error]).toEqual([400, expect.stringContaining('no user or bot nobody')]);
});

it('ends the list of problems with rules that settle them when pasted', async () => {
  const site = await ownSite();
  const { env } = site.lake;
  const inputs = [uniqueName('one'), uniqueName('two')].map((system) => ({
    namespace: `${system}://db:1`,
    name: `shop.public.${system}`,
    facets: schema('id'),
  }));
  const output = site.table();
  await site.send(new Run('job').succeeds(0, { inputs, outputs: [output] }));

  const { stdout } = await lakeline(['problems'], env);
  expect(stdout).toContain('unresolved (2)');
  appendFileSync(env.LAKELINE_CONFIG as string, stdout.slice(stdout.indexOf('# These rules')));

  expect((await lakeline(['reconcile', '--json'], env)).json()).toMatchObject({ failures: [], problems: [] });
  expect(await site.person.upstream(output.fqn)).toHaveLength(2);
});

it('reads Nessie and S3 again for reconcile --all, through a running Lakeline too', async () => {
  const lake = await ownNessieLake();
  const { base } = lake;
  const { table, log } = await base.published();
  const server = await base.server();
  log.alter({ description: 'Missed' });
  const key = ['sales', uniqueName()];
  lake.create(key);

  const { code, stdout, stderr } = await lakeline(['reconcile', '--all'], { LAKELINE_URL: server.url });

  expect([code, stdout], stderr).toEqual([0, expect.stringContaining('Read 2 sources')]);
  expect((await table.entity()).description).toBe('Missed');
  expect(await lake.table(key).entity()).toBeDefined();
});
