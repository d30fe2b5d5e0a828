import { createHash } from 'node:crypto';
import { ignoring } from '../../catalog/api.ts';
import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { safeName } from '../../catalog/fqn.ts';
import type { Dataset } from '../../claims/dataset.ts';
import { type Desired, merge } from '../../claims/merge.ts';
import { claimsMentioning } from '../../claims/store.ts';
import { viewOf } from '../../claims/witnesses.ts';
import { CachingReader } from '../../ledger/caching-reader.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEntities, type LastApplied } from '../../ownership/last-applied.ts';
import { bindings } from '../../resolver/binding.ts';
import { factsAbout } from '../../resolver/facts-about.ts';
import { groupBy, unique } from '../../util/collections.ts';
import { yieldIfDue } from '../../util/event-loop.ts';
import { holds } from '../brake/holds.ts';
import { plans } from '../plan/plan.ts';
import { noteWitnesses } from '../read/witnesses.ts';
import { sendRuns } from '../records/runs.ts';
import { moves } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import type { Focus } from '../state/work.ts';

const TIMES: ReadonlySet<string> = new Set(['at', 'asOf', 'writtenAt', 'wholeAt']);

/**
 * A digest of the desired state that ignores which jobs stated it and when. A timestamp is reduced to the number of
 * column changes before it, since that decides which column a name means.
 */
export function goalDigest(datasets: Dataset[], desired: Desired, { history }: LastApplied): string {
  const timeless = (key: string, value: unknown): unknown => {
    if (key === 'scope') return undefined;
    return TIMES.has(key) && typeof value === 'number' ? history.filter(({ at }) => at < value).length : value;
  };
  const distinct = (items: unknown[]): string[] => unique(items.map((item) => JSON.stringify(item, timeless)));
  const goal = { ...desired, descriptions: distinct(desired.descriptions), tags: distinct(desired.tags) };
  const text = JSON.stringify([datasets, goal, history.at(-1)?.serial], timeless);
  return createHash('sha256').update(text).digest('base64url').slice(0, 22);
}

/**
 * The keys of the entities that matched their current desired state when last seen, and so need no read. A pipeline is
 * sent its runs without a read, and is at rest only if the catalog accepts them.
 */
export async function atRest(session: Session, entities: EntityName[], focus?: Focus): Promise<Set<string>> {
  const { ledger } = session;
  const keysOf = (arePipelines: boolean): string[] =>
    entities.filter(({ type }) => (type === 'pipeline') === arePipelines).map(entityKey);
  const [pipelines, others] = [keysOf(true), keysOf(false)];
  // Many jobs may share a table, so it is not locked. Whoever locks it from now on sees our claims, and settles them.
  await ledger.afterHolders(others);
  const resting = new Set((await reachedGoals(session, others, focus)).map(keyOf));
  for (const key of pipelines) {
    await ledger.withLocks([key], async (lock) => {
      const [goal] = await reachedGoals(session, [key]);
      if (goal && (await takesRuns(session, lock, goal))) resting.add(key);
    });
  }
  return resting;
}

function keyOf({ lastApplied }: Reached): string {
  return entityKey(lastApplied.entity);
}

export interface Reached {
  lastApplied: LastApplied;
  datasets: Dataset[];
  desired: Desired;
}

export async function reachedGoals(session: Session, keys: string[], focus?: Focus): Promise<Reached[]> {
  if (keys.length === 0) return [];
  const { ledger, config } = session;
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
  const [narrow, whole] = [await viewOf(ledger, focus?.witnesses), new CachingReader(ledger)];
  await claimsMentioning(
    narrow,
    'subject',
    candidates.flatMap(({ datasets }) => datasets),
  );
  const goals: Reached[] = [];
  for (const { lastApplied, datasets } of candidates) {
    const isNarrow = datasets.some((dataset) => focus?.witnesses?.has(dataset));
    for (const view of isNarrow ? [narrow, whole] : [narrow]) {
      await yieldIfDue();
      const desired = merge(await factsAbout({ ledger: view, config }, lastApplied.entity, datasets));
      for (const dataset of datasets) {
        const isWhole = view === whole || !focus?.witnesses?.has(dataset);
        if (isWhole && focus?.affirmed?.has(dataset)) await noteWitnesses(session, view, dataset);
      }
      if (lastApplied.reached !== goalDigest(datasets, desired, lastApplied)) continue;
      goals.push({ lastApplied, datasets, desired });
      break;
    }
  }
  return goals;
}

async function takesRuns(session: Session, lock: Lock, { lastApplied, datasets, desired }: Reached): Promise<boolean> {
  const { entity, id } = lastApplied;
  const pipeline = { id, fqn: entity.fqn, tasks: (desired.tasks ?? []).map(({ name }) => safeName(name)) };
  const refused = await sendRuns(session, lock, pipeline, datasets).catch(ignoring(403, 404, 500));
  return refused?.length === 0;
}
