import { expect, it } from 'vitest';
import { campaign } from '../campaign/campaign.ts';

it('loses nothing and gets nothing wrong in a short fault campaign', { timeout: 900_000 }, async () => {
  const { differences, faults, events, edits, facts } = await campaign({ seed: 1, events: 300 });
  expect(differences).toEqual([]);
  expect(Object.keys(events).sort()).toEqual(['dbt', 'delta', 'govern', 'lineage']);
  expect(Object.keys(faults).sort()).toEqual([
    'broker restart',
    'catalog 429',
    'catalog 503',
    'catalog outage',
    'delayed event',
    'dropped connection',
    'duplicated event',
    'ledger restart',
    'lost reply',
    'worker killed',
  ]);
  expect(edits.made).toBeGreaterThan(20);
  expect(facts.quiet).toBeGreaterThan(facts.truth);
  expect(facts.truth).toBeGreaterThan(100);
});
