import { answered } from '../../catalog/api.ts';
import { RESTART_REPLICAS } from '../../catalog/catalog.ts';
import type { PropertyName } from '../../catalog/properties.ts';
import type { Desired } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import { type Config, propertyNameIn } from '../../config/schema.ts';
import type { Lock } from '../../ledger/ledger.ts';
import { appliedEntities, type LastApplied, type Present } from '../../ownership/last-applied.ts';
import { sameJson } from '../../util/collections.ts';
import { stopDeletion } from '../brake/deletions.ts';
import { stopWithdrawal } from '../brake/withdrawals.ts';
import { noteContract } from '../contracts/carry-contract.ts';
import { forwardLateEdits } from '../moves/late-edits.ts';
import { planExistence, UNCLAIMED } from '../plan/existence.ts';
import { unsettledColumns } from '../plan/plan.ts';
import { resolveIncidentsOf } from '../records/verdicts.ts';
import type { Session } from '../state/session.ts';
import { goalFor, type Task, targetFor } from '../write/goal.ts';
import { REACHES, type Reach } from '../write/reach.ts';
import type { EntityWriter } from '../write/send-entity.ts';
import { withoutRefused } from '../write/withhold.ts';
import { goalDigest } from './at-rest.ts';

/** Restore, update and a correction take three rounds. The others allow for conflicts with other writers. */
const MOST_ROUNDS = 10;

interface Settled {
  present: Present | undefined;
  problems: Problem[];
  /** The whole desired state is written or kept, transfers included. */
  whole: boolean;
  /** The brake holds the entity's deletion for approval. */
  held?: boolean;
  /** What the brake made of a withdrawal of propagated tags, if there was one. */
  untags?: 'admitted' | 'held';
}

/** What outlasts a round. */
interface Notes {
  noticed: Problem[];
  untags?: Settled['untags'];
}

/** Writes until a locked entity has all of its goal that the catalog will take. */
export async function converge(
  session: Session,
  lock: Lock,
  writer: EntityWriter,
  task: Task,
  seen: Present | undefined,
): Promise<Settled> {
  const notes: Notes = { noticed: [] };
  let present = seen;
  let refusals = 0;
  for (let round = 0; round < MOST_ROUNDS + refusals; round++) {
    const reach = REACHES[refusals] as Reach;
    present &&= await forwardLateEdits(session, lock, present);
    try {
      const next = await step(session, lock, writer, task, { present, reach, notes });
      if ('problems' in next) return { ...next, untags: notes.untags };
      present = next.present;
    } catch (error) {
      // A patch that no longer fits is answered 400, 412 or 500, depending on the server's version.
      if (!answered(error, 400, 404, 409, 412, 500)) throw error;
      const before = present?.observed;
      present = await writer.look();
      if (present?.observed.updatedAt !== before?.updatedAt) continue;
      if (++refusals === REACHES.length) throw error;
      session.memory.clear();
      const left = REACHES[refusals]?.without;
      const message = `${task.entity.fqn} was written without its ${left}: ${error.reason}`;
      if (left) notes.noticed = [{ cause: 'refused', message }];
    }
  }
  throw new Error(`${task.entity.fqn} did not settle in ${MOST_ROUNDS} writes: something else keeps changing it`);
}

/** Makes one write, or returns `Settled` when none is left to make. */
async function step(
  session: Session,
  lock: Lock,
  writer: EntityWriter,
  task: Task,
  { present, reach, notes }: { present: Present | undefined; reach: Reach; notes: Notes },
): Promise<Settled | { present: Present | undefined }> {
  const { entity, datasets, desired, serviceType } = task;
  const [{ existence }, { noticed }] = [desired, notes];
  const standing = {
    existence,
    creatable: serviceType !== undefined,
    vacant: datasets.length === 0,
    isDestination: task.transfer.length > 0,
  };
  const fate = planExistence(entity.fqn, standing, present);
  const settle = async (
    lastApplied: LastApplied | undefined,
    problems: Problem[],
    whole: boolean,
  ): Promise<Settled> => {
    if (lastApplied && !sameJson(lastApplied, present?.lastApplied))
      await lock.commit([appliedEntities.put(lastApplied)]);
    return {
      present: present && lastApplied && { ...present, lastApplied },
      problems: [...noticed, ...problems],
      whole,
    };
  };
  if (fate.action === 'leave') {
    // Record the commit that somebody's deletion overruled, so that the next commit counts as newer.
    const commit = present?.lastApplied.commit ?? (existence?.state === 'exists' ? existence.commit : undefined);
    // Count the deletion as ours: we would have made it, and perhaps did before the ledger was restored.
    const isDropped =
      present?.observed.deleted && existence?.state === 'gone' && existence.source === 'storage' && !existence.unseen;
    return settle(
      present && { ...present.lastApplied, commit, reached: undefined, ...(isDropped && { retired: true }) },
      fate.problem ? [fate.problem] : [],
      false,
    );
  }
  if (present && isAhead(session.config, present, desired)) {
    const message = `${entity.fqn} is newer than the ledger knows, and waits until its source is read again`;
    return settle(
      present.lastApplied,
      [
        {
          cause: 'waiting',
          message,
          fix: 'Run lakeline reconcile --all',
          log: existence?.state === 'exists' && existence.format === 'delta' ? existence.location : undefined,
        },
      ],
      false,
    );
  }
  const stays =
    present?.lastApplied.withdrawn &&
    !present.lastApplied.movedTo &&
    fate.action === 'delete' &&
    fate.reason === UNCLAIMED &&
    (await writer.isCurated(present));
  if (present && fate.action === 'delete' && !stays) {
    const lastApplied = { ...present.lastApplied, reached: undefined };
    if ((await writer.tables()).some((table) => !table.deleted)) {
      const message = `${entity.fqn} is gone from its source, and is deleted once it holds no table`;
      return settle(lastApplied, [{ cause: 'waiting', message }], false);
    }
    const stop = await stopDeletion(session, { lastApplied, datasets, existence, reason: fate.reason });
    if (stop) return { ...(await settle(lastApplied, stop.held ? [] : [stop.problem], false)), held: stop.held };
    await resolveIncidentsOf(session, present);
    await noteContract(session, lock, present);
    return { present: await writer.retire(present, fate.reason) };
  }
  if (present && fate.action === 'restore') return { present: await writer.restore(present) };

  const { goal, missing } = await goalFor(session, task, present, reach);
  if (!present)
    return { present: await writer.create(goal, reach, serviceType ?? '', (problem) => noticed.push(problem)) };
  let planned = await targetFor(session, goal, present);
  if (planned.lapsed.length > 0) {
    notes.untags = (await stopWithdrawal(session, task, planned.lapsed)) ? 'held' : 'admitted';
    const curation = { ...goal.curation, keepsPropagated: true };
    if (notes.untags === 'held') planned = await targetFor(session, { ...goal, curation }, present);
  }
  const target = await withoutRefused(session, planned, reach, present);
  const hidden = present.observed.extensionHidden === true;
  if (hidden && unsettledColumns(present.lastApplied, target.lastApplied, target.moves).length > 0) {
    const message = `The columns of ${entity.fqn} change once the catalog can show their custom properties, which would be lost`;
    return settle(
      { ...present.lastApplied, reached: undefined },
      [{ cause: 'waiting', message, fix: RESTART_REPLICAS }],
      false,
    );
  }
  const updated = await writer.update(present, target, reach.properties !== 'none' && !hidden);
  if (updated) return { present: updated };
  const unknown: Problem = {
    cause: 'refused',
    message: `The catalog cannot show the custom properties of ${entity.fqn}, so they were not written`,
    fix: RESTART_REPLICAS,
  };
  const curated: Problem = {
    cause: 'overruled',
    message: `${entity.fqn} stays, though no source claims it any longer: somebody has written on it`,
    fix: 'Delete it in the catalog',
    entity,
  };
  const problems = [...missing, ...target.problems, ...(hidden ? [unknown] : []), ...(stays ? [curated] : [])];
  const whole = !reach.properties && !hidden;
  // `reached` stays unset while anything waits, so that the next event retries it, as `reconcile` does.
  const isSparing = Object.values(target.lastApplied.columns).some(({ sparedAt }) => sparedAt !== undefined);
  const isDone =
    whole &&
    !reach.without &&
    !target.lastApplied.owedEdges &&
    !isSparing &&
    notes.untags !== 'held' &&
    problems.every(({ cause }) => cause === 'overruled');
  const reached = isDone ? goalDigest(datasets, desired, target.lastApplied) : undefined;
  return settle({ ...target.lastApplied, reached }, problems, whole);
}

/** Whether the catalog shows a later table or Delta commit than the claims do, as after a restore of the ledger. */
function isAhead(config: Config, { observed, lastApplied }: Present, { existence, properties }: Desired): boolean {
  const isLater = (property: PropertyName): boolean =>
    Number(observed.extension?.[propertyNameIn(config, property) ?? '']) > Number(properties[property] ?? Number.NaN);
  const isOldClaim = existence?.state === 'exists' && existence.commit === lastApplied.commit;
  // Once the ledger knows that its table has left, the same claim means that the table is back.
  const isUnknown = lastApplied.unknownLocation !== undefined && !lastApplied.leftBehind;
  const isOtherTable = isOldClaim && isUnknown && existence.location === lastApplied.location;
  return !observed.deleted && isOldClaim && (isOtherTable || (isLater('deltaVersion') && isLater('deltaLastCommitAt')));
}
