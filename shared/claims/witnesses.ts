// A table that 300 jobs read has 300 claims, of which most differ only in their times. When a run merely states its claim
// again at a later time, it is enough to merge that with the newest claim of each kind: the dataset's witnesses.
//
// Any choice of witnesses is safe. A fact that moves later can only outrank more of the others. So if it changes the
// merge of all claims, then the merge of fewer also differs from the state that was last reached.

import { CachingReader } from '../ledger/caching-reader.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import { digest, sameJson, unique, uniqueBy } from '../util/collections.ts';
import type { Fact, StoredClaim } from './claim.ts';
import type { Dataset } from './dataset.ts';
import { assumeScopes, mentionsOf, type Revision } from './store.ts';

/** For each dataset, scopes with facts about it. */
export type Scopes = ReadonlyMap<Dataset, string[]>;

/** The datasets whose facts have at most moved to a later time, with the scopes that stated them. */
export function restatedIn(revised: Revision[]): Scopes {
  const restated = new Map<Dataset, string[]>();
  const changed = new Set<Dataset>();
  for (const { scope, before, after } of revised) {
    const isRestated = before.length === after.length && before.every((fact, at) => restates(after[at] as Fact, fact));
    for (const dataset of unique([...before, ...after].map((fact) => fact.dataset))) {
      if (isRestated) restated.set(dataset, [...(restated.get(dataset) ?? []), scope]);
      else changed.add(dataset);
    }
  }
  for (const dataset of changed) restated.delete(dataset);
  return restated;
}

function restates(fact: Fact, old: Fact): boolean {
  // A drop or a rename that moves later takes other facts away.
  const mayMove = fact.kind !== 'gone' && fact.kind !== 'renamed' && fact.at > old.at;
  return sameJson(mayMove ? { ...fact, at: old.at } : fact, old);
}

/** Of the claims that say the same of a dataset, the scope of the newest. */
export function witnessesAmong(claims: StoredClaim[], dataset: Dataset): string[] {
  const stated = claims.map(({ scope, source, facts }) => {
    const own = facts.filter((fact) => fact.dataset === dataset);
    const at = own.reduce((newest, fact) => Math.max(newest, fact.at), 0);
    return { scope, at, content: digest([source, own.map((fact) => ({ ...fact, at: 0 }))]) };
  });
  stated.sort((one, other) => other.at - one.at);
  return uniqueBy(stated, ({ content }) => content).map(({ scope }) => scope);
}

/** A view of the ledger in which only these scopes speak of their datasets. It can show that nothing has changed. */
export async function viewOf(ledger: LedgerReader, witnesses: Scopes = new Map()): Promise<CachingReader> {
  const view = new CachingReader(ledger);
  // A fact that moves past a rename leaves the table that it was about.
  const renamed = new Set((await mentionsOf(view, 'renamed', [...witnesses.keys()])).map(({ target }) => target));
  for (const [dataset, scopes] of witnesses) if (!renamed.has(dataset)) assumeScopes(view, dataset, scopes);
  return view;
}
