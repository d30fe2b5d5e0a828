import type { CachingReader } from '../ledger/caching-reader.ts';
import { Collection } from '../ledger/collection.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { Read, Write } from '../ledger/store.ts';
import { sameJson, unique } from '../util/collections.ts';
import { yieldIfDue } from '../util/event-loop.ts';
import { type Claim, combine, type Fact, type StoredClaim } from './claim.ts';
import { baseOf, beforeRename, type Dataset } from './dataset.ts';

/**
 * How a fact about `dataset` refers to `target`: as the dataset itself (`subject`, `renamed`), as its alias or new name
 * (`name`), as an input (`upstream`), or as the id of a table that exists or is gone (`live`, `gone`).
 */
export type Role = 'subject' | 'renamed' | 'name' | 'upstream' | 'live' | 'gone';

/** The index of claims. */
export interface Mention {
  role: Role;
  target: string;
  dataset: Dataset;
  scope: string;
}

export const claims: Collection<StoredClaim> = new Collection<StoredClaim>('claims', (claim) => claim.scope);

const mentions = new Collection<Mention>(
  'mentions',
  ({ role, target, dataset, scope }) => JSON.stringify([role, target, dataset, scope]),
  ({ role, target }) => `${role} ${target}`,
);

export function mentionsOf(ledger: LedgerReader, role: Role, targets: string[]): Promise<Mention[]> {
  return ledger.inGroups(
    mentions,
    targets.map((target) => `${role} ${target}`),
  );
}

/** The rows that `mentionsOf` reads. */
export function mentioning(role: Role, targets: string[]): Read {
  return mentions.inGroups(targets.map((target) => `${role} ${target}`));
}

/** Has the view show only these scopes as having facts about the dataset. */
export function assumeScopes(view: CachingReader, dataset: Dataset, scopes: string[]): void {
  const assumed = scopes.map((scope): Mention => ({ role: 'subject', target: dataset, dataset, scope }));
  view.assumeGroup(mentions, `subject ${dataset}`, assumed);
}

export async function claimsMentioning(ledger: LedgerReader, role: Role, targets: string[]): Promise<StoredClaim[]> {
  const scopes = (await mentionsOf(ledger, role, targets)).map((mention) => mention.scope);
  return ledger.getAll(claims, scopes);
}

/** Whether any claim still refers to one of these datasets. */
export async function isMentioned(ledger: LedgerReader, datasets: Dataset[]): Promise<boolean> {
  const roles: Role[] = ['subject', 'upstream', 'name'];
  const found = await Promise.all(roles.map((role) => mentionsOf(ledger, role, datasets.map(baseOf))));
  return found.some((some) => some.length > 0);
}

/** A scope's facts before and after a claim. */
export interface Revision {
  scope: string;
  before: Fact[];
  after: Fact[];
}

/** The writes that store these claims, with the facts and datasets of both the new and the replaced claims. */
export async function claimWrites(
  ledger: LedgerReader,
  incoming: Claim[],
): Promise<{ writes: Write[]; facts: Fact[]; datasets: Dataset[]; revised: Revision[] }> {
  const scopes = incoming.map((claim) => claim.scope);
  const stored = new Map((await ledger.getAll(claims, scopes)).map((claim) => [claim.scope, claim]));
  const writes: Write[] = [];
  const datasets: Dataset[] = [];
  const revised: Revision[] = [];
  for (const claim of incoming) {
    const before = stored.get(claim.scope);
    await yieldIfDue();
    const after = combine(before, claim);
    await yieldIfDue();
    stored.set(claim.scope, after);
    revised.push({ scope: claim.scope, before: before?.facts ?? [], after: after.facts });
    const [old, current] = [mentionsIn(before), mentionsIn(after)];
    for (const mention of [...old.values(), ...current.values()]) {
      datasets.push(mention.role === 'live' || mention.role === 'gone' ? mention.dataset : mention.target);
    }
    for (const fact of [...(before?.facts ?? []), ...after.facts])
      if (fact.kind === 'renamed') datasets.push(beforeRename(fact));
    if (sameJson(before?.facts, after.facts) && (claim.stamp === undefined || before?.stamp === after.stamp)) continue;
    writes.push(claims.put(after));
    for (const [key, mention] of old) if (!current.has(key)) writes.push(mentions.remove(mention));
    for (const [key, mention] of current) if (!old.has(key)) writes.push(mentions.put(mention));
  }
  const facts = revised.flatMap(({ before, after }) => [...before, ...after]);
  return { writes, facts, datasets: unique(datasets), revised };
}

function mentionsIn(claim: StoredClaim | undefined): Map<string, Mention> {
  const all = new Map<string, Mention>();
  for (const fact of claim?.facts ?? []) {
    for (const [role, target] of targetsOf(fact)) {
      all.set(`${role} ${target}\n${fact.dataset}`, { role, target, dataset: fact.dataset, scope: claim?.scope ?? '' });
    }
  }
  return all;
}

function targetsOf(fact: Fact): [Role, string][] {
  const targets: [Role, string][] = [['subject', fact.dataset]];
  if (fact.kind === 'alias') targets.push(['name', fact.name]);
  if (fact.kind === 'renamed') targets.push(['name', fact.to], ['renamed', fact.dataset]);
  if (fact.kind === 'edge') targets.push(['upstream', fact.from]);
  if (fact.kind === 'edge' && fact.pipeline) targets.push(['upstream', fact.pipeline]);
  if (fact.kind === 'model') targets.push(...fact.upstream.map((upstream): [Role, string] => ['upstream', upstream]));
  if (fact.kind === 'exists' && fact.identity) targets.push(['live', fact.identity]);
  if (fact.kind === 'gone' && fact.identity) targets.push(['gone', fact.identity]);
  return targets;
}
