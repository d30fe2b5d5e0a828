import { type Entity, type EntityName, entityKey } from '../../catalog/entities.ts';
import { baseOf, type Dataset, describeDataset, parseDataset } from '../../claims/dataset.ts';
import { renamesOf } from '../../claims/gather.ts';
import { problems, problemWrites } from '../../claims/problems.ts';
import { claimsMentioning, isMentioned } from '../../claims/store.ts';
import { viewOf } from '../../claims/witnesses.ts';
import { CachingReader } from '../../ledger/caching-reader.ts';
import type { LedgerReader, Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { appliedEntities, type Withdrawal } from '../../ownership/last-applied.ts';
import { type Binding, bindings } from '../../resolver/binding.ts';
import { looksLikeCopy } from '../../resolver/copies.ts';
import { excludedAmong, excludedWrite } from '../../resolver/exclusions.ts';
import type { Resolution, Sources } from '../../resolver/request.ts';
import type { Resolver } from '../../resolver/resolver.ts';
import { newResolver } from '../../sources/table-catalogs.ts';
import { groupBy, sameJson, unique, uniqueBy } from '../../util/collections.ts';
import { yieldIfDue } from '../../util/event-loop.ts';
import { releaseMoves, stopMoves } from '../brake/moves.ts';
import { aheadOf } from '../read/read-ahead.ts';
import type { Departure } from '../state/move.ts';
import { remember, type Session } from '../state/session.ts';
import type { Focus, Work } from '../state/work.ts';
import { withdrawalWrites } from '../write/removals.ts';
import { withNamesakes } from './dependents.ts';
import { namesLeftBehind } from './moved-names.ts';
import { startMoves } from './start.ts';

const MOST_ROUNDS = 10;

interface Answer extends Resolution {
  dataset: Dataset;
  stored: Binding | undefined;
}

export interface Rebound {
  /** The entities of these datasets, then those that they left. */
  entities: EntityName[];
  /** Entities that gained or lost a dataset. */
  changed: EntityName[];
  entityOf: ReadonlyMap<Dataset, EntityName>;
  /** Datasets that were not excluded until now. */
  newlyExcluded: Dataset[];
  /** Whether the entity was in the catalog when the resolver asked; undefined if it did not ask. */
  exists(entity: EntityName): boolean | undefined;
}

/**
 * Resolves datasets and their namesakes, and stores the bindings. A changed binding is resolved again with both
 * entities locked. `noteChanged` adds writes to that transaction, so that a crash forgets no entity that was left.
 */
export async function rebind(
  session: Session,
  { datasets, withdrawn }: Pick<Work, 'datasets' | 'withdrawn'>,
  askAgain: (dataset: Dataset) => boolean,
  noteChanged: (entities: EntityName[]) => Write[],
  focus?: Focus,
): Promise<Rebound> {
  const { listed, witnesses } = focus ?? {};
  const { unit } = session.ledger;
  const resolver = newResolver({ ...session, catalog: rememberingSchemas(session), listed }, askAgain);
  const changed: EntityName[] = [];
  /** The entities of moves that the brake has stopped. No dataset enters or leaves one. */
  const stopped = new Set<string>();
  const answersIn = async (view: LedgerReader, some: Dataset[]): Promise<Answer[]> =>
    (await answersWithPendingRenames(view, resolver, some, withdrawn)).map((answer) =>
      touches(answer, stopped) ? { ...answer, binding: answer.stored, unbinds: undefined, forgets: undefined } : answer,
    );
  let all: Dataset[] = [];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    // Resolve again after every change: a claim stored meanwhile may have seen the old bindings, and changed nothing.
    const [at, view] = [Date.now(), await viewOf(session.ledger, witnesses)];
    const answers = await answersIn(view, round === 0 ? await withNamesakes(view, datasets) : all);
    all = answers.map((answer) => answer.dataset);
    const isSettled = !answers.some(differs);
    const newlyExcluded = isSettled ? await newlyExcludedIn(view, answers) : [];
    const notes = [
      ...(isSettled ? await problemWritesFor(view, answers) : []),
      ...newlyExcluded.map((dataset) => excludedWrite(dataset, true)),
    ];
    // Witnesses can only show that nothing has changed.
    if (focus && witnesses?.size && !(isSettled && notes.length === 0))
      return rebind(session, { datasets, withdrawn }, askAgain, noteChanged, { ...focus, witnesses: undefined });
    if (isSettled) {
      await session.ledger.commit(notes);
      for (const { dataset, excluded } of answers) if (excluded) session.exclude?.(describeDataset(dataset), excluded);
      const entityOf = new Map(answers.flatMap(({ dataset, stored }) => (stored ? [[dataset, stored.entity]] : [])));
      const bound = [...entityOf.values()];
      const free = [...bound, ...changed].filter((entity) => !stopped.has(entityKey(entity)));
      await releaseMoves(session, free, { datasets: all, at });
      return {
        entities: uniqueBy([...bound, ...changed], entityKey),
        changed: uniqueBy(changed, entityKey),
        entityOf,
        newlyExcluded,
        exists: ({ type, fqn }): boolean | undefined => resolver.catalog.observed(type, fqn),
      };
    }
    const coming = { bindings: answers.flatMap(({ binding }) => binding ?? []) };
    const ahead = aheadOf(
      session,
      { datasets: all, entities: [] },
      focus && { ...focus, witnesses: undefined },
      coming,
    );
    unit?.expect(ahead.reads);
    await session.ledger.withLocks(locksFor(answers), async (lock) => {
      const decided = await answersIn(new CachingReader(session.ledger), all);
      all = decided.map((answer) => answer.dataset);
      if (await lock.extend(locksFor(decided))) return;
      const departures = departuresIn(decided);
      if (departures.length > 0 && (await stopMoves(session, departures))) {
        for (const { from, to } of departures) stopped.add(entityKey(from.entity)).add(entityKey(to.entity));
        return;
      }
      const renames = await namesLeftBehind(session, departures);
      if (renames.writes.length > 0) {
        all = unique([...all, ...renames.datasets]);
        return lock.commit(renames.writes);
      }
      const arriving = decided.filter(differs).flatMap((answer) => answer.binding ?? []);
      const leaving = decided.filter((answer) => differs(answer) && !answer.binding);
      // Stored first, since a move may write to the same entities.
      await lock.commit(await withdrawalsOf(session, lock, leaving));
      const unbound = leaving.map(({ dataset }) => bindings.removeKey(dataset));
      const moves = await startMoves(session, lock, departures, arriving);
      const left = [
        ...departures.map(({ from }) => from.entity),
        ...leaving.flatMap(({ stored }) => stored?.entity ?? []),
      ];
      changed.push(...arriving.map(({ entity }) => entity), ...left);
      all = unique([...all, ...(await waitingFor(session, left))]);
      const bound = arriving.map((binding) => bindings.put(binding));
      await lock.commit([...bound, ...unbound, ...moves, ...noteChanged(changed)]);
    });
    unit?.expect(ahead.reads);
    unit?.reserve(ahead.locks);
  }
  throw new Error(`The names of ${datasets.slice(0, 3).join(', ')} did not settle: their evidence keeps changing`);
}

/**
 * An earlier name of a table resolves to where the table is now, even if the latest renames are stored and not yet
 * applied, as after an outage. Those must be applied in the same step, or a table would move twice or be overwritten.
 * So we also resolve whatever is bound to either end of such a move, and the new name, which has the table's schema.
 */
async function answersWithPendingRenames(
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

async function withdrawalsOf(session: Session, lock: Lock, leaving: Answer[]): Promise<Write[]> {
  const writes: Write[] = [];
  const withdrawn = leaving.flatMap(({ stored, unbinds }) => (stored && unbinds ? [{ ...stored, unbinds }] : []));
  for (const own of groupBy(withdrawn, ({ entity }) => entityKey(entity)).values()) {
    // An exclusion may be taken back, so it leaves the profiles of what may be the real table.
    const stale = own.filter(
      ({ unbinds, evidence, dataset }) => unbinds !== 'excluded' || evidence === 'rule' || looksLikeCopy(dataset),
    );
    writes.push(
      ...(await withdrawalWrites(
        session,
        lock,
        own[0].entity,
        own[0].unbinds,
        stale.map(({ dataset }) => dataset),
      )),
    );
  }
  return writes;
}

/** The datasets that were displaced from these entities, and may now return. */
async function waitingFor({ ledger }: Session, entities: EntityName[]): Promise<Dataset[]> {
  return (await ledger.getAll(appliedEntities, entities.map(entityKey))).flatMap(({ curatedFor = [] }) => curatedFor);
}

async function newlyExcludedIn(ledger: LedgerReader, answers: Answer[]): Promise<Dataset[]> {
  const excluded = answers.filter((answer) => answer.excluded).map(({ dataset }) => dataset);
  const listed = await excludedAmong(ledger, excluded);
  return excluded.filter((dataset) => !listed.has(dataset));
}

async function problemWritesFor(ledger: CachingReader, answers: Answer[]): Promise<Write[]> {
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

/** Caches schema look-ups: every new table needs one, and the answer only decides how a name is spelled. */
function rememberingSchemas(session: Session): Sources['catalog'] {
  const { catalog } = session;
  return {
    seen: session.seen,
    search: (...query): Promise<Entity[]> => catalog.search(...query),
    named: (type, fqn): Promise<Entity | undefined> =>
      type === 'databaseSchema'
        ? remember(session, entityKey({ type, fqn }), () => catalog.named(type, fqn))
        : catalog.named(type, fqn),
  };
}

function touches({ binding, stored }: Answer, entities: Set<string>): boolean {
  return [binding, stored].some((one) => one && entities.has(entityKey(one.entity)));
}

/** Whether the binding changes. A dataset that no longer resolves keeps its binding, and gets a problem. */
function differs({ binding, stored, unbinds, forgets }: Answer): boolean {
  return binding ? !sameJson(binding, stored) : stored !== undefined && (unbinds ?? forgets) !== undefined;
}

function departuresIn(answers: Answer[]): Departure[] {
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

function locksFor(answers: Answer[]): string[] {
  const changes = answers.filter(differs);
  const entities = [
    ...changes.flatMap(({ binding, stored }) => binding ?? stored ?? []),
    ...departuresIn(answers).map(({ from }) => from),
  ];
  return unique([
    ...changes.map(({ dataset }) => `dataset ${dataset}`),
    ...entities.map(({ entity }) => entityKey(entity)),
  ]);
}
