import { randomUUID } from 'node:crypto';
import type { Catalog } from '../catalog/catalog.ts';
import { type EntityName, type EntityType, entityKey } from '../catalog/entities.ts';
import type { PropertyName } from '../catalog/properties.ts';
import type { SeenTables } from '../catalog/seen-tables.ts';
import type { Dataset } from '../claims/dataset.ts';
import type { LedgerReader } from '../ledger/ledger.ts';
import type { Read, Write } from '../ledger/store.ts';
import type { Listed } from '../resolver/listed.ts';
import { unique, uniqueBy } from '../util/collections.ts';
import { messageOf, Unavailable } from '../util/errors.ts';
import { Takeover } from './adopt/takeover.ts';
import { carryOut } from './apply/carry-out.ts';
import { carryOutDerived } from './apply/derived.ts';
import { announces, type Findings, storeFindings } from './apply/findings.ts';
import { listLocations } from './apply/list-locations.ts';
import type { Hold } from './brake/holds.ts';
import { untilRenamed } from './moves/pending-renames.ts';
import { subjectReads } from './read/read-ahead.ts';
import { expire } from './retention/expire.ts';
import { announcementWrites, commitEvents } from './state/announcements.ts';
import { inUnit } from './state/in-unit.ts';
import { newMemory, type Session } from './state/session.ts';
import { type Focus, isDue, type Work, workItems } from './state/work.ts';
import { usableProperties } from './write/definitions.ts';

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
      async (lock) => (await storeFindings(this.session, lock, subject, await find())).work,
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
      const { work, focus, ahead } = await storeFindings(this.session, lock, subject, findings);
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
      changed: announces(this.session) ? changed.push.bind(changed) : undefined,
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
      await untilRenamed(session, work, async (deferring, isAgain) => {
        const interrupted = isAgain || leftover.length > 0;
        const manner = { interrupted, askAgain, focus: interrupted ? undefined : focus, committed: focus?.committed };
        if (isAgain || !work.derived) await carryOut(deferring, work, manner);
        if (work.derived) await carryOutDerived(deferring, work);
      });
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
