import pMap from 'p-map';
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { appliedEntities } from '../../ownership/last-applied.ts';
import { Unavailable } from '../../util/errors.ts';
import type { Session } from '../state/session.ts';
import type { Work } from '../state/work.ts';
import { adoptEdges } from './adopt-edges.ts';
import { adoptEntity, forgetHold, outcomeOf } from './adopt-entity.ts';
import { adoptedEdges, adoptedEntities, isUndecided } from './adoption.ts';
import { Feeder } from './feeder.ts';
import { Jobs } from './jobs.ts';
import { judge } from './judge.ts';
import { reassert } from './reassert.ts';
import { reclaim } from './reclaim.ts';
import { type Survey, survey } from './survey.ts';

const AT_ONCE = 4;

type Fail = (subject: string, error: unknown) => void;

/** Takes ownership of what the ledger does not count as ours: an earlier feeder's writes, or ours after a restore. */
export class Takeover {
  constructor(
    private readonly session: Session,
    private readonly carryOut: (work: Work) => Promise<void>,
  ) {}

  /** Records what these users wrote. That is left alone until `settle` finds claims that cover it. */
  async adopt(users: string[], task: Omit<Survey, 'feeder' | 'jobs'>): Promise<void> {
    const feeder = await Feeder.named(this.session, users);
    await survey(this.session, { ...task, feeder, jobs: await Jobs.load(this.session) });
  }

  /** Retracts, corrects and merges what was adopted, as far as claims cover it. `isDue` picks what is looked at. */
  async settle(fail: Fail, isDue: () => boolean = (): boolean => true): Promise<void> {
    const { session } = this;
    let loading: Promise<Jobs> | undefined;
    const jobs = (): Promise<Jobs> => (loading ??= Jobs.load(session));
    await pMap(
      adoptedEdges.scan(session.ledger),
      (adopted) =>
        this.attempt(adopted.to.fqn, fail, async () =>
          isDue() ? adoptEdges(session, adopted, await judge(session, await jobs(), adopted)) : undefined,
        ),
      { concurrency: AT_ONCE },
    );
    let inUse: Set<string> | undefined;
    // One at a time: duplicates of one entity would only wait for its lock.
    for await (const adopted of adoptedEntities.scan(session.ledger)) {
      if (!isDue()) continue;
      const outcome = await outcomeOf(session, await jobs(), adopted);
      if (outcome?.kind !== 'merged') await forgetHold(session, adopted);
      if (!outcome || (outcome.kind === 'kept' && adopted.doubtful)) continue;
      if (outcome.kind === 'merged') inUse ??= await this.namedByWaitingEdges();
      if (outcome.kind === 'merged' && inUse?.has(entityKey(adopted.entity))) continue;
      await this.attempt(adopted.entity.fqn, fail, () => adoptEntity(session, adopted, outcome));
    }
  }

  /**
   * For a catalog that was restored from a backup. Every dataset has to be visited afterwards. `readSources` comes
   * before any write: if it is the ledger that was restored, its claims would undo the moves and drops made since.
   */
  async reassert<Read>(fail: Fail, readSources: () => Promise<Read>): Promise<Read> {
    const { session } = this;
    session.memory.clear();
    const left: [EntityName, Work][] = [];
    await pMap(
      session.ledger.scan(appliedEntities),
      ({ entity }) =>
        this.attempt(entity.fqn, fail, async () => {
          const work = await reassert(session, entity);
          if (work) left.push([entity, work]);
          return undefined;
        }),
      { concurrency: AT_ONCE },
    );
    // Write only after every entity is reasserted, or a move could transfer a removal that is not yet forgotten.
    const read = await readSources();
    for (const [entity, work] of left) {
      await this.attempt(entity.fqn, fail, async () => {
        await this.carryOut(work);
        // The edges of an entity show only once it is restored.
        return reassert(session, entity);
      });
    }
    return read;
  }

  /** For a ledger that was restored from a backup. Every dataset has to be visited first. */
  async reclaim(): Promise<void> {
    const { session } = this;

    await pMap(session.ledger.scan(appliedEntities), ({ entity }) => reclaim(session, entity), {
      concurrency: AT_ONCE,
    });
  }

  /** The entities that undecided edges lead to or name. Such a duplicate is not merged, since the edge may be true. */
  private async namedByWaitingEdges(): Promise<Set<string>> {
    const keys = new Set<string>();
    for await (const { to, edges } of adoptedEdges.scan(this.session.ledger)) {
      for (const { from, drawnBy = '' } of edges.filter(isUndecided)) {
        for (const end of [to, from, { type: 'pipeline', fqn: drawnBy }]) keys.add(entityKey(end));
      }
    }
    return keys;
  }

  private async attempt(subject: string, fail: Fail, prepare: () => Promise<Work | undefined>): Promise<void> {
    try {
      const work = await prepare();
      if (work) await this.carryOut(work);
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      fail(subject, error);
    }
  }
}
