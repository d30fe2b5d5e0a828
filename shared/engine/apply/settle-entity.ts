import { type EntityName, entityKey } from '../../catalog/entities.ts';
import { merge } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import { problemWrites } from '../../claims/problems.ts';
import { isMentioned } from '../../claims/store.ts';
import { lastSerial } from '../../ownership/column-history.ts';
import { appliedEntities, type LastApplied, type Present } from '../../ownership/last-applied.ts';
import { isPropagated, partsOf, readSlots } from '../../ownership/slots.ts';
import { bindings } from '../../resolver/binding.ts';
import { factsAbout } from '../../resolver/facts-about.ts';
import { digest, pickBy } from '../../util/collections.ts';
import { holdId, holds } from '../brake/holds.ts';
import { carryContract } from '../contracts/carry-contract.ts';
import { settleContract, suspendContract } from '../contracts/settle-contract.ts';
import { awaitsRename } from '../moves/pending-renames.ts';
import { recognized } from '../moves/recognize.ts';
import { redoMoves } from '../moves/redo.ts';
import { returnTo } from '../moves/returns.ts';
import { strayMarks } from '../plan/labels.ts';
import { retractRecords } from '../records/retract.ts';
import { sendRecords } from '../records/send.ts';
import { moves } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { drawKeptEdges } from '../write/kept-edges.ts';
import { repairOwedEdges } from '../write/repair-edges.ts';
import { EntityWriter } from '../write/send-entity.ts';
import { rescheduleTests } from '../write/test-pipelines.ts';
import { converge } from './converge.ts';

/**
 * Brings one entity in line with the claims on its datasets. Tells whether its edges may be affected.
 * `exists` is whether the resolver has just seen it in the catalog. `derived`: `propagate` has just read it.
 */
export function settleEntity(
  session: Session,
  entity: EntityName,
  exists?: boolean,
  derived = false,
): Promise<boolean> {
  const { ledger } = session;
  const key = entityKey(entity);
  let outlineBefore: string | undefined;
  return ledger.withLocks([key], async (lock) => {
    const [bound, waiting, stored, braked] = await Promise.all([
      ledger.inGroups(bindings, [key]),
      ledger.inGroups(moves, [key]),
      ledger.get(appliedEntities, key),
      ledger.inGroups(holds, [key]),
    ]);
    if (braked.some((hold) => hold.renamed)) return false;
    outlineBefore ??= outlineOf(stored);
    const datasets = bound.map((binding) => binding.dataset);
    const facts = await factsAbout(session, entity, datasets);
    if (await awaitsRename(session, facts)) return false;
    const desired = merge(facts);
    const writer = new EntityWriter(session, lock, entity);
    let [seen, arrivals] = [await writer.look(exists), waiting];
    if (seen?.lastApplied.redo) {
      await redoMoves(session, lock, seen);
      [seen, arrivals] = [await writer.look(), await ledger.inGroups(moves, [key])];
    }
    seen &&= await recognized(session, seen, desired, arrivals);
    if (derived && seen) seen = withStraysMarked(seen);
    const tagsBefore = session.changed && tagsOf(seen);
    const transfer = arrivals.flatMap((move) => move.luggage ?? []);
    const serviceType = bound.find((binding) => binding.serviceType)?.serviceType;
    const location = desired.existence?.state === 'exists' ? desired.existence.location : undefined;
    const guessed = bound.some(({ dataset, evidence }) => dataset === location && evidence === 'convention');
    const back = await returnTo(session, lock, desired, seen);
    const task = { entity, datasets, desired, transfer, returning: back?.kept, serviceType, guessed };
    const { present, problems, whole, held, untags } = await converge(session, lock, writer, task, seen);
    if (entity.type === 'table') session.seen?.note(entity.fqn, present?.observed);
    if (
      session.changed &&
      (tagsOf(present) !== tagsBefore || (!derived && outlineOf(present?.lastApplied) !== outlineBefore))
    )
      session.changed(entity);

    const owed: Problem[] = [];
    if (present?.lastApplied.live) {
      owed.push(
        ...(await repairOwedEdges(session, lock, present)),
        ...(await drawKeptEdges(session, lock, present.lastApplied)),
        ...(await rescheduleTests(session, lock, present)),
      );
      owed.push(...(await retractRecords(session, lock, present, datasets)));
      await carryContract(session, present, arrivals);
    }
    const matters = present?.lastApplied.live || (problems.length > 0 && (await isMentioned(ledger, datasets)));
    const isUnbound = datasets.length === 0 && facts.length > 0;
    const retried = (matters ? [...problems, ...owed] : []).map((problem) => ({
      retry: datasets,
      ...(isUnbound && problem.cause !== 'overruled' && { entity }),
      ...problem,
    }));
    const isUntagOver = untags !== 'held' && (untags === 'admitted' || braked.some(({ action }) => action === 'untag'));
    await lock.commit([
      ...(await problemWrites(ledger, key, retried)),
      ...(!held && (braked.length > 0 || present?.lastApplied.retired)
        ? [holds.removeKey(holdId('delete', entity))]
        : []),
      ...(isUntagOver ? [holds.removeKey(holdId('untag', entity))] : []),
      ...(whole ? arrivals.map((move) => moves.put({ ...move, luggage: undefined })) : []),
      ...(whole && back && present ? [back.done(present.observed.id)] : []),
    ]);
    if (present?.lastApplied.live) await sendRecords(session, lock, present, { datasets, isNew: writer.hasCreated });
    if (present?.lastApplied.live && entity.type === 'table')
      await settleContract(session, lock, present.observed, desired.inStorage && seen?.observed.columns);
    else if (stored && entity.type === 'table') await suspendContract(session, lock, entity.fqn);
    return outlineOf(present?.lastApplied) !== outlineBefore;
  });
}

function withStraysMarked({ observed, lastApplied }: Present): Present {
  const { entity, marks } = lastApplied;
  const strays = strayMarks({ slots: readSlots(entity.type, observed), marks });
  return { observed, lastApplied: { ...lastApplied, marks: { ...marks, ...strays } } };
}

/** The digest of the columns' tags, less those that we propagated: writing these must not wake `propagate` again. */
function tagsOf(present: Present | undefined): string {
  const slots = present ? readSlots(present.lastApplied.entity.type, present.observed) : {};
  const isOfColumn = ({ column, field }: ReturnType<typeof partsOf>): boolean => field === 'tags' && column !== '';
  return digest(pickBy(slots, (slot, value) => isOfColumn(partsOf(slot)) && !isPropagated(value)));
}

function outlineOf(lastApplied: LastApplied | undefined): string {
  return digest(
    lastApplied && [lastApplied.id, lastApplied.live, Object.keys(lastApplied.columns), lastSerial(lastApplied)],
  );
}
