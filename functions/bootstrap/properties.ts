import { Catalog } from '../../shared/catalog/catalog.ts';
import { DryRunCatalog } from '../../shared/catalog/dry-run.ts';
import { PROPERTIES, type PropertyName } from '../../shared/catalog/properties.ts';
import { propertyNameIn } from '../../shared/config/schema.ts';
import { type Run, warn } from './run.ts';

export async function registerProperties(run: Run): Promise<void> {
  const { clients, engine, dryRun, report } = run.context;
  // The engine registers its own marks where it first needs them.
  const wanted = (Object.keys(PROPERTIES) as PropertyName[]).filter((property) => !property.startsWith('lakeline'));
  const catalog = new (dryRun ? DryRunCatalog : Catalog)(run.admin.api);
  const usable = await engine.defineProperties(catalog, 'table', wanted, report);
  for (const property of wanted) {
    const name = propertyNameIn(clients.config, property);
    if (name && !usable[property]) warn(run, `The custom property ${name} cannot be used: see lakeline problems`);
  }
}
