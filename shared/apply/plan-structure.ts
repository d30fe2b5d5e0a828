import { type Column, columnsOf, type Entity, type Task, withColumns } from '../catalog/entities.ts';
import { safeName } from '../catalog/fqn.ts';
import type { Wanted } from '../claims/merge.ts';
import { sameJson, unique } from '../collections.ts';
import { type ColumnMoves, keyOfPath, moved } from '../columns/column-index.ts';
import { plainLocation } from '../resolver/plain-location.ts';
import { splitLocation } from '../storage/location.ts';
import { alignColumns } from './align-columns.ts';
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
  const { structure, existence } = wanted;
  const held = columnsOf(type, draft.doc);
  const fromStorage = structure?.source === 'storage';
  // Runs see a table less exactly than its connector does, so they shape only what nobody else has.
  const ownsStructure = draft.written.ownsStructure || (type === 'table' && (held.length === 0 || isPlaceholder(held)));
  if (existence?.state !== 'exists' || !(fromStorage || ownsStructure)) return { ...draft, moves: {} };
  const located = withLocation(draft, existence.location);
  if (!structure) return { doc: located, written: draft.written, moves: {} };

  const sameTable = draft.written.identity === existence.identity;
  const { columns, known, moves } = alignColumns(structure.columns, held, draft.written.columns, sameTable);
  const doc = withColumns(type, located, columns);
  // Only storage knows that a column was dropped. A run may merely have left it out.
  const eventful = Object.keys(moves).length > 0;
  const event = {
    at: structure.at,
    ...(fromStorage ? { moves, disturbed: [] } : { moves: {}, disturbed: Object.keys(moves) }),
  };
  const written = {
    ...draft.written,
    ownsStructure,
    identity: existence.identity,
    columns: known,
    history: eventful ? withEvent(draft.written.history, event) : draft.written.history,
  };
  const follow = (name: string): string | undefined => {
    const key = moved(keyOfPath([name], draft.written.columns), moves);
    return key === null ? undefined : known[key]?.suffix.slice(1).replaceAll('"', '');
  };
  return { doc: type === 'table' ? withKeys(doc, structure.partitionColumns, follow) : doc, written, moves };
}

/** How the metastore shows a table whose schema Spark keeps elsewhere. */
function isPlaceholder([first, ...others]: Column[]): boolean {
  return others.length === 0 && first?.name === 'col' && first.dataType === 'ARRAY';
}

function withLocation({ doc, written }: Draft, location: string | undefined): Partial<Entity> {
  if (!location) return doc;
  if (written.entity.type === 'container') {
    return { ...doc, fullPath: location, prefix: doc.prefix ?? `/${splitLocation(location).path}` };
  }
  return doc.locationPath && plainLocation(doc.locationPath) === location ? doc : { ...doc, locationPath: location };
}

/** The server refuses a partition or constraint that names a column which the table lacks. */
function withKeys(
  doc: Partial<Entity>,
  partitionColumns: string[] | undefined,
  follow: (name: string) => string | undefined,
): Partial<Entity> {
  const tableConstraints = doc.tableConstraints?.flatMap((constraint) => {
    const columns = constraint.columns?.map(follow);
    return columns?.includes(undefined) ? [] : [{ ...constraint, columns: columns as string[] | undefined }];
  });
  const held = (doc.tablePartition?.columns ?? []).map((partition) => partition.columnName);
  const spellings = new Map((doc.columns ?? []).map(({ name }) => [name.toLowerCase(), name]));
  const wanted = (partitionColumns?.map(safeName) ?? held).flatMap((name) => spellings.get(name.toLowerCase()) ?? []);
  if (sameJson(held, wanted)) return { ...doc, tableConstraints };
  const columns = wanted.map((columnName) => ({ columnName, intervalType: 'COLUMN-VALUE' }));
  return { ...doc, tableConstraints, tablePartition: columns.length > 0 ? { columns } : undefined };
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
