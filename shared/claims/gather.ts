import type { LedgerReader } from '../ledger/ledger.ts';
import { byText, unique } from '../util/collections.ts';
import type { Fact, Source, StoredClaim } from './claim.ts';
import { baseOf, beforeRename, type Dataset } from './dataset.ts';
import { claimsMentioning } from './store.ts';

/** A fact with its source and scope. If its table was renamed since, `dataset` is the `former` dataset. */
export type Gathered<Kind extends Fact = Fact> = Kind & {
  source: Source;
  scope: string;
  /** Set when the dataset was renamed after this fact. */
  renamedAt?: number;
};

export type Rename = Extract<Fact, { kind: 'renamed' }>;

export function ofKind<Kind extends Fact['kind']>(
  facts: Gathered[],
  kind: Kind,
): Gathered<Extract<Fact, { kind: Kind }>>[] {
  return facts.filter((fact) => fact.kind === kind) as Gathered<Extract<Fact, { kind: Kind }>>[];
}

export async function gather(ledger: LedgerReader, datasets: Dataset[]): Promise<Gathered[]> {
  return factsIn(await claimsMentioning(ledger, 'subject', unique(datasets.map(baseOf))), datasets);
}

/**
 * The facts about these datasets. A run's facts follow the table that had the name at the time, through renames.
 * Storage and dbt describe the present, so their facts stay with the name.
 */
export function factsIn(all: StoredClaim[], datasets: Dataset[]): Gathered[] {
  const bases = new Set(datasets.map(baseOf));
  // Filter first: one claim may cover thousands of datasets, and this is called for each of them.
  const claims = all.map((claim) => ({ ...claim, facts: claim.facts.filter(({ dataset }) => bases.has(dataset)) }));
  const renames = renamesIn(claims);
  const asked = new Set(datasets);
  return claims
    .flatMap(({ source, scope, facts }) =>
      facts.flatMap((fact): Gathered[] => {
        const origin = { source, scope };
        if (fact.kind === 'renamed') {
          const { dataset, at, replayed } = fact;
          const former = beforeRename(fact);
          const gone: Gathered = { ...origin, kind: 'gone', dataset, at, replayed, renamedAt: at };
          const sighted = (other: Fact): boolean =>
            other.kind === 'exists' && other.dataset === dataset && other.at <= at;
          // Storage claims separately what exists now, so its rename only marks the old name as gone.
          if (source === 'storage') return [gone];
          if (fact.inferred && !claims.some((claim) => claim.facts.some(sighted))) return [gone];
          return [gone, { ...origin, kind: 'exists', dataset: former, at, written: true, renamedAt: at }];
        }
        const rename =
          source === 'storage' || source === 'dbt' ? undefined : nextRename(renames, fact.dataset, fact.at);
        if (!rename) return [{ ...fact, ...origin } as Gathered];
        return [{ ...fact, ...origin, dataset: beforeRename(rename), renamedAt: rename.at } as Gathered];
      }),
    )
    .filter((fact) => asked.has(fact.dataset));
}

export async function renamesOf(ledger: LedgerReader, datasets: Dataset[]): Promise<Rename[]> {
  return renamesIn(await claimsMentioning(ledger, 'renamed', datasets));
}

/** The dataset that was meant by this name at that time. */
export function datasetAt(renames: Rename[], dataset: Dataset, at: number): Dataset {
  const rename = nextRename(renames, dataset, at);
  return rename ? beforeRename(rename) : dataset;
}

/** These datasets, and each as it was before its renames. */
export async function withEarlierNames(ledger: LedgerReader, datasets: Dataset[]): Promise<Dataset[]> {
  const renames = await renamesOf(ledger, datasets);
  return unique([...datasets, ...renames.map(beforeRename)]);
}

function nextRename(renames: Rename[], dataset: Dataset, at: number): Rename | undefined {
  return renames.find((rename) => rename.dataset === dataset && rename.at >= at);
}

function renamesIn(claims: StoredClaim[]): Rename[] {
  return claims
    .flatMap((claim) => claim.facts.filter((fact) => fact.kind === 'renamed'))
    .sort((one, other) => one.at - other.at || byText(one.to, other.to));
}
