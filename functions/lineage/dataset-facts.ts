import type { Fact } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { byText, uniqueBy } from '../../shared/collections.ts';
import { CURATED_PARTS, curationFacts } from './curation.ts';
import { edgesFrom } from './edges.ts';
import type { History, Occasion, Variant } from './history.ts';
import { hasFailed } from './run.ts';
import type { Use } from './uses.ts';

/** Outdated variants are kept for a while, in case the run that outdated them turns out to have failed. */
const SPARE_VARIANTS = 20;
const MOST_VARIANTS = 1000;

interface Standing {
  variant: Variant;
  occasion: Occasion;
  at: number;
}

/** What a job's history says of a dataset, and the part of that history which is still needed. */
export function factsFrom(
  history: History,
  dataset: Dataset,
  pipeline: Dataset | undefined,
): { facts: Fact[]; kept: History } {
  const { edges, inUse } = edgesFrom(history, dataset, pipeline);
  const standing = standingIn(history);
  const having = (actions: Use['action'][]): Standing[] =>
    standing.filter(({ variant }) => actions.includes(variant.use.action));
  const present = having(['read', 'write', 'alter']);
  const facts: Fact[] = [...edges];
  const add = (some: Standing[], factsOf: (use: Use, one: Standing) => Fact[]): void => {
    for (const one of some) {
      inUse.add(one.variant);
      facts.push(...factsOf(one.variant.use, one));
    }
  };

  const isWritten = ({ variant, occasion }: Standing): boolean =>
    variant.use.action !== 'read' && occasion.state === 'complete';
  add(
    uniqueBy(present, (one) => `${one.variant.use.location} ${one.variant.use.format} ${isWritten(one)}`),
    ({ location, format }, one) => [
      { kind: 'exists', dataset, at: one.at, location, format, ...(isWritten(one) && { written: true }) },
    ],
  );
  const shaped = uniqueBy(
    present.filter(({ variant }) => variant.use.structure),
    ({ variant }) => variant.id,
  );
  const whole = shaped.findIndex(({ variant }) => variant.use.structure?.covers === 'whole');
  add(shaped.slice(0, whole < 0 ? SPARE_VARIANTS : whole + 1), ({ structure }, { at }) =>
    structure ? [{ kind: 'structure', dataset, at, ...structure }] : [],
  );
  for (const part of CURATED_PARTS) {
    const newest = having(['mention', 'read', 'write', 'alter']).filter(
      ({ variant }) => variant.use.curation?.[part] !== undefined,
    );
    add(newest.slice(0, 1), ({ curation }, { at }) => curationFacts(dataset, at, { [part]: curation?.[part] }));
  }
  // A script that drops a table and fills it again has not dropped it.
  const refilled = ({ occasion }: Standing): boolean =>
    having(['write']).some((write) => write.occasion.run === occasion.run && write.occasion.saidAt >= occasion.saidAt);
  const replayed = ({ occasion }: Standing): { replayed?: true } => (occasion.replayed ? { replayed: true } : {});
  add(
    having(['drop'])
      .filter((drop) => !refilled(drop))
      .slice(0, 1),
    (_use, one) => [{ kind: 'gone', dataset, at: one.at, ...replayed(one) }],
  );
  const renames = having(['rename']).filter(
    ({ variant, occasion }) => !variant.use.inferred || occasion.state === 'complete',
  );
  for (const own of uniqueBy(renames, ({ variant }) => variant.use.renamedTo ?? '')) {
    const inferred = renames.every(
      ({ variant: { use } }) => use.inferred || use.renamedTo !== own.variant.use.renamedTo,
    );
    add([own], ({ renamedTo: to = '' }, one) => [
      { kind: 'renamed', dataset, at: one.at, to, ...(inferred && { inferred }), ...replayed(one) },
    ]);
  }

  const newestFirst = history.toSorted((one, other) => lastOf(other) - lastOf(one) || byText(one.id, other.id));
  const spare = newestFirst.filter((variant) => !inUse.has(variant)).slice(0, SPARE_VARIANTS);
  const kept = newestFirst.filter((variant) => inUse.has(variant) || spare.includes(variant)).slice(0, MOST_VARIANTS);
  return { facts, kept };
}

/** The occasions that count, newest first. A FAIL withdraws what a run claimed to make, unless it was a stream. */
function standingIn(history: History): Standing[] {
  const all = history.flatMap((variant) =>
    variant.occasions.flatMap((occasion) => {
      const onlyReads = variant.use.action === 'read' || variant.use.action === 'mention';
      const counts = occasion.credible && (onlyReads || occasion.streaming || !hasFailed(occasion.state));
      // A long run's end does not show that what it read is still there.
      return counts ? [{ variant, occasion, at: onlyReads ? occasion.first : occasion.saidAt }] : [];
    }),
  );
  return all.sort(
    (one, other) =>
      other.at - one.at || byText(one.variant.id, other.variant.id) || byText(one.occasion.run, other.occasion.run),
  );
}

function lastOf({ occasions }: Variant): number {
  return occasions[0]?.last ?? 0;
}
