import { type Entity, type EntityName, entityKey } from '../../catalog/entities.ts';
import { type Dataset, describeDataset } from '../../claims/dataset.ts';
import { viewOf } from '../../claims/witnesses.ts';
import { CachingReader } from '../../ledger/caching-reader.ts';
import type { LedgerReader, Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { appliedEntities } from '../../ownership/last-applied.ts';
import { bindings } from '../../resolver/binding.ts';
import { looksLikeCopy } from '../../resolver/copies.ts';
import { excludedAmong, excludedWrite } from '../../resolver/exclusions.ts';
import type { Sources } from '../../resolver/request.ts';
import { newResolver } from '../../sources/table-catalogs.ts';
import { groupBy, unique, uniqueBy } from '../../util/collections.ts';
import { releaseMoves, stopMoves } from '../brake/moves.ts';
import { aheadOf } from '../read/read-ahead.ts';
import { remember, type Session } from '../state/session.ts';
import type { Focus, Work } from '../state/work.ts';
import { withdrawalWrites } from '../write/removals.ts';
import {
  type Answer,
  answersWithPendingRenames,
  departuresIn,
  differs,
  problemWritesFor,
  restingAround,
} from './answers.ts';
import { withNamesakes } from './dependents.ts';
import { namesLeftBehind } from './moved-names.ts';
import { startMoves } from './start.ts';

const MOST_ROUNDS = 10;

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
    if (focus && witnesses?.size && !(isSettled && notes.length === 0)) {
      const resting = await restingAround(view, [...witnesses.keys()], answers);
      const rest = { datasets: datasets.filter((dataset) => !resting.has(dataset)), withdrawn };
      const rebound = await rebind(session, rest, askAgain, noteChanged, { ...focus, witnesses: undefined });
      const entityOf = new Map([...resting, ...rebound.entityOf]);
      return { ...rebound, entityOf, entities: uniqueBy([...resting.values(), ...rebound.entities], entityKey) };
    }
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
