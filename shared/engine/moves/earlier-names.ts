import { baseOf, type Dataset } from '../../claims/dataset.ts';
import { datasetAt, renamesOf } from '../../claims/gather.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import { digest, unique } from '../../util/collections.ts';
import { differingIn, type Focus } from '../state/work.ts';

/**
 * A late fact names a table as it was called then. This adds to the focus the tables that such facts are about, and
 * that have been renamed since. `bound` are the work's datasets, with their earlier names.
 */
export async function withRenamedSince(ledger: LedgerReader, focus: Focus, bound: Dataset[]): Promise<Focus> {
  const renamed = new Set(bound.filter((dataset) => baseOf(dataset) !== dataset).map(baseOf));
  if (renamed.size === 0) return focus;
  const facts = differingIn(focus.revised ?? [], (fact) => renamed.has(fact.dataset) && digest(fact));
  const renames = await renamesOf(ledger, unique(facts.map(({ dataset }) => dataset)));
  const meant = facts.map(({ dataset, at }) => datasetAt(renames, dataset, at)).filter((one) => !renamed.has(one));
  return {
    ...focus,
    edges: new Set([...focus.edges, ...meant]),
    remapped: focus.remapped && [...focus.remapped, ...meant],
  };
}
