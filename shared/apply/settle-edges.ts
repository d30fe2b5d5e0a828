import { answered } from '../catalog/api.ts';
import { type Edge, type EntityName, entityKey, type Reference } from '../catalog/entities.ts';
import type { EdgeFact } from '../claims/claim.ts';
import { type Dataset, describeDataset } from '../claims/dataset.ts';
import { datasetAt, type Gathered, gather, renamesOf } from '../claims/gather.ts';
import { merge } from '../claims/merge.ts';
import { groupBy, sameJson, unique, uniqueBy } from '../collections.ts';
import type { Lock } from '../ledger/ledger.ts';
import type { Write } from '../ledger/store.ts';
import { type Problem, problemWrites } from '../problems.ts';
import { bindings } from '../resolver/binding.ts';
import { plans } from './plan.ts';
import {
  confirmEdge,
  type EdgePlan,
  type Ends,
  edgeKey,
  planEdge,
  type WrittenEdge,
  writtenEdges,
} from './plan-edge.ts';
import { sendEdge } from './send-edge.ts';
import type { Session } from './session.ts';
import { settleEntity } from './settle-entity.ts';
import { endOf, type Written, writtenEntities } from './written.ts';

const MOST_ATTEMPTS = 4;

/** An edge fact with its datasets resolved. */
interface Claimed {
  fact: Gathered<EdgeFact>;
  origin: Dataset;
  from?: EntityName;
  pipeline?: EntityName;
}

/** Brings the edges into one entity in line with the claims. The ends are taken as the ledger last saw them. */
export async function settleEdges(session: Session, entity: EntityName): Promise<void> {
  for (let attempt = 1; ; attempt++) {
    const involved: EntityName[] = [entity];
    try {
      if (await session.ledger.withLocks([entityKey(entity)], (lock) => attemptEdges(session, lock, entity, involved)))
        return;
      if (attempt === MOST_ATTEMPTS)
        throw new Error(`The edges into ${entity.fqn} did not settle: its ends keep changing`);
    } catch (error) {
      if (attempt === MOST_ATTEMPTS || !answered(error, 400, 404, 500)) throw error;
    }
    for (const end of uniqueBy(involved, entityKey)) await settleEntity(session, end);
  }
}

/** False when an end has to be looked at first. */
async function attemptEdges(
  session: Session,
  lock: Lock,
  entity: EntityName,
  involved: EntityName[],
): Promise<boolean> {
  const { ledger } = session;
  const key = entityKey(entity);
  const datasets = (await ledger.inGroups(bindings, [key])).map((binding) => binding.dataset);
  const [claimed, stored] = await Promise.all([claimedEdges(session, datasets), ledger.inGroups(writtenEdges, [key])]);
  const origins = uniqueBy(
    [...claimed.flatMap(({ from }) => from ?? []), ...stored.map(({ from }) => ({ type: from.type, fqn: from.fqn }))],
    entityKey,
  ).filter((from) => entityKey(from) !== key);
  involved.push(...origins, ...claimed.flatMap(({ pipeline }) => pipeline ?? []));
  const problems: Problem[] = [];
  if (claimed.length + stored.length > 0) {
    await lock.extend(origins.map(entityKey));
    if ((await ledger.getAll(plans, [key, ...origins.map(entityKey)])).length > 0) return false;
    const known = new Map(
      (await ledger.getAll(writtenEntities, involved.map(entityKey))).map((one) => [entityKey(one.entity), one]),
    );
    const target = known.get(key);
    if (target?.live) {
      const held = await session.catalog.edgesOf(endOf(target), 'in');
      if (!held) return false;
      const planned = planAll(target, origins, known, { claimed, stored, held });
      await send(session, lock, target, planned, stored);
      problems.push(...problemsIn(target, claimed, known, planned, datasets));
    }
  }
  await lock.commit(await problemWrites(ledger, `edges ${key}`, problems));
  return true;
}

async function claimedEdges({ ledger }: Session, datasets: Dataset[]): Promise<Claimed[]> {
  const facts = merge(await gather(ledger, datasets)).edges;
  const renames = await renamesOf(ledger, unique(facts.map((fact) => fact.from)));
  const dated = facts.map((fact) => ({ fact, origin: datasetAt(renames, fact.from, fact.at) }));
  const named = dated.flatMap(({ fact, origin }) => (fact.pipeline ? [origin, fact.pipeline] : [origin]));
  const entities = new Map((await ledger.getAll(bindings, named)).map((binding) => [binding.dataset, binding.entity]));
  return dated.map((one) => ({
    ...one,
    from: entities.get(one.origin),
    pipeline: entities.get(one.fact.pipeline ?? ''),
  }));
}

interface Planned extends EdgePlan {
  ends: Ends;
  held: Edge | undefined;
}

function planAll(
  to: Written,
  origins: EntityName[],
  known: Map<string, Written>,
  state: { claimed: Claimed[]; stored: WrittenEdge[]; held: Edge[] },
): Planned[] {
  const claimed = groupBy(state.claimed, ({ from }) => (from ? entityKey(from) : ''));
  const stored = new Map(state.stored.map((edge) => [entityKey(edge.from), edge]));
  const heldEdges = new Map(state.held.map((edge) => [edge.from.id, edge]));
  return origins.flatMap((origin) => {
    const from = known.get(entityKey(origin));
    if (!from) return [];
    const own = claimed.get(entityKey(origin)) ?? [];
    const pipeline = own.flatMap((one) => referenceTo(one.pipeline && known.get(entityKey(one.pipeline))))[0];
    const [ends, held] = [{ from, to }, heldEdges.get(from.id)];
    return [
      {
        ends,
        held,
        ...planEdge(ends, { facts: own.map(({ fact }) => fact), pipeline }, held, stored.get(entityKey(origin))),
      },
    ];
  });
}

function referenceTo(pipeline: Written | undefined): Reference[] {
  return pipeline?.live ? [{ id: pipeline.id, type: 'pipeline', fullyQualifiedName: pipeline.entity.fqn }] : [];
}

/** Stores what is intended, sends it, and then stores what the catalog shows of it. */
async function send(
  session: Session,
  lock: Lock,
  target: Written,
  planned: Planned[],
  stored: WrittenEdge[],
): Promise<void> {
  const changed = planned.filter((plan) => !sameJson(plan.held?.details, plan.after?.details));
  const intentions = changed.flatMap((plan) => plan.written ?? []);
  await lock.commit(intentions.map((written) => writtenEdges.put(written)));
  for (const plan of changed) await sendEdge(session, plan.held, plan.after);

  // The server drops, with a 200, any mapping whose column it does not know.
  const shown =
    changed.length > 0
      ? await session.catalog.edgesOf(endOf(target), 'in')
      : planned.flatMap((plan) => plan.held ?? []);
  if (!shown) return;
  const byOrigin = new Map(shown.map((edge) => [edge.from.id, edge]));
  const before = new Map([...stored, ...intentions].map((edge) => [edgeKey(edge), edge]));
  const writes: Write[] = [];
  for (const { written, ends } of planned) {
    const confirmed = written && confirmEdge(written, byOrigin.get(ends.from.id), ends);
    if (!confirmed) continue;
    if (!sameJson(confirmed, before.get(edgeKey(confirmed)))) writes.push(writtenEdges.put(confirmed));
    before.delete(edgeKey(confirmed));
  }
  await lock.commit([...writes, ...[...before.keys()].map((key) => writtenEdges.removeKey(key))]);
}

function problemsIn(
  target: Written,
  claimed: Claimed[],
  known: Map<string, Written>,
  planned: Planned[],
  datasets: Dataset[],
): Problem[] {
  const { fqn } = target.entity;
  // The dataset's own problem is retried, and its edges follow when it appears.
  const waiting = claimed
    .filter(({ from }) => !from || !known.has(entityKey(from)))
    .map(
      ({ origin }): Problem => ({
        cause: 'waiting',
        message: `The edge into ${fqn} waits for ${describeDataset(origin)}`,
      }),
    );
  const others = planned.flatMap(({ ends, missing, removedByOthers }): Problem[] => {
    const edge = `${ends.from.entity.fqn} -> ${fqn}`;
    if (removedByOthers)
      return [{ cause: 'overruled', message: `Somebody removed the edge ${edge}, so it is not drawn again` }];
    if (missing.length === 0) return [];
    const origins = claimed.filter(({ from }) => sameJson(from, ends.from.entity)).map(({ origin }) => origin);
    const message = `Mappings on ${edge} wait for the columns ${missing.slice(0, 10).join(', ')}`;
    return [{ cause: 'waiting', message, retry: unique([...datasets, ...origins]) }];
  });
  return [...waiting, ...others];
}
