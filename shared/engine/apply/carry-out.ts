import { type EntityName, entityKey } from '../../catalog/entities.ts';
import type { Dataset } from '../../claims/dataset.ts';
import type { Write } from '../../ledger/store.ts';
import type { Withdrawal } from '../../ownership/last-applied.ts';
import { uniqueBy } from '../../util/collections.ts';
import { Unavailable } from '../../util/errors.ts';
import { yieldIfDue } from '../../util/event-loop.ts';
import { carryEdges } from '../moves/carry-edges.ts';
import { downstreamOf } from '../moves/dependents.ts';
import { withRenamedSince } from '../moves/earlier-names.ts';
import { rebind } from '../moves/rebind.ts';
import { readAhead } from '../read/read-ahead.ts';
import { moves } from '../state/move.ts';
import type { Session } from '../state/session.ts';
import { type Focus, type Work, workItems } from '../state/work.ts';
import { withdrawalWrites } from '../write/removals.ts';
import { atRest } from './at-rest.ts';
import { settleEdges } from './settle-edges.ts';
import { settleEntity } from './settle-entity.ts';

export interface Manner {
  /** How far an earlier attempt got is unknown. */
  interrupted: boolean;
  /** Resolves again the names that were decided by a look-up in the catalog. */
  askAgain: boolean;
  /** Without a focus, every entity is compared with the catalog. */
  focus?: Focus;
  committed?: Dataset[];
}

/** Names first, then entities, then edges. An entity that the catalog refuses stops no other. */
export async function carryOut(session: Session, work: Work, manner: Manner): Promise<void> {
  const { ledger } = session;
  const { interrupted, askAgain, focus: stated } = manner;
  const noteChanged = (changed: EntityName[]): Write[] => {
    work.entities = uniqueBy([...work.entities, ...changed], entityKey);
    return [workItems.put(work)];
  };
  const asksAgain = (dataset: Dataset): boolean => askAgain && (stated?.entities.has(dataset) ?? true);
  await readAhead(session, work, stated);
  const rebound = await rebind(session, work, asksAgain, noteChanged, stated);
  const focus = stated && (await withRenamedSince(ledger, stated, [...rebound.entityOf.keys()]));
  const entities = uniqueBy([...rebound.entities, ...work.entities], entityKey);
  const changed = interrupted ? [...entities] : [...rebound.changed];
  const committed = (manner.committed ?? []).flatMap((dataset) => rebound.entityOf.get(dataset) ?? []);
  session.committed?.([...rebound.changed, ...committed]);
  const remapped = (focus?.remapped ?? []).flatMap((dataset) => rebound.entityOf.get(dataset) ?? []);
  for (const entity of [...changed, ...remapped]) session.changed?.(entity);
  const { withdrawn } = work;
  for (const entity of withdrawn ? entities : []) {
    await ledger.withLocks([entityKey(entity)], async (lock) =>
      lock.commit(await withdrawalWrites(session, lock, entity, withdrawn as Withdrawal, [])),
    );
  }

  const keysOf = (datasets: Iterable<Dataset>): string[] =>
    [...datasets].flatMap((dataset) => rebound.entityOf.get(dataset) ?? []).map(entityKey);
  // A table that was listed as unchanged has been compared already, but for its edges.
  const compared = focus?.listed?.unchanged && entityKey({ type: 'table', fqn: focus.listed.unchanged });
  const inFocus =
    focus && new Set([...keysOf(focus.entities).filter((key) => key !== compared), ...work.entities.map(entityKey)]);
  const unread = await atRest(
    session,
    inFocus ? entities.filter((entity) => !inFocus.has(entityKey(entity))) : [],
    focus,
  );
  const failures: unknown[] = [];
  const each = async (some: EntityName[], task: (entity: EntityName) => Promise<unknown>): Promise<void> => {
    for (const entity of uniqueBy(some, entityKey)) {
      await yieldIfDue();
      await task(entity).catch((error: unknown) => {
        if (error instanceof Unavailable) throw error;
        failures.push(error);
      });
    }
  };

  const noteOutline = (entity: EntityName): void => {
    changed.push(entity);
    session.committed?.([entity]);
  };
  await each(entities, async (entity) => {
    if (!unread.has(entityKey(entity)) && (await settleEntity(session, entity, rebound.exists(entity))))
      noteOutline(entity);
  });
  const arrivals = await ledger.inGroups(moves, entities.map(entityKey));
  // The worker that began a move may have died after we took over its work item, before that listed the old entity.
  const settled = new Set(entities.map(entityKey));
  await each(
    arrivals.map(({ from }) => from).filter((from) => !settled.has(entityKey(from))),
    async (entity) => (await settleEntity(session, entity)) && noteOutline(entity),
  );
  // An edit that was found on the old entity may have been forwarded after the new one was written.
  const edited = new Set(arrivals.filter(({ luggage }) => luggage?.isLate).map(({ to }) => entityKey(to)));
  await each(
    arrivals.map(({ to }) => to),
    async (entity) =>
      ((await carryEdges(session, entity)) || edited.has(entityKey(entity))) && settleEntity(session, entity),
  );

  const watched = new Set([...keysOf(focus?.edges ?? []), compared]);
  const targets = entities.filter((entity) => !unread.has(entityKey(entity)) || watched.has(entityKey(entity)));
  const restated = (dataset: Dataset): boolean => focus?.restated?.has(dataset) === true;
  const reclaimed = new Set(keysOf([...(focus?.edges ?? [])].filter((dataset) => !restated(dataset))));
  let surprised = false;
  // An edge from a dataset without an entity is listed as waiting, unless that dataset is excluded.
  const unbound = interrupted ? work.datasets.filter((one) => !rebound.entityOf.has(one)) : rebound.newlyExcluded;
  await each([...targets, ...(await downstreamOf(ledger, changed, unbound))], async (entity) => {
    const isRoutine = focus !== undefined && changed.length === 0 && !reclaimed.has(entityKey(entity));
    if (!(await settleEdges(session, entity, isRoutine))) surprised = true;
  });
  if (failures.length > 0) throw failures[0];
  // Only on success, or a function whose own work keeps failing would wake itself.
  if (interrupted) session.committed?.(entities);
  // An unexpected edge may mean that an entity which we did not read, or one of its columns, is gone.
  if (surprised && unread.size > 0) await carryOut(session, work, { ...manner, interrupted: true, focus: undefined });
}
