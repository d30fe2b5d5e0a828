import { type Entity, entityKey } from '../../catalog/entities.ts';
import { problems } from '../../claims/problems.ts';
import { bindings } from '../../resolver/binding.ts';
import { sameJson } from '../../util/collections.ts';
import { patchBetween } from '../plan/patch.ts';
import type { Session } from '../state/session.ts';
import { lastAppliedOf } from '../write/finish.ts';
import { goalFor, targetFor } from '../write/goal.ts';
import { type Reached, reachedGoals } from './at-rest.ts';

/**
 * The names of the listed tables for which reading and planning would change neither the catalog nor the ledger. It
 * takes no lock, so a table that is left out may only have been written since it was listed.
 */
export async function unchangedAmong(session: Session, tables: Entity[]): Promise<string[]> {
  const listed = new Map(tables.map((table) => [entityKey({ type: 'table', fqn: table.fullyQualifiedName }), table]));
  const keys = [...listed.keys()];
  const [goals, bound, open] = await Promise.all([
    reachedGoals(session, keys),
    session.ledger.inGroups(bindings, keys),
    session.ledger.inGroups(problems, [...keys, ...keys.map((key) => `records ${key}`)]),
  ]);
  const waiting = new Set(open.flatMap(({ cause, subject }) => (cause === 'overruled' ? [] : [subject])));
  const guesses = new Set(bound.flatMap(({ dataset, evidence }) => (evidence === 'convention' ? [dataset] : [])));
  const unchanged: string[] = [];
  for (const goal of goals) {
    const key = entityKey(goal.lastApplied.entity);
    if (waiting.has(key) || waiting.has(`records ${key}`)) continue;
    if (await needsNothing(session, goal, listed.get(key) as Entity, guesses))
      unchanged.push(goal.lastApplied.entity.fqn);
  }
  return unchanged;
}

async function needsNothing(
  session: Session,
  { lastApplied, desired }: Reached,
  observed: Entity,
  guesses: ReadonlySet<string>,
): Promise<boolean> {
  const { entity, id, seen, keptEdges, unscheduled, staleRecords, movedTo, redo } = lastApplied;
  if (keptEdges?.length || unscheduled || staleRecords || movedTo || redo) return false;
  if (observed.deleted || observed.id !== id || observed.updatedAt !== seen?.updatedAt) return false;
  // Some writes leave `updatedAt` as it was, and the config may have changed, so the plan is still made.
  if (!sameJson(await lastAppliedOf(session, entity, lastApplied, observed), lastApplied)) return false;
  const guessed = desired.existence?.state === 'exists' && guesses.has(desired.existence.location ?? '');
  const present = { observed, lastApplied };
  const { goal, missing } = await goalFor(session, { entity, desired, transfer: [], guessed }, present, {});
  const target = await targetFor(session, goal, present);
  return (
    [...missing, ...target.problems].every(({ cause }) => cause === 'overruled') &&
    target.lapsed.length === 0 &&
    patchBetween(entity.type, observed, target.doc) === undefined &&
    sameJson({ ...target.lastApplied, reached: lastApplied.reached }, lastApplied)
  );
}
