import type { EntityName } from '../../catalog/entities.ts';
import { endsName, type Fact } from '../../claims/claim.ts';
import type { Dataset } from '../../claims/dataset.ts';
import type { Revision } from '../../claims/store.ts';
import type { Scopes } from '../../claims/witnesses.ts';
import { Collection } from '../../ledger/collection.ts';
import type { Withdrawal } from '../../ownership/last-applied.ts';
import type { Listed } from '../../resolver/listed.ts';
import { digest } from '../../util/collections.ts';

/** Datasets whose claims may not have reached the catalog. It is stored with the claims, and removed once they have. */
export interface Work {
  id: string;
  /** What the function was working on. The subject's next event resumes unfinished work. */
  subject: string;
  datasets: Dataset[];
  /** Entities that gained or lost one of these datasets, or that claims are about as such. */
  entities: EntityName[];
  /** Why the last attempt failed. */
  failure?: string;
  /** Better evidence is expected: the work is repeated until this time. */
  repeatUntil?: number;
  /** Claims on these datasets and entities were taken back. */
  withdrawn?: Withdrawal;
  /** The claims were derived from what these entities show. */
  derived?: true;
}

export const workItems: Collection<Work> = new Collection<Work>(
  'work',
  (work) => work.id,
  (work) => work.subject,
);

export function isDue({ datasets, entities }: Work): boolean {
  return datasets.length + entities.length > 0;
}

/**
 * What must be read from the catalog. Any other entity that the work touches is not read while its desired state stays
 * the same.
 */
export interface Focus {
  /** Datasets whose entities are compared with the catalog. */
  entities: ReadonlySet<Dataset>;
  /** Datasets whose incoming edges are compared. That one read also shows whether both ends still exist. */
  edges: ReadonlySet<Dataset>;
  /** Datasets whose mappings are claimed anew. A change of their kind alone is no write, but is announced. */
  remapped?: Dataset[];
  /** Datasets whose storage shows another commit than before, or none any longer. */
  committed?: Dataset[];
  listed?: Listed;
  /** Datasets whose facts have at most moved to a later time. */
  restated?: ReadonlySet<Dataset>;
  /** Those, and the datasets that have only gained claims. */
  affirmed?: Scopes;
  /** For some of those: the only claims that need to be read. */
  witnesses?: Scopes;
  /** The ids of the tables that are said to exist. */
  identities?: string[];
  /** The claims that were just stored, before and after. */
  revised?: Revision[];
}

/** `facts` are those that were stated or replaced. `measured` have new profiles or test results. */
export function focusOn(facts: Fact[], measured: Dataset[], routine: boolean): Focus {
  const about = (test: (fact: Fact) => boolean): Dataset[] => facts.filter(test).map(({ dataset }) => dataset);
  const edges = new Set(about(({ kind }) => kind === 'edge'));
  // A table that was written must exist. Reading its edges checks that, as sending a run's status does for a pipeline.
  const shown = new Set([...edges, ...about(({ kind }) => kind === 'job')]);
  const isNews = (fact: Fact): boolean =>
    !routine || endsName(fact) || (fact.kind === 'exists' && fact.written === true && !shown.has(fact.dataset));
  const identities = facts.flatMap((fact) => (fact.kind === 'exists' && fact.identity) || []);
  return { entities: new Set([...measured, ...about(isNews)]), edges, identities };
}

export function remappedIn(revised: Revision[]): Dataset[] {
  const keyOf = (fact: Fact): string | false =>
    fact.kind === 'edge' && digest([fact.dataset, fact.from, fact.mappings]);
  return differingIn(revised, keyOf).map(({ dataset }) => dataset);
}

export function committedIn(revised: Revision[]): Dataset[] {
  const keyOf = (fact: Fact): string | false =>
    fact.kind === 'exists' && !!fact.commit && `${fact.dataset} ${fact.commit}`;
  return differingIn(revised, keyOf).map(({ dataset }) => dataset);
}

/** The facts whose key only one side has. */
export function differingIn(revised: Revision[], keyOf: (fact: Fact) => string | false): Fact[] {
  const keyed = (facts: Fact[]): Map<string, Fact> =>
    new Map(
      facts.flatMap((fact) => {
        const key = keyOf(fact);
        return key ? [[key, fact]] : [];
      }),
    );
  return revised.flatMap(({ before, after }) => {
    const [old, current] = [keyed(before), keyed(after)];
    return [...old, ...current].filter(([key]) => !old.has(key) || !current.has(key)).map(([, fact]) => fact);
  });
}
