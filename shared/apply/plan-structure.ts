import { type Column, columnsOf, type Entity, type Task, withColumns } from '../catalog/entities.ts';
import { safeName } from '../catalog/fqn.ts';
import type { Wanted } from '../claims/merge.ts';
import { sameJson, unique } from '../collections.ts';
import { type ColumnMoves, keyOfPath, moved } from '../columns/column-index.ts';
import { plainLocation } from '../resolver/plain-location.ts';
import { splitLocation } from '../storage/location.ts';
import { alignColumns } from './align-columns.ts';
import { withConstraints, withPartitions, withPrimaryKey } from './plan-keys.ts';
import { type Written, withEvent } from './written.ts';

/** An entity and our account of it, on their way to what is wanted. */
export interface Draft {
  doc: Partial<Entity>;
  written: Written;
}

/** Columns, partitions, location and tasks follow the source, whoever wrote them. */
export function planStructure(draft: Draft, wanted: Wanted): Draft & { moves: ColumnMoves } {
  const { type } = draft.written.entity;
  if (type === 'pipeline') return { ...withTasks(draft, wanted.tasks ?? []), moves: {} };
  if (type !== 'table' && type !== 'container') return { ...draft, moves: {} };
  const { structure, existence } = wanted;
  const held = columnsOf(type, draft.doc);
  const fromStorage = structure?.source === 'storage';
  // Runs see a table less exactly than its connector does, so they shape only what nobody else has.
  const ownsStructure = draft.written.ownsStructure || (type === 'table' && (held.length === 0 || isPlaceholder(held)));
  if (existence?.state !== 'exists' || !(fromStorage || ownsStructure)) return { ...draft, moves: {} };
  const located = withLocation(draft, existence.location);
  if (!structure) return { ...located, moves: {} };

  const sameTable = draft.written.identity === existence.identity;
  const { columns, known, moves } = alignColumns(structure.columns, held, draft.written.columns, sameTable);
  const doc = withColumns(type, located.doc, columns);
  // Only storage knows that a column was dropped. A run may merely have left it out.
  const eventful = Object.keys(moves).length > 0;
  const event = {
    at: structure.at,
    ...(fromStorage ? { moves, disturbed: [] } : { moves: {}, disturbed: Object.keys(moves) }),
  };
  const written = {
    ...located.written,
    ownsStructure,
    identity: existence.identity,
    columns: known,
    history: eventful ? withEvent(draft.written.history, event) : draft.written.history,
  };
  const follow = (name: string): string | undefined => {
    const key = moved(keyOfPath([name], draft.written.columns), moves);
    return key === null ? undefined : known[key]?.suffix.slice(1).replaceAll('"', '');
  };
  if (type !== 'table') return { doc, written, moves };
  const tableType = structure.tableType ?? doc.tableType;
  // A view that became a table has no definition, but a table's own is a connector's DDL.
  const schemaDefinition =
    structure.definition ?? (doc.tableType === 'View' && tableType !== 'View' ? undefined : doc.schemaDefinition);
  const keyed = withPrimaryKey(
    { doc: withPartitions(withConstraints(doc, follow), structure.partitions), written },
    structure.primaryKey,
  );
  return { doc: { ...keyed.doc, tableType, schemaDefinition }, written: keyed.written, moves };
}

/** How the metastore shows a table whose schema Spark keeps elsewhere. */
function isPlaceholder([first, ...others]: Column[]): boolean {
  return others.length === 0 && first?.name === 'col' && first.dataType === 'ARRAY';
}

function withLocation({ doc, written }: Draft, location: string | undefined): Draft {
  if (location && written.entity.type === 'container') {
    return { doc: { ...doc, fullPath: location, prefix: doc.prefix ?? `/${splitLocation(location).path}` }, written };
  }
  if (!location || (doc.locationPath && plainLocation(doc.locationPath) === location)) return { doc, written };
  return { doc: { ...doc, locationPath: location }, written: { ...written, location } };
}

/** Other people's tasks stay, and ours keep what people wrote on them. */
function withTasks({ doc, written }: Draft, wanted: NonNullable<Wanted['tasks']>): Draft {
  const held = new Map((doc.tasks ?? []).map((task) => [task.name, task]));
  const ours = new Set(written.tasks);
  const names = new Set(wanted.map((task) => safeName(task.name)));
  const foreign = [...held.values()].filter((task) => !ours.has(task.name));
  const own = wanted.flatMap(({ name: spelling, downstream }): Task[] => {
    const name = safeName(spelling);
    const task = held.get(name);
    if (task && !ours.has(name)) return [];
    const downstreamTasks = unique(downstream.map(safeName).filter((next) => names.has(next)));
    return [sameJson(task?.downstreamTasks ?? [], downstreamTasks) && task ? task : { ...task, name, downstreamTasks }];
  });
  const tasks = [...foreign, ...own];
  const unchanged = tasks.length === held.size && tasks.every((task) => held.get(task.name) === task);
  return { doc: unchanged ? doc : { ...doc, tasks }, written: { ...written, tasks: own.map((task) => task.name) } };
}
