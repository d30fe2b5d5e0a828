// A table that 300 jobs read has 300 claims, of which most differ only in their times. When a run merely adds its claim, or
// states it again later, it is enough to merge that with the newest claim of each kind: the dataset's witnesses.
//
// Any choice of witnesses is safe. A fact that is new, or moves later, can only outrank others. So if it changes the
// merge of all claims, then the merge of fewer also differs from the state that was last reached.

import { CachingReader } from '../ledger/caching-reader.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import { digest, sameJson, unique, uniqueBy } from '../util/collections.ts';
import { endsName, type Fact, type StoredClaim } from './claim.ts';
import type { Dataset } from './dataset.ts';
import { assumeScopes, mentionsOf, type Revision } from './store.ts';

/** For each dataset, scopes with facts about it. */
export type Scopes = ReadonlyMap<Dataset, string[]>;

/**
 * `restated` are the datasets whose facts have at most moved to a later time. `affirmed` are those, and the datasets that
 * have otherwise only gained scopes. Each comes with the scopes that spoke of it.
 */
export function affirmedIn(revised: Revision[]): { restated: Set<Dataset>; affirmed: Scopes } {
  const affirmed = new Map<Dataset, string[]>();
  const [added, changed] = [new Set<Dataset>(), new Set<Dataset>()];
  for (const { scope, before, after } of revised) {
    const isRestated = before.length === after.length && before.every((fact, at) => restates(after[at] as Fact, fact));
    if (!isRestated) for (const { dataset } of [...before, ...after.filter(endsName)]) changed.add(dataset);
    for (const dataset of unique(after.map((fact) => fact.dataset))) {
      affirmed.set(dataset, [...(affirmed.get(dataset) ?? []), scope]);
      if (!isRestated) added.add(dataset);
    }
  }
  for (const dataset of changed) affirmed.delete(dataset);
  return { restated: new Set([...affirmed.keys()].filter((dataset) => !added.has(dataset))), affirmed };
}

function restates(fact: Fact, old: Fact): boolean {
  // A drop or a rename that moves later takes other facts away.
  return sameJson(!endsName(fact) && fact.at > old.at ? { ...fact, at: old.at } : fact, old);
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
