import type { EdgeFact } from '../../shared/claims/claim.ts';
import type { Dataset } from '../../shared/claims/dataset.ts';
import { byText, groupBy, uniqueBy } from '../../shared/collections.ts';
import type { History, Occasion, Variant } from './history.ts';
import { hasFailed } from './run.ts';
import type { Flow } from './sources.ts';

/** Where runs append, or do not say, an input goes once the job has written for this long without it. */
const INPUT_LIFETIME_MS = 30 * 24 * 60 * 60 * 1000;

/** One run's write, with its sources settled. */
interface Write extends Flow {
  variant: Variant;
  occasion: Occasion;
}

/** The edges into a dataset that a job's history supports, and the variants that they rest on. */
export function edgesFrom(
  history: History,
  dataset: Dataset,
  pipeline: Dataset | undefined,
): { edges: EdgeFact[]; inUse: Set<Variant> } {
  const writes = writesIn(history, dataset);
  const current = currentWrites(history, writes);
  const lacks = (part: (write: Write) => unknown): boolean => !current.some(part);
  const [untraced, withoutSql] = [lacks(({ basis }) => basis === 'traced'), lacks(({ variant }) => variant.sql)];
  const succeededWithSql = current.some(({ variant, occasion }) => variant.sql && !hasFailed(occasion.state));
  const factsOf = ({ variant, occasion, sources }: Write, withSql: boolean, withMappings: boolean): EdgeFact[] =>
    sources.map(({ dataset: from, mappings }) => ({
      kind: 'edge',
      dataset,
      at: occasion.last,
      from,
      mappings: withMappings ? mappings : [],
      sql: withSql ? variant.sql?.text : undefined,
      pipeline,
    }));
  const distinct = uniqueBy(
    current,
    ({ variant, sources }) => variant.id + sources.map((source) => source.dataset).join(),
  );
  const edges = distinct.flatMap((write) =>
    factsOf(write, !(succeededWithSql && hasFailed(write.occasion.state)), true),
  );

  // A rewrite that is reported more thinly than the last erases neither its mappings nor its SQL.
  const kept = new Set(edges.map(({ from }) => from));
  const earlier = writes.filter((write) => !current.includes(write) && !hasFailed(write.occasion.state));
  const lenders = [
    untraced && earlier.find(({ basis }) => basis === 'traced'),
    withoutSql && earlier.find(({ variant }) => variant.sql),
  ];
  const lent = lenders.flatMap((write, index) => (write ? factsOf(write, index === 1, index === 0) : []));

  const inUse = new Set([...current, ...lenders].flatMap((write) => (write ? [write.variant] : [])));
  const sourceless = writes.find(({ occasion }) => occasion.state === 'complete');
  if (edges.length === 0 && pipeline && sourceless && !writes.some((write) => write.readsItself)) {
    return {
      edges: [{ kind: 'edge', dataset, at: sourceless.occasion.last, from: pipeline, mappings: [], fallback: true }],
      inUse,
    };
  }
  return { edges: [...edges, ...lent.filter(({ from }) => kept.has(from))], inUse };
}

/** Newest first. */
function writesIn(history: History, dataset: Dataset): Write[] {
  const writes = history.flatMap((variant) =>
    variant.occasions.flatMap((occasion): Write[] => {
      const { flow, location } = variant.use;
      if (!flow || !occasion.borrowed) return flow ? [{ ...flow, variant, occasion }] : [];
      const { inputs, alone } = occasion.borrowed;
      const others = inputs.filter((input) => input !== dataset && input !== location);
      const sources = others.map((input) => ({ dataset: input, mappings: [] }));
      return [
        { sources, basis: alone ? 'listed' : 'guessed', readsItself: others.length < inputs.length, variant, occasion },
      ];
    }),
  );
  // Once column lineage has shown which inputs feed this output, pairing it with all of them is false.
  const isTraced = writes.some(({ basis }) => basis === 'traced');
  return writes
    .map((write) => (isTraced && write.basis === 'guessed' ? { ...write, sources: [] } : write))
    .sort(
      (one, other) =>
        other.occasion.last - one.occasion.last ||
        byText(one.variant.id, other.variant.id) ||
        byText(one.occasion.run, other.occasion.run),
    );
}

/** The writes of the last root run that rewrote the dataset, and of all since, less those that have aged out. */
function currentWrites(history: History, writes: Write[]): Write[] {
  const emptiedBy = new Set(
    history
      .flatMap(({ use, occasions }) => (use.empties ? occasions : []))
      .flatMap(({ state, root }) => (state === 'complete' ? [root] : [])),
  );
  const roots = [...groupBy(writes, ({ occasion }) => occasion.root)];
  const rewrite = roots.findIndex(([root, own]) => {
    const filled = own.some(({ sources, occasion }) => sources.length > 0 && occasion.state === 'complete');
    return filled && emptiedBy.has(root) && !own.some((write) => write.readsItself && write.variant.use.empties);
  });
  const recent = new Set(roots.slice(0, rewrite < 0 ? undefined : rewrite + 1).map(([root]) => root));
  const newest =
    writes.find(({ sources, occasion }) => sources.length > 0 && !hasFailed(occasion.state))?.occasion.last ?? 0;
  return writes.filter(({ occasion }) => recent.has(occasion.root) && occasion.last > newest - INPUT_LIFETIME_MS);
}
