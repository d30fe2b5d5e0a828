import type { Dataset } from '../../shared/claims/dataset.ts';
import { beforeRename } from '../../shared/claims/dataset.ts';
import { datasetAt, renamesOf } from '../../shared/claims/gather.ts';
import { claimsMentioning } from '../../shared/claims/store.ts';
import type { LedgerReader } from '../../shared/ledger/ledger.ts';

/** Of renames between the same two names. Each is followed on every write, and some tables swap names every night. */
const RENAMES_KEPT = 10;

/** The number for the next rename between two names. */
export type TurnFor = (from: Dataset, to: Dataset) => number;

/** A rename takes the number of an old one only if nothing that is claimed of the name still depends on that. */
export async function turnsFor(ledger: LedgerReader, names: Dataset[]): Promise<TurnFor> {
  const renames = await renamesOf(ledger, names);
  const mentioning =
    renames.length < RENAMES_KEPT
      ? []
      : [await claimsMentioning(ledger, 'subject', names), await claimsMentioning(ledger, 'upstream', names)];
  const inUse = new Set(
    mentioning
      .flat()
      .filter(({ source }) => source !== 'storage')
      .flatMap(({ facts }) =>
        facts.flatMap((fact) =>
          [fact.dataset, ...(fact.kind === 'edge' ? [fact.from] : [])].map((name) => datasetAt(renames, name, fact.at)),
        ),
      ),
  );
  return (from, to) => {
    const own = renames.filter((rename) => rename.dataset === from && rename.to === to);
    const spare = own.slice(0, 1 - RENAMES_KEPT).find((rename) => !inUse.has(beforeRename(rename)));
    return Number(spare?.turn ?? Math.max(-1, ...own.map(({ turn = 0 }) => Number(turn))) + 1);
  };
}
