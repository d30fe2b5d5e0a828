import { createHash } from 'node:crypto';
import { ignoring } from '../../catalog/api.ts';
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { safeName } from '../../catalog/fqn.ts';
import type { Dataset } from '../../claims/dataset.ts';
import { type Desired, merge } from '../../claims/merge.ts';
import { claimsMentioning } from '../../claims/store.ts';
import { CachingReader } from '../../ledger/caching-reader.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEntities, type LastApplied } from '../../ownership/last-applied.ts';
import { bindings } from '../../resolver/binding.ts';
import { factsAbout } from '../../resolver/facts-about.ts';
import { groupBy } from '../../util/collections.ts';
import { yieldIfDue } from '../../util/event-loop.ts';
import { holds } from '../brake/holds.ts';
import { plans } from '../plan/plan.ts';
import { sendRuns } from '../records/runs.ts';
import { moves } from '../state/move.ts';
import type { Session } from '../state/session.ts';

const TIMES: ReadonlySet<string> = new Set(['at', 'asOf', 'writtenAt', 'wholeAt']);

/**
 * A digest of the desired state that ignores which job stated it and when. A timestamp is reduced to the number of
 * column changes before it, since that decides which column a name means.
 */
export function goalDigest(datasets: Dataset[], desired: Desired, { history }: LastApplied): string {
  const timeless = (key: string, value: unknown): unknown => {
    if (key === 'scope') return undefined;
    return TIMES.has(key) && typeof value === 'number' ? history.filter(({ at }) => at < value).length : value;
  };
  const text = JSON.stringify([datasets, desired, history.at(-1)?.serial], timeless);
  return createHash('sha256').update(text).digest('base64url').slice(0, 22);
}

/**
 * The keys of the entities that matched their current desired state when last seen, and so need no read. A pipeline is
 * sent its runs without a read, and is at rest only if the catalog accepts them.
 */
export async function atRest(session: Session, entities: EntityName[]): Promise<Set<string>> {
  const resting = new Set<string>();
  // A pipeline is locked on its own, so that no table stays locked during a call to the catalog.
  for (const own of groupBy(entities, ({ type, fqn }) => (type === 'pipeline' ? fqn : '')).values()) {
    await session.ledger.withLocks(own.map(entityKey), async (lock) => {
      for (const goal of await reachedGoals(session, own.map(entityKey))) {
        if (await takesRuns(session, lock, goal)) resting.add(entityKey(goal.lastApplied.entity));
      }
    });
  }
  return resting;
}

export interface Reached {
  lastApplied: LastApplied;
  datasets: Dataset[];
  desired: Desired;
}

export async function reachedGoals({ ledger, config }: Session, keys: string[]): Promise<Reached[]> {
  const [known, bound, planned, arriving, held] = await Promise.all([
    ledger.getAll(appliedEntities, keys),
    ledger.inGroups(bindings, keys),
    ledger.getAll(plans, keys),
    ledger.inGroups(moves, keys),
    ledger.inGroups(holds, keys),
  ]);
  const astir = [
    ...planned.map(({ written: lastApplied }) => lastApplied.entity),
    ...arriving.map(({ to }) => to),
    ...held.map(({ entity }) => entity),
  ];
  const busy = new Set(astir.map(entityKey));
  const byEntity = groupBy(bound, ({ entity }) => entityKey(entity));
  const candidates = known
    .filter(({ entity, live, reached }) => live && reached && !busy.has(entityKey(entity)))
    .map((lastApplied) => ({
      lastApplied,
      datasets: (byEntity.get(entityKey(lastApplied.entity)) ?? []).map(({ dataset }) => dataset),
    }));
  const view = new CachingReader(ledger);
  await claimsMentioning(
    view,
    'subject',
    candidates.flatMap(({ datasets }) => datasets),
  );
  const goals: Reached[] = [];
  for (const { lastApplied, datasets } of candidates) {
    await yieldIfDue();
    const desired = merge(await factsAbout({ ledger: view, config }, lastApplied.entity, datasets));
    if (lastApplied.reached === goalDigest(datasets, desired, lastApplied))
      goals.push({ lastApplied, datasets, desired });
  }
  return goals;
}

async function takesRuns(session: Session, lock: Lock, { lastApplied, datasets, desired }: Reached): Promise<boolean> {
  const { entity, id } = lastApplied;
  if (entity.type !== 'pipeline') return true;
  const pipeline = { id, fqn: entity.fqn, tasks: (desired.tasks ?? []).map(({ name }) => safeName(name)) };
  const refused = await sendRuns(session, lock, pipeline, datasets).catch(ignoring(403, 404, 500));
  return refused?.length === 0;
}
