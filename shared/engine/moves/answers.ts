// What the resolver says of some datasets now, beside their stored bindings. It only reads.

import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { baseOf, type Dataset, parseDataset } from '../../claims/dataset.ts';
import { renamesOf } from '../../claims/gather.ts';
import { problems, problemWrites } from '../../claims/problems.ts';
import { claimsMentioning, isMentioned } from '../../claims/store.ts';
import type { CachingReader } from '../../ledger/caching-reader.ts';
import type { LedgerReader } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import type { Withdrawal } from '../../ownership/last-applied.ts';
import { type Binding, bindings } from '../../resolver/binding.ts';
import type { Resolution } from '../../resolver/request.ts';
import type { Resolver } from '../../resolver/resolver.ts';
import { sameJson, unique } from '../../util/collections.ts';
import { yieldIfDue } from '../../util/event-loop.ts';
import type { Departure } from '../state/move.ts';
import { withNamesakes } from './dependents.ts';

export interface Answer extends Resolution {
  dataset: Dataset;
  stored: Binding | undefined;
}

/**
 * An earlier name of a table resolves to where the table is now, even if the latest renames are stored and not yet
 * applied, as after an outage. Those must be applied in the same step, or a table would move twice or be overwritten.
 * So we also resolve whatever is bound to either end of such a move, and the new name, which has the table's schema.
 */
export async function answersWithPendingRenames(
  ledger: LedgerReader,
  resolver: Resolver,
  datasets: Dataset[],
  withdrawn: Withdrawal | undefined,
): Promise<Answer[]> {
  const answers = await answersFor(ledger, resolver, datasets, withdrawn);
  const renamed = departuresIn(answers).filter(({ to }) => to.renamedAt !== undefined);
  if (renamed.length === 0) return answers;
  const ends = unique(renamed.flatMap(({ from, to }) => [entityKey(from.entity), entityKey(to.entity)]));
  const bound = (await ledger.inGroups(bindings, ends)).map(({ dataset }) => dataset);
  const newNames = renamed.flatMap(({ to }) => {
    const parsed = parseDataset(to.dataset);
    return parsed.kind === 'former' ? [parsed.renamedTo] : [];
  });
  const resolved = answers.map(({ dataset }) => dataset);
  const wider = unique([...resolved, ...(await withNamesakes(ledger, [...bound, ...newNames]))]);
  return wider.length > resolved.length ? answersWithPendingRenames(ledger, resolver, wider, withdrawn) : answers;
}

/** Resolves these datasets, and any dataset that one of them displaces from its entity. */
async function answersFor(
  ledger: LedgerReader,
  resolver: Resolver,
  datasets: Dataset[],
  withdrawn: Withdrawal | undefined,
): Promise<Answer[]> {
  resolver.readFrom(ledger);
  // Prefetch in a few batched reads what resolving each dataset will ask for.
  await Promise.all([
    claimsMentioning(ledger, 'subject', datasets),
    ledger.getAll(bindings, datasets),
    renamesOf(ledger, datasets),
  ]);
  const queue = new Set(datasets);
  const decided = new Map<Dataset, Binding>();
  const answers: Answer[] = [];
  for (const dataset of queue) {
    await yieldIfDue();
    const stored = await ledger.get(bindings, dataset);
    const isUnclaimed = withdrawn && baseOf(dataset) === dataset && !(await isMentioned(ledger, [dataset]));
    const resolution: Resolution = isUnclaimed ? { unbinds: withdrawn } : await resolver.resolve(dataset, decided);
    if (resolution.binding) decided.set(dataset, resolution.binding);
    for (const rival of resolution.displaces ?? []) queue.add(rival);
    answers.push({ ...resolution, dataset, stored });
  }
  return answers;
}

/** The entities of these datasets and their namesakes, if all are bound as they should be. Otherwise none. */
export async function restingAround(
  view: CachingReader,
  datasets: Dataset[],
  answers: Answer[],
): Promise<Map<Dataset, EntityName>> {
  const related = new Set(await withNamesakes(view, datasets));
  const own = answers.filter(({ dataset }) => related.has(dataset));
  const resting = new Map(
    own.flatMap(({ dataset, binding, stored }) =>
      binding && sameJson(binding, stored) ? [[dataset, binding.entity]] : [],
    ),
  );
  return resting.size === own.length && (await problemWritesFor(view, own)).length === 0 ? resting : new Map();
}

export async function problemWritesFor(ledger: CachingReader, answers: Answer[]): Promise<Write[]> {
  const subjectOf = ({ dataset }: Answer): string => `dataset ${dataset}`;
  await ledger.inGroups(problems, answers.map(subjectOf));
  const writes: Write[] = [];
  for (const answer of answers) {
    await yieldIfDue();
    const { dataset, problem } = answer;
    const matters = problem && (await isMentioned(ledger, [dataset]));
    writes.push(...(await problemWrites(ledger, subjectOf(answer), matters ? [{ ...problem, retry: [dataset] }] : [])));
  }
  return writes;
}

/** Whether the binding changes. A dataset that no longer resolves keeps its binding, and gets a problem. */
export function differs({ binding, stored, unbinds, forgets }: Answer): boolean {
  return binding ? !sameJson(binding, stored) : stored !== undefined && (unbinds ?? forgets) !== undefined;
}

export function departuresIn(answers: Answer[]): Departure[] {
  const byDataset = new Map(answers.map((answer) => [answer.dataset, answer]));
  return answers.flatMap(({ dataset, stored, binding: to }) => {
    const parsed = parseDataset(dataset);
    // A rename that is new to us leaves the entity of its old name.
    const renamed = parsed.kind === 'former' && to?.renamedAt !== undefined && stored?.renamedAt !== to.renamedAt;
    const base = parsed.kind === 'former' && renamed ? byDataset.get(parsed.dataset) : undefined;
    const origins = [
      { from: base?.stored ?? base?.binding, renamed },
      { from: stored, renamed: false },
    ];
    return origins.flatMap(({ from, renamed }) =>
      from && to && entityKey(from.entity) !== entityKey(to.entity) ? [{ from, to, renamed }] : [],
    );
  });
}
