import { stopDeletion } from '../brake/deletions.ts';
import { holdId, holds } from '../brake/holds.ts';
import { answered } from '../catalog/api.ts';
import { type EntityName, entityKey } from '../catalog/entities.ts';
import type { Dataset } from '../claims/dataset.ts';
import { gather } from '../claims/gather.ts';
import { merge, type Wanted } from '../claims/merge.ts';
import { isMentioned } from '../claims/store.ts';
import { digest, sameJson } from '../collections.ts';
import type { Lock } from '../ledger/ledger.ts';
import { type Problem, problemWrites } from '../problems.ts';
import { bindings } from '../resolver/binding.ts';
import { goalFor, REACHES, type Reach } from './goal.ts';
import type { Luggage } from './luggage.ts';
import { moves } from './move.ts';
import { planUpdate } from './plan-entity.ts';
import { planExistence } from './plan-existence.ts';
import { repairOwedEdges } from './repair-edges.ts';
import { EntityWriter } from './send-entity.ts';
import { sendRecords } from './send-records.ts';
import type { Session } from './session.ts';
import { lastSerial, type Present, type Written, writtenEntities } from './written.ts';

/** Restore, update and a correction take three; the rest is room for other writers. */
const MOST_ROUNDS = 10;

interface Task {
  entity: EntityName;
  datasets: Dataset[];
  wanted: Wanted;
  luggage: Luggage[];
  /** Set when we may create the entity, and its service. */
  serviceType?: string;
}

interface Settled {
  present: Present | undefined;
  problems: Problem[];
  /** All that was wanted is written, the luggage included. */
  whole: boolean;
  /** Its deletion waits for approval. */
  held?: boolean;
}

/** Brings one entity in line with the claims on its datasets. Tells whether its edges may be affected. */
export function settleEntity(session: Session, entity: EntityName): Promise<boolean> {
  const { ledger } = session;
  const key = entityKey(entity);
  let outlineBefore: string | undefined;
  return ledger.withLocks([key], async (lock) => {
    const [bound, arrivals, stored, braked] = await Promise.all([
      ledger.inGroups(bindings, [key]),
      ledger.inGroups(moves, [key]),
      ledger.get(writtenEntities, key),
      ledger.inGroups(holds, [key]),
    ]);
    if (braked.some((hold) => hold.renamed)) return false;
    outlineBefore ??= outlineOf(stored);
    const datasets = bound.map((binding) => binding.dataset);
    const { present, problems, whole, held } = await converge(session, lock, {
      entity,
      datasets,
      wanted: merge(await gather(ledger, datasets)),
      luggage: arrivals.flatMap((move) => move.luggage ?? []),
      serviceType: bound.find((binding) => binding.serviceType)?.serviceType,
    });
    const owed = present?.written.live ? await repairOwedEdges(session, lock, present) : [];
    const matters = present?.written.live || (problems.length > 0 && (await isMentioned(ledger, datasets)));
    const retried = (matters ? [...problems, ...owed] : []).map((problem) => ({ retry: datasets, ...problem }));
    await lock.commit([
      ...(await problemWrites(ledger, key, retried)),
      ...(!held && (braked.length > 0 || present?.written.retired) ? [holds.removeKey(holdId('delete', entity))] : []),
      ...(whole ? arrivals.map((move) => moves.put({ ...move, luggage: undefined })) : []),
    ]);
    if (present?.written.live) await sendRecords(session, lock, present, datasets);
    return outlineOf(present?.written) !== outlineBefore;
  });
}

async function converge(session: Session, lock: Lock, task: Task): Promise<Settled> {
  const writer = new EntityWriter(session, lock, task.entity);
  const noticed: Problem[] = [];
  let present = await writer.look();
  let refusals = 0;
  for (let round = 0; round < MOST_ROUNDS; round++) {
    // The first refusal is put down to what we remember of the catalog, and each further one costs reach.
    const reach = REACHES[Math.max(refusals - 1, 0)] as Reach;
    try {
      const next = await step(session, lock, writer, task, { present, reach, noticed });
      if ('problems' in next) return next;
      present = next.present;
    } catch (error) {
      // A patch that no longer fits is answered 400, 412 or 500, depending on the server's version.
      if (!answered(error, 400, 404, 409, 412, 500)) throw error;
      const before = present?.held;
      present = await writer.look();
      if (present?.held.updatedAt !== before?.updatedAt) continue;
      if (++refusals > REACHES.length) throw error;
      session.memory.clear();
      const left = REACHES[refusals - 1] === 'text only' ? 'tags, owners and custom properties' : 'custom properties';
      const message = `${task.entity.fqn} was written without its ${left}: ${error.reason}`;
      if (refusals > 1) noticed.splice(0, noticed.length, { cause: 'refused', message });
    }
  }
  throw new Error(`${task.entity.fqn} did not settle in ${MOST_ROUNDS} writes: something else keeps changing it`);
}

/** One write, or the end. */
async function step(
  session: Session,
  lock: Lock,
  writer: EntityWriter,
  { entity, datasets, wanted, luggage, serviceType }: Task,
  { present, reach, noticed }: { present: Present | undefined; reach: Reach; noticed: Problem[] },
): Promise<Settled | { present: Present | undefined }> {
  const { existence } = wanted;
  const standing = { existence, creatable: serviceType !== undefined, vacant: datasets.length === 0 };
  const fate = planExistence(entity.fqn, standing, present);
  const settle = async (written: Written | undefined, problems: Problem[], whole: boolean): Promise<Settled> => {
    if (written && !sameJson(written, present?.written)) await lock.commit([writtenEntities.put(written)]);
    return { present: present && written && { ...present, written }, problems: [...noticed, ...problems], whole };
  };
  if (fate.action === 'leave') {
    // The commit that a deletion overruled is noted, so that the next one counts as newer.
    const commit = present?.written.commit ?? (existence?.state === 'exists' ? existence.commit : undefined);
    return settle(present && { ...present.written, commit }, fate.problem ? [fate.problem] : [], false);
  }
  if (present && fate.action === 'delete') {
    const { written } = present;
    if ((await writer.tables()).some((table) => !table.deleted)) {
      const message = `${entity.fqn} is gone from its source, and is deleted once it holds no table`;
      return settle(written, [{ cause: 'waiting', message }], false);
    }
    const stop = await stopDeletion(session, { written, datasets, existence, reason: fate.reason });
    if (stop) return { ...(await settle(written, stop.held ? [] : [stop.problem], false)), held: stop.held };
    return { present: await writer.retire(present, fate.reason) };
  }
  if (present && fate.action === 'restore') return { present: await writer.restore(present) };

  const { goal, missing } = await goalFor(session, entity, wanted, luggage, reach);
  if (!present) return { present: await writer.create(goal, serviceType ?? '', (problem) => noticed.push(problem)) };
  const target = planUpdate(goal, present.held, present.written);
  const hidden = present.held.extensionHidden === true;
  const updated = await writer.update(present, target, reach === 'all' && !hidden);
  if (updated) return { present: updated };
  const unknown: Problem = {
    cause: 'refused',
    message: `The catalog cannot show the custom properties of ${entity.fqn}, so they were not written`,
    fix: 'Restart the replicas of the catalog: only one of them knows a newly defined property',
  };
  return settle(
    target.written,
    [...missing, ...target.problems, ...(hidden ? [unknown] : [])],
    reach === 'all' && !hidden,
  );
}

function outlineOf(written: Written | undefined): string {
  return digest(written && [written.id, written.live, Object.keys(written.columns), lastSerial(written)]);
}
