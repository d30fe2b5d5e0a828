import { LRUCache } from 'lru-cache';
import { usableProperties } from '../../shared/apply/definitions.ts';
import { Catalog } from '../../shared/catalog/catalog.ts';
import { DryRunCatalog } from '../../shared/catalog/dry-run.ts';
import { PROPERTIES, type PropertyName } from '../../shared/catalog/properties.ts';
import { propertyNameIn } from '../../shared/config/schema.ts';
import type { Ledger } from '../../shared/ledger/ledger.ts';
import { type Run, warn } from './run.ts';

export async function registerProperties(run: Run): Promise<void> {
  const { clients, dryRun, report } = run.context;
  const { config } = clients;
  // The engine registers its revision counter where it first needs one.
  const wanted = (Object.keys(PROPERTIES) as PropertyName[]).filter((property) => property !== 'lakelineRevision');
  const catalog = new (dryRun ? DryRunCatalog : Catalog)(run.admin.api);
  const memory = new LRUCache<string, Promise<unknown>>({ max: 100 });
  const session = { ledger: clients.ledger as Ledger, catalog, config, memory, report };
  const usable = await usableProperties(session, 'table', wanted);
  for (const property of wanted) {
    const name = propertyNameIn(config, property);
    if (name && !usable[property]) warn(run, `The custom property ${name} cannot be used: see lakeline problems`);
  }
}
