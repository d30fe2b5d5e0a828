import { readCheckpoint } from '../claims/checkpoint.ts';
import type { Dataset } from '../claims/dataset.ts';
import type { MaintenanceContext } from '../function.ts';
import { bindings } from '../resolver/binding.ts';
import { excludedDatasets, excludedWrite } from '../resolver/exclusions.ts';
import { coveringDataset, coveringTable, excludesAnything } from '../resolver/selection.ts';
import { chunksOf, digest } from '../util/collections.ts';
import { resumeAll } from './staging.ts';

/** The key of a digest of the exclusions and namespace rules last applied. If it is missing, they are applied again. */
export const APPLIED_RULES = 'applied rules';

const DATASETS_AT_ONCE = 50;

/** Withdraws what a new exclusion covers, and applies again what an old one no longer does. */
export async function applyRules(context: MaintenanceContext): Promise<void> {
  const { clients, engine } = context;
  const { config, ledger } = clients;
  const rules = digest([config.exclude, config.namespaces]);
  if ((await readCheckpoint(ledger, APPLIED_RULES)) === rules) return;

  const staged = await context.eachFunction((fn, own) => fn.applyRules?.(own));
  const datasets: Dataset[] = [];
  for await (const dataset of excludedDatasets(ledger)) datasets.push(dataset);
  for await (const { dataset, entity } of excludesAnything(config) ? ledger.scan(bindings) : []) {
    if (coveringDataset(config.exclude, dataset) ?? coveringTable(config, entity)) datasets.push(dataset);
  }
  for (const [index, some] of chunksOf(datasets, DATASETS_AT_ONCE).entries()) {
    const writes = some.map((dataset) => excludedWrite(dataset, false));
    staged.push(await engine.stage(`${APPLIED_RULES} ${index}`, async () => ({ datasets: some, writes })));
  }
  await engine.stage(APPLIED_RULES, async () => ({ checkpoints: [{ key: APPLIED_RULES, state: rules }] }));
  await resumeAll(context, staged);
}
