import { randomUUID } from 'node:crypto';
import type { Catalog } from '../catalog/catalog.ts';
import { type EntityName, type EntityType, entityKey } from '../catalog/entities.ts';
import type { PropertyName } from '../catalog/properties.ts';
import type { SeenTables } from '../catalog/seen-tables.ts';
import { type Checkpoint, checkpoints } from '../claims/checkpoint.ts';
import type { Claim } from '../claims/claim.ts';
import { ANY_TABLE, type Dataset, entityIn } from '../claims/dataset.ts';
import { type Problem, problemWrites } from '../claims/problems.ts';
import { type CatalogRecord, records } from '../claims/record.ts';
import { claimWrites } from '../claims/store.ts';
import { restatedIn } from '../claims/witnesses.ts';
import type { LedgerReader, Lock } from '../ledger/ledger.ts';
import type { Read, Write } from '../ledger/store.ts';
import type { Withdrawal } from '../ownership/last-applied.ts';
import type { Listed } from '../resolver/listed.ts';
import { unique, uniqueBy } from '../util/collections.ts';
import { messageOf, Unavailable } from '../util/errors.ts';
import { Takeover } from './adopt/takeover.ts';
import { carryOut } from './apply/carry-out.ts';
import { carryOutDerived } from './apply/derived.ts';
import { listLocations } from './apply/list-locations.ts';
import type { Hold } from './brake/holds.ts';
import { type Ahead, aheadOf, expectClaims, subjectReads } from './read/read-ahead.ts';
import { witnessesOf } from './read/witnesses.ts';
import { expire } from './retention/expire.ts';
import { announcementWrites, commitEvents } from './state/announcements.ts';
import { inUnit } from './state/in-unit.ts';
import { newMemory, type Session } from './state/session.ts';
import { committedIn, type Focus, focusOn, isDue, remappedIn, type Work, workItems } from './state/work.ts';
import { usableProperties } from './write/definitions.ts';

/** What a function has found out. It is stored in one transaction. */
export interface Findings {
  claims?: Claim[];
  records?: CatalogRecord[];
  checkpoints?: Checkpoint[];
  /** If given, they replace the subject's problems. */
  problems?: Problem[];
  /** Resolves again the names that were decided by a look-up in the catalog. */
  askAgain?: boolean;
  /** What `list` has just shown of the subject, which is not asked again. */
  listed?: Listed;
  /** The source mostly repeats itself, so an entity is read only if its desired state has changed. */
  routine?: boolean;
  /** Has `reconcile` resolve the datasets again until this time, when better evidence is expected. */
  repeatUntil?: number;
  /** Set when the claims withdraw earlier ones, as if those had never been stated. */
  withdrawn?: Withdrawal;
  /** Further ledger writes for the same transaction, such as records to forget. */
  writes?: Write[];
  /** Datasets that this run of the function has applied already. They are left alone where they are only upstream. */
  settled?: ReadonlySet<Dataset>;
  /** Further datasets to apply again. */
  datasets?: Dataset[];
  /** Further entities to compare with the claims on them. */
  entities?: EntityName[];
  /** The claims were derived from what their entities show, and are about those alone. */
  derived?: true;
  /** Rows that a `brief` function will read once these are applied. They are fetched with the engine's. */
  readsNext?: Read[];
}

interface Stored {
  work: Work;
  focus: Focus;
  ahead: Ahead;
}

/** Stores claims and makes the catalog agree with them. */
export class Engine {
  constructor(private readonly session: Session) {}

  /** For a read that must not come from a function's own cache. */
  get ledger(): LedgerReader {
    return this.session.ledger;
  }

  /**
   * Holds the subject's lock from before `find` reads until its findings are stored, then applies them. `expected` are
   * rows to fetch with the lock, for a function that is `brief`.
   */
  apply<Found extends Findings>(subject: string, find: () => Promise<Found>, expected: Read[] = []): Promise<Found> {
    return inUnit(this.session, (session) => new Engine(session).applyInUnit(subject, find, expected));
  }

  /** Like `apply`, but writes to the catalog only on `resume`, so that it never shows half of a withdrawal. */
  stage(subject: string, find: () => Promise<Findings>): Promise<Work> {
    return this.session.ledger.withLocks(
      [subjectLock(subject)],
      async (lock) => (await this.store(lock, subject, await find())).work,
    );
  }

  /** Reads the catalog in pages. Each answer saves calls when it comes with the findings about its location. */
  list(locations: string[]): Promise<Listed[]> {
    return listLocations(this.session, locations);
  }

  /** Resolves once whatever is being found for these subjects now has been stored. */
  afterFindings(subjects: string[]): Promise<void> {
    return this.session.ledger.afterHolders(subjects.map(subjectLock));
  }

  /** Applies the stored claims on these datasets and entities again, asking the catalog afresh. */
  async revisit(datasets: Dataset[], entities: EntityName[] = []): Promise<void> {
    const work = { id: randomUUID(), subject: `revisit ${datasets[0] ?? entities[0]?.fqn}`, datasets, entities };
    const leftover = await this.session.ledger.inGroups(workItems, [work.subject]);
    await this.session.ledger.commit([workItems.put(work)]);
    await this.settle(work, leftover, true);
  }

  /** Finishes work that a crash or a failure left behind. */
  async resume(left: Work): Promise<void> {
    if (left.repeatUntil === undefined) return this.settle(left, [left], true);
    await this.revisit(left.datasets);
    if (left.repeatUntil < Date.now()) await this.session.ledger.commit([workItems.remove(left)]);
  }

  /** Like `resume`, but skips work that another process has locked. Returns whether the work was resumed. */
  async resumeIfLeft(found: Work): Promise<boolean> {
    const { ledger } = this.session;
    if (found.repeatUntil !== undefined) return this.resume(found).then(() => true);
    let left: Work | undefined;
    await ledger.unlessLocked(lockOf(found), async () => {
      left = await ledger.get(workItems, found.id);
      if (left) await this.settleLocked(left, [left], true);
    });
    return left !== undefined;
  }

  /** Adopts what an earlier feeder wrote, and mends a catalog that was restored from a backup. */
  get takeover(): Takeover {
    return new Takeover(this.session, (work) => this.resume(work));
  }

  /** An engine that these holds do not stop. Nothing is stored, so an approval that fails cannot count later. */
  approving(held: Hold[]): Engine {
    return new Engine({ ...this.session, approvals: new Map(held.map(({ id, since }) => [id, since])) });
  }

  /** An engine that does not look up what `seen` shows. For one run of a function, since nothing in it expires. */
  knowing(seen: SeenTables): Pick<Engine, 'apply'> {
    return new Engine({ ...this.session, seen });
  }

  /** Forgets what the ledger has kept for long enough. */
  expire(): Promise<void> {
    return expire(this.session);
  }

  /** Registers custom properties with a login other than the engine's. Returns the names that can be used. */
  defineProperties(
    catalog: Catalog,
    type: EntityType,
    desired: PropertyName[],
    report: Session['report'] = this.session.report,
  ): Promise<Partial<Record<PropertyName, string>>> {
    return usableProperties({ ...this.session, catalog, report, memory: newMemory() }, type, desired);
  }

  private get announces(): boolean {
    return this.session.config.propagate.tags.length > 0;
  }

  private async applyInUnit<Found extends Findings>(
    subject: string,
    find: () => Promise<Found>,
    expected: Read[],
  ): Promise<Found> {
    const { ledger } = this.session;
    ledger.unit?.expect([...subjectReads(subject), ...expected]);
    const { findings, work, focus, ahead, leftover } = await ledger.withLocks([subjectLock(subject)], async (lock) => {
      const earlier = await ledger.inGroups(workItems, [subject]);
      const findings = await find();
      const { work, focus, ahead } = await this.store(lock, subject, findings);
      // Work that failed on other datasets is left to `reconcile`, or it would fail every later event too.
      const isOurs = ({ failure, datasets, entities, derived }: Work): boolean =>
        !failure ||
        (derived
          ? entities.every((one) => work.entities.some((other) => entityKey(other) === entityKey(one)))
          : datasets.every((one) => work.datasets.includes(one)));
      return { findings, work, focus, ahead, leftover: earlier.filter((item) => !item.repeatUntil && isOurs(item)) };
    });
    if (!isDue(work) && leftover.length === 0) return findings;
    ledger.unit?.expect([...ahead.reads, ...(findings.readsNext ?? [])]);
    ledger.unit?.reserve(ahead.locks);
    await this.settle(work, leftover, findings.askAgain ?? false, focus).finally(() => ledger.unit?.reserve([]));
    return findings;
  }

  private async store(lock: Lock, subject: string, findings: Findings): Promise<Stored> {
    const { ledger } = this.session;
    const { claims = [], records: found = [], writes = [], repeatUntil, withdrawn, derived } = findings;
    const commit = async (): Promise<Stored> => {
      const stored = await claimWrites(ledger, claims);
      const named = unique([
        ...stored.datasets.filter(
          (one) => !findings.settled?.has(one) || stored.facts.some(({ dataset }) => dataset === one),
        ),
        ...found.map((record) => record.dataset),
        ...(findings.datasets ?? []),
      ]);
      const datasets = named.filter((dataset) => dataset !== ANY_TABLE && !entityIn(dataset));
      const entities = [...named.flatMap((dataset) => entityIn(dataset) ?? []), ...(findings.entities ?? [])];
      const work: Work = {
        id: randomUUID(),
        subject,
        datasets,
        entities: uniqueBy(entities, entityKey),
        withdrawn,
        derived,
      };
      const measured = found.filter(({ kind }) => kind !== 'run').map(({ dataset }) => dataset);
      const restated = restatedIn(stored.revised);
      const focus: Focus = {
        ...focusOn(stored.facts, measured, findings.routine ?? false),
        remapped: this.announces ? remappedIn(stored.revised) : undefined,
        committed: committedIn(stored.revised),
        listed: findings.listed,
        restated,
        witnesses: await witnessesOf(this.session, restated),
      };
      // The commit discards the rows that this rests on.
      const ahead = aheadOf(this.session, work, focus, { scopes: claims.map(({ scope }) => scope), records: found });
      await lock.commit([
        ...stored.writes,
        ...found.map((record) => records.put(record)),
        ...writes,
        ...(findings.checkpoints ?? []).map((one) =>
          one.state === undefined ? checkpoints.remove(one) : checkpoints.put(one),
        ),
        ...(findings.problems ? await problemWrites(ledger, subject, findings.problems) : []),
        ...(isDue(work) ? [workItems.put(work)] : []),
        ...(repeatUntil ? [workItems.put({ ...work, id: `repeat ${subject}`, repeatUntil })] : []),
      ]);
      return { work, focus, ahead };
    };
    expectClaims(this.session, claims);
    // Other subjects may claim a scope that has its own stamp, so lock it. No other lock is awaited meanwhile.
    const shared = claims.filter((claim) => claim.stamp !== undefined).map((claim) => `scope ${claim.scope}`);
    return shared.length > 0 ? ledger.withLocks(shared, commit) : commit();
  }

  /** Leftover work may be in flight elsewhere and still grow, so it is read again under its lock. */
  private settle(own: Work, leftover: Work[], askAgain: boolean, focus?: Focus): Promise<void> {
    const { ledger } = this.session;
    return ledger.withLocks([own, ...leftover].map(lockOf), async () => {
      const left = await ledger.getAll(
        workItems,
        leftover.map(({ id }) => id),
      );
      const isResumed = leftover.includes(own);
      await this.settleLocked(own, isResumed ? [own, ...left] : left, askAgain, focus);
    });
  }

  private async settleLocked(own: Work, leftover: Work[], askAgain: boolean, focus?: Focus): Promise<void> {
    const { ledger } = this.session;
    const all = [own, ...leftover];
    const work: Work = {
      ...own,
      withdrawn: all.find(({ withdrawn }) => withdrawn)?.withdrawn,
      datasets: unique(all.flatMap(({ datasets }) => datasets)),
      entities: uniqueBy(
        all.flatMap(({ entities }) => entities),
        entityKey,
      ),
    };
    // Merge the items, so that work which keeps failing does not pile up.
    const merged = [...leftover.map((one) => workItems.remove(one)), workItems.put(work)];
    if (leftover.length > 0) await ledger.commit(merged);
    // Changes are announced as their work ends, so that nothing is derived from half of a move.
    const [changed, committed]: [EntityName[], EntityName[][]] = [[], []];
    const session: Session = {
      ...this.session,
      changed: this.announces ? changed.push.bind(changed) : undefined,
      committed: committed.push.bind(committed),
      isConfirmed: work.withdrawn === 'forgotten',
    };
    const end = async (write: Write): Promise<void> => {
      const tables = unique(committed.flat().flatMap(({ type, fqn }) => (type === 'table' ? [fqn] : [])));
      const events = (await session.eventsOnCommit?.(tables, ledger)) ?? [];
      await ledger.commit([write, ...announcementWrites(changed), ...events.map((one) => commitEvents.put(one))]);
      if (events.length > 0) session.relay?.(events);
      if (changed.length > 0) session.announced?.();
    };
    try {
      const interrupted = leftover.length > 0;
      const manner = { interrupted, askAgain, focus: interrupted ? undefined : focus, committed: focus?.committed };
      if (work.derived) await carryOutDerived(session, work);
      else await carryOut(session, work, manner);
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      // A stale cached look-up may be why the catalog refused.
      this.session.memory.clear();
      await end(workItems.put({ ...work, failure: messageOf(error) }));
      throw error;
    }
    await end(workItems.remove(work));
  }
}

/** The lock that is held from before a subject's source is read until its findings are stored. */
export function subjectLock(subject: string): string {
  return `subject ${subject}`;
}

/** The lock that is held while the work is in flight. */
function lockOf({ id }: Work): string {
  return `work ${id}`;
}
