import { type EntityName, type EntityType, entityKey } from '../../catalog/entities.ts';
import { isLocation } from '../../claims/dataset.ts';
import type { Lock } from '../../ledger/ledger.ts';
import type { Write } from '../../ledger/store.ts';
import { edgeSlots } from '../../ownership/edge-slots.ts';
import {
  appliedEdges,
  appliedEntities,
  edgeKey,
  endOf,
  type LastApplied,
  type PastValues,
  type Present,
} from '../../ownership/last-applied.ts';
import { currentMarks, edgeRecord } from '../../ownership/last-applied-edge.ts';
import { digestOf, type Marks } from '../../ownership/ownership.ts';
import { fingerprint, pastEdges, pastValues } from '../../ownership/past-values.ts';
import { readSlots, type Slots } from '../../ownership/slots.ts';
import { bindings } from '../../resolver/binding.ts';
import { startMerge } from '../moves/start.ts';
import { receipts } from '../state/receipts.ts';
import type { Session } from '../state/session.ts';
import { type Work, workItems } from '../state/work.ts';
import { lockDestination } from '../write/destination.ts';
import { look } from '../write/finish.ts';
import { lastAppliedIfLive, workOn } from './steps.ts';

/**
 * Forgets that anybody overruled us on an entity and its edges, and marks our own older values as ours again. It sends
 * nothing: the next apply does. Returns work if the entity may have to be deleted or restored.
 */
export function reassert(session: Session, entity: EntityName): Promise<Work | undefined> {
  const { ledger } = session;
  const key = entityKey(entity);
  return ledger.withLocks([key], async (lock) => {
    const present = await look(session, lock, entity);
    const edges = await edgeWrites(session, lock, entity, present?.lastApplied);
    if (!present) {
      await lock.commit(edges);
      return undefined;
    }
    const { observed, lastApplied: before } = present;
    const lastApplied: LastApplied = {
      ...before,
      marks: reclaimed(readSlots(entity.type, observed), before.marks, await pastValues(ledger, before)),
      // A deleted entity is restored if its source has it. A live one is deleted again if its source does not.
      ...(observed.deleted ? { retired: true } : { retiredFor: undefined }),
    };
    const isVacant = (await ledger.inGroups(bindings, [key])).length === 0;
    const writes = [
      ...edges,
      ...(await receiptWrites(session, present)),
      appliedEntities.put(lastApplied),
      ...(await moveAgain(session, lock, { observed, lastApplied })),
    ];
    const needsWork = observed.deleted ? !before.retired : isVacant || lastApplied.movedTo !== undefined;
    const work = needsWork ? workOn([...(lastApplied.movedTo ? [lastApplied.movedTo] : []), entity]) : undefined;
    await lock.commit([...writes, ...(work ? [workItems.put(work)] : [])]);
    return work;
  });
}

/** Drops marks without a value, which would read as removals, and marks our past values, which would read as edits. */
function reclaimed(slots: Slots, marks: Marks, former: PastValues = [], origin?: string): Marks {
  const known = new Set(former);
  return Object.fromEntries(
    Object.entries(slots).flatMap(([slot, value]) => {
      const digest = digestOf(value);
      const mark = known.has(fingerprint(slot, digest, origin)) ? { digest, ours: true } : marks[slot];
      return mark ? [[slot, mark]] : [];
    }),
  );
}

async function edgeWrites(
  session: Session,
  lock: Lock,
  entity: EntityName,
  to: LastApplied | undefined,
): Promise<Write[]> {
  const { ledger } = session;
  // A deleted entity shows no edges, and has them again once it is restored.
  if (to && !to.live) return [];
  const stored = new Map((await ledger.inGroups(appliedEdges, [entityKey(entity)])).map((one) => [edgeKey(one), one]));
  const former = await pastEdges(ledger, entity);
  const shown = to && (stored.size > 0 || former) ? ((await session.catalog.edgesOf(endOf(to), 'in')) ?? []) : [];
  await lock.extend(shown.map(({ from }) => entityKey(from)));
  const writes = [...stored.values()].map((edge) => appliedEdges.remove(edge));
  for (const edge of shown) {
    const origin = { type: edge.from.type as EntityType, fqn: edge.from.fqn };
    const known = await ledger.get(appliedEntities, entityKey(origin));
    const from = edge.from.deleted
      ? known
      : known && (await lastAppliedIfLive(session, lock, { ...origin, id: edge.from.id }));
    if (!to || !from) continue;
    const [ends, before] = [{ from, to }, stored.get(edgeKey(edge))];
    const slots = edgeSlots(edge, ends);
    // The backup may hold earlier entities of these names.
    const rebased = before && { ...before, from: { ...before.from, id: from.id }, to: { ...before.to, id: to.id } };
    const marks = reclaimed(slots, currentMarks(rebased, ends, slots), former, entityKey(origin));
    if (Object.keys(marks).length > 0) writes.push(appliedEdges.put({ ...before, ...edgeRecord(ends, marks) }));
  }
  return writes;
}

/** Clears `sent` on a table's receipts, so that its newest profile and test results are sent again if missing. */
async function receiptWrites({ ledger }: Session, { observed, lastApplied }: Present): Promise<Write[]> {
  const writes: Write[] = [];
  if (lastApplied.entity.type !== 'table') return writes;
  for await (const receipt of ledger.scan(receipts, `${observed.id} `)) {
    writes.push(receipts.put({ ...receipt, sent: undefined }));
  }
  return writes;
}

/**
 * Repeats a move that the catalog's backup predates, where the old entity's `updatedAt` does not show that: it has been
 * edited since the restore, or was already deleted.
 */
async function moveAgain(session: Session, lock: Lock, present: Present): Promise<Write[]> {
  const { entity, movedTo, live, redo } = present.lastApplied;
  if (!movedTo || redo) return [];
  const to = await lockDestination(session, lock, present.lastApplied, movedTo);
  if (entityKey(to) === entityKey(entity)) return [];
  const isAwaited = async (): Promise<boolean> =>
    (await session.ledger.inGroups(bindings, [entityKey(to)])).some(({ dataset }) => isLocation(dataset)) &&
    !(await session.catalog.read(to));
  return live || (await isAwaited()) ? startMerge(session, lock, present, to) : [];
}
