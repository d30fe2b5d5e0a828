import { type ColumnMoves, keyOfPath, moved } from '../../catalog/columns/column-index.ts';
import { columnsOf, type Task, withColumns } from '../../catalog/entities.ts';
import { safeName } from '../../catalog/fqn.ts';
import type { Desired, Existence } from '../../claims/merge.ts';
import type { Problem } from '../../claims/problems.ts';
import { withMoves } from '../../ownership/column-history.ts';
import type { KnownColumn } from '../../ownership/column-ref.ts';
import type { Draft, LastApplied } from '../../ownership/last-applied.ts';
import { plainLocation, splitLocation } from '../../storage/location.ts';
import { sameJson, unique } from '../../util/collections.ts';
import type { Steps } from '../../util/event-loop.ts';
import { aligning } from './align-columns.ts';
import { hasIds, trackedIds } from './column-ids.ts';
import { asFound, isPlaceholder, withFound } from './found.ts';
import { withConstraints, withPartitions, withPrimaryKey } from './keys.ts';
import { sparedProblem, sparingForLog, sparingForRuns } from './spared-columns.ts';

/** A draft with its new structure, and the column renames and drops that led there. */
export interface Shaped extends Draft {
  moves: ColumnMoves;
  problems: Problem[];
}

/**
 * Columns, partitions, location and tasks follow the source, whoever wrote them. `guessed` says that only a folder's
 * name ties the source to the entity.
 */
export function* planStructure(draft: Draft, desired: Desired, guessed: boolean): Steps<Shaped> {
  const { type } = draft.lastApplied.entity;
  const unchanged = { ...draft, moves: {}, problems: [] };
  if (type === 'pipeline') return { ...unchanged, ...withTasks(draft, desired.tasks ?? []) };
  if (type !== 'table' && type !== 'container') return unchanged;

  const { structure, existence } = desired;
  const observed = columnsOf(type, draft.doc);
  // Runs know a table less exactly than a connector does, so they set columns only where nobody else has.
  const ownsStructure =
    draft.lastApplied.ownsStructure || (type === 'table' && (observed.length === 0 || isPlaceholder(observed)));
  if (existence?.state === 'exists' && (structure?.source === 'storage' || ownsStructure)) {
    const located = withLocation(withFound(draft), existence.location);
    const lastApplied = { ...located.lastApplied, ownsStructure };
    return structure
      ? yield* reshaped(draft.lastApplied, { ...located, lastApplied }, structure, existence, guessed)
      : { ...unchanged, ...located };
  }

  const { found } = draft.lastApplied;
  if (!found || desired.inStorage || existence?.state === 'gone') return unchanged;
  const { doc, lastApplied, moves } = asFound(draft, found);
  const history = withMoves(draft.lastApplied, lastApplied, moves, { at: Date.now(), certain: true });
  return {
    doc,
    lastApplied: { ...lastApplied, history, columnIds: undefined, claimed: undefined },
    moves,
    problems: [],
  };
}

function* reshaped(
  before: LastApplied,
  draft: Draft,
  structure: NonNullable<Desired['structure']>,
  existence: Extract<Existence, { state: 'exists' }>,
  guessed: boolean,
): Steps<Shaped> {
  yield;
  const { type } = before.entity;
  const fromStorage = structure.source === 'storage';
  const sameTable = (before.identity ?? before.lastIdentity) === existence.identity;
  const { observed, known, spares } = fromStorage
    ? sparingForLog({ ...draft, lastApplied: { ...draft.lastApplied, location: before.location } }, existence, guessed)
    : sparingForRuns(draft, structure);
  yield;
  const aligned = yield* aligning(structure.columns, observed, known, sameTable, spares);
  yield;
  const { moves, spared } = aligned;
  const sparedAt = structure.wholeAt && Math.min(structure.wholeAt, draft.doc.updatedAt ?? 0);
  for (const key of fromStorage ? [] : spared) (aligned.known[key] as KnownColumn).sparedAt ??= sparedAt;

  const doc = withColumns(type, draft.doc, aligned.columns);
  const layout = { identity: existence.identity, columns: aligned.known };
  const lastApplied: LastApplied = {
    ...draft.lastApplied,
    ...layout,
    // Only storage knows that a column was dropped. A run may merely have left it out.
    history: withMoves(before, layout, moves, { at: structure.at, certain: fromStorage }),
    claimed: undefined,
    lastIdentity: undefined,
    columnIds: sameTable && !aligned.byId && hasIds(before) ? undefined : trackedIds(before, layout),
  };
  const { location } = existence;
  const problems = fromStorage && location && spared.length > 0 ? [sparedProblem(lastApplied, spared, location)] : [];
  if (type !== 'table') return { doc, lastApplied, moves, problems };

  const follow = (name: string): string | undefined => {
    const key = moved(keyOfPath([name], before.columns), moves);
    return key === null ? undefined : aligned.known[key]?.suffix.slice(1).replaceAll('"', '');
  };
  const tableType = structure.tableType ?? doc.tableType;
  // A view that became a table loses its definition. A table's definition is a connector's DDL, and stays.
  const schemaDefinition =
    structure.definition ?? (doc.tableType === 'View' && tableType !== 'View' ? undefined : doc.schemaDefinition);
  const partitions = structure.partitions ?? (before.withdrawn && before.identity !== undefined ? [] : undefined);
  const keyed = withPrimaryKey(
    { doc: withPartitions(withConstraints(doc, follow), partitions), lastApplied },
    structure.primaryKey,
  );
  return { doc: { ...keyed.doc, tableType, schemaDefinition }, lastApplied: keyed.lastApplied, moves, problems };
}

function withLocation({ doc, lastApplied }: Draft, location: string | undefined): Draft {
  if (location && lastApplied.entity.type === 'container') {
    return {
      doc: { ...doc, fullPath: location, prefix: doc.prefix ?? `/${splitLocation(location).path}` },
      lastApplied,
    };
  }
  if (!location && lastApplied.withdrawn && doc.locationPath === lastApplied.location)
    return {
      doc: { ...doc, locationPath: lastApplied.found?.locationPath },
      lastApplied: { ...lastApplied, location: undefined },
    };
  if (!location) return { doc, lastApplied };
  if (doc.locationPath && plainLocation(doc.locationPath) === location)
    return { doc, lastApplied: lastApplied.location === undefined ? lastApplied : { ...lastApplied, location } };
  return { doc: { ...doc, locationPath: location }, lastApplied: { ...lastApplied, location } };
}

/** Other people's tasks stay, and so do ours for as long as people have written on them. */
function withTasks({ doc, lastApplied }: Draft, desired: NonNullable<Desired['tasks']>): Draft {
  const observed = new Map((doc.tasks ?? []).map((task) => [task.name, task]));
  const ours = new Set(lastApplied.tasks);
  const names = new Set(desired.map((task) => safeName(task.name)));
  const foreign = [...observed.values()].filter((task) => !ours.has(task.name));
  const own = desired.flatMap(({ name: spelling, downstream }): Task[] => {
    const name = safeName(spelling);
    const task = observed.get(name);
    if (task && !ours.has(name)) return [];
    const downstreamTasks = unique(downstream.map(safeName).filter((next) => names.has(next)));
    return [sameJson(task?.downstreamTasks ?? [], downstreamTasks) && task ? task : { ...task, name, downstreamTasks }];
  });
  own.push(
    ...[...observed.values()].filter((task) => ours.has(task.name) && !names.has(task.name) && isCuratedTask(task)),
  );
  const tasks = [...foreign, ...own];
  const unchanged = tasks.length === observed.size && tasks.every((task) => observed.get(task.name) === task);
  return {
    doc: unchanged ? doc : { ...doc, tasks },
    lastApplied: { ...lastApplied, tasks: own.map((task) => task.name) },
  };
}

export function isCuratedTask({ description, displayName, tags = [] }: Task): boolean {
  return Boolean(description || displayName) || tags.length > 0;
}
