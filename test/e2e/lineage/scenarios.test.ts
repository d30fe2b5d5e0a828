import { expect, it } from 'vitest';
import { uniqueName } from '../../support/lakeline.ts';
import { captured, SCENARIOS } from '../../support/openlineage.ts';
import { score } from './score.ts';
import { ownSite } from './site.ts';

it.for(SCENARIOS)('%s gives every edge and mapping that its events carry, and no false one', async (scenario) => {
  const duckdb = uniqueName('duckdb');
  const site = await ownSite(() => ({ namespaces: [{ namespace: 'duckdb://*', service: duckdb, create: true }] }));
  const { events, expected } = captured(scenario, site.lake.bucket);
  await site.send(events);

  const state = await site.state([duckdb]);
  const nameOf = (fqn: string) => {
    const [service, database, ...rest] = fqn.replaceAll('"', '').split('.');
    if (service === site.services.hive) return rest.join('.');
    if (service === site.services.nessie) return `nessie:${rest.join('.')}`;
    return service === duckdb ? [database, ...rest].join('.') : state[fqn]?.location;
  };
  const { edges, mappings } = score(state, expected, nameOf);
  expect({ edges, mappings }).toMatchObject({
    edges: { missing: [], false: [] },
    mappings: { missing: [], false: [] },
  });
  expect(Object.values(state).filter(({ type }) => type === 'pipeline')).toHaveLength(1);
});
