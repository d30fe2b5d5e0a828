import { expect, it } from 'vitest';
import { campaign } from '../campaign/campaign.ts';

it('loses nothing and gets nothing wrong in a short fault campaign', { timeout: 900_000 }, async () => {
  const { differences, faults, events, changes, edits, facts } = await campaign({ seed: 1, events: 300 });
  expect(differences).toEqual([]);
  expect(Object.keys(events).sort()).toEqual(['dbt', 'delta', 'govern', 'lineage', 'nessie']);
  expect(Object.keys(changes)).toEqual(
    expect.arrayContaining([
      'table moved',
      'column returned',
      'dev copy',
      'dev run',
      'Nessie tables swapped',
      'Nessie reset',
    ]),
  );
  expect(Object.keys(faults).sort()).toEqual([
    'broker restart',
    'catalog 429',
    'catalog 503',
    'catalog outage',
    'catalog restore',
    'delayed event',
    'dropped connection',
    'duplicated event',
    'ledger restart',
    'ledger restore',
    'lost reply',
    'worker killed',
  ]);
  expect(edits.made).toBeGreaterThan(20);
  expect(facts.persons).toBeGreaterThan(40);
  expect(facts.quiet).toBeGreaterThan(facts.truth);
  expect(facts.truth).toBeGreaterThan(100);
});
