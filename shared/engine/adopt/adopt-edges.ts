import { type Edge, entityKey } from '../../catalog/entities.ts';
import type { Write } from '../../ledger/store.ts';
import { EDGE, type Ends, edgeSlots, PIPELINE, SQL } from '../../ownership/edge-slots.ts';
import { appliedEdges, edgeKey, endOf, type LastAppliedEdge } from '../../ownership/last-applied.ts';
import { currentMarks, edgeRecord } from '../../ownership/last-applied-edge.ts';
import { withMappings } from '../../ownership/mappings.ts';
import { digestOf, type Marks } from '../../ownership/ownership.ts';
import { sameJson } from '../../util/collections.ts';
import type { Session } from '../state/session.ts';
import { type Work, workItems } from '../state/work.ts';
import { type AdoptedEdges, adoptedEdges, adoptedEntities, type EdgeParts, nameOf } from './adoption.ts';
import type { Verdict } from './judge.ts';
import { lastAppliedIfLive, workOn } from './steps.ts';

/** Marks the judged edges as ours. The returned work then retracts or corrects them like any edge of ours. */
export async function adoptEdges(session: Session, { to }: AdoptedEdges, all: Verdict[]): Promise<Work | undefined> {
  const { ledger } = session;
  const verdicts = all.filter((verdict) => !sameJson(withheld(verdict), verdict.edge.parts));
  if (verdicts.length === 0) return undefined;
  const twins = verdicts.flatMap((verdict) => verdict.twins).filter(([theirs, ours]) => theirs.fqn !== ours.fqn);
  const locks = [to, ...verdicts.map(({ edge }) => edge.from), ...twins.map(([theirs]) => theirs)].map(entityKey);
  return ledger.withLocks(locks, async (lock) => {
    const waiting = new Map((await adoptedEdges.get(ledger, to))?.edges.map((edge) => [edge.from.id, edge]));
    const target = await lastAppliedIfLive(session, lock, to);
    const shown = (target && (await session.catalog.edgesOf(endOf(target), 'in'))) ?? [];
    const writes: Write[] = [];
    for (const verdict of verdicts.filter(({ edge }) => sameJson(waiting.get(edge.from.id), edge))) {
      const { edge } = verdict;
      waiting.delete(edge.from.id);
      const observed = shown.find(({ from }) => from.id === edge.from.id);
      // Skip an edge that somebody has redrawn since: it is no longer the feeder's.
      if (!target || !observed || (edge.parts.source ?? observed.details.source) !== observed.details.source) continue;
      const origin = await lastAppliedIfLive(session, lock, edge.from);
      if (!origin) continue;
      const rest = withheld(verdict);
      if (Object.keys(rest).length > 0) waiting.set(edge.from.id, { ...edge, parts: rest });
      const parts = { ...edge.parts, ...(rest.sql && { sql: undefined }), ...(rest.mappings && { mappings: [] }) };
      const stored = await ledger.get(appliedEdges, edgeKey(observed));
      writes.push(appliedEdges.put(adopted({ from: origin, to: target }, observed, stored, parts)));
    }
    for (const [theirs, twin] of twins) {
      const adopted = await adoptedEntities.get(ledger, theirs);
      if (adopted) writes.push(adoptedEntities.write(theirs, { ...adopted, twin }));
    }
    const work = workOn([nameOf(to)]);
    const left = waiting.size > 0 ? { to, edges: [...waiting.values()] } : undefined;
    await lock.commit([...writes, adoptedEdges.write(to, left), workItems.put(work)]);
    return work;
  });
}

/** The feeder's SQL and mappings that are not adopted, because our claims have nothing to replace them with. */
function withheld({ edge: { parts }, stands, carries }: Verdict): EdgeParts {
  return {
    ...(stands && !carries.sql && parts.sql && { sql: parts.sql }),
    ...(stands && !carries.mappings && parts.mappings && { mappings: parts.mappings }),
  };
}

/** Marks the feeder's parts of an edge as ours, except values that have changed since the feeder wrote them. */
function adopted(ends: Ends, observed: Edge, stored: LastAppliedEdge | undefined, parts: EdgeParts): LastAppliedEdge {
  const slots = edgeSlots(observed, ends);
  const marks: Marks = currentMarks(stored, ends, slots);
  const mapped = edgeSlots(
    { ...observed, details: withMappings({ ...observed, details: {} }, parts.mappings ?? []) },
    ends,
  );
  const theirs = {
    ...Object.fromEntries(Object.entries(mapped).map(([slot, value]) => [slot, digestOf(value)])),
    [EDGE]: parts.source && digestOf(parts.source),
    [PIPELINE]: parts.pipeline && digestOf(parts.pipeline),
    [SQL]: parts.sql,
  };
  for (const [slot, digest] of Object.entries(theirs)) {
    const value = slots[slot];
    if (value !== undefined && digestOf(value) === digest) marks[slot] = { digest, ours: true };
  }
  const description = parts.description ?? stored?.description;
  return { ...edgeRecord(ends, marks), authors: stored?.authors ?? [], description };
}
