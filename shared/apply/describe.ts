import { columnsOf, type Entity, type EntityType } from '../catalog/entities.ts';
import { digest, sameJson, unique } from '../collections.ts';
import { type ColumnMoves, indexColumns, moved } from '../columns/column-index.ts';
import { partsOf, readSlots } from './slots.ts';

const LONGEST_VALUE = 80;

/** The differences between two states of an entity, one a line, for people. */
export function describeDifferences(
  type: EntityType,
  before: Partial<Entity>,
  after: Partial<Entity>,
  moves: ColumnMoves = {},
): string[] {
  const partitions = (doc: Partial<Entity>): string | undefined =>
    doc.tablePartition?.columns?.map((column) => column.columnName).join(', ');
  const tasks = (doc: Partial<Entity>): Record<string, unknown> =>
    Object.fromEntries((doc.tasks ?? []).map((task) => [`task ${task.name}`, task.downstreamTasks ?? []]));
  const values = (doc: Partial<Entity>): Record<string, unknown> => ({
    location: doc.locationPath ?? doc.fullPath,
    partitions: partitions(doc),
    definition: doc.schemaDefinition,
    'dbt model':
      type === 'table' && doc.dataModel ? `${doc.dataModel.path} ${digest(doc.dataModel).slice(0, 6)}` : undefined,
    ...tasks(doc),
    ...curation(type, doc),
    ...doc.extension,
  });
  const lines = [...columnLines(type, before, after, moves), ...describeValues(values(before), values(after))];
  return lines.length > 0 ? lines : ['~ order or constraints of the columns'];
}

export function describeValues(before: Record<string, unknown>, after: Record<string, unknown>): string[] {
  return unique([...Object.keys(before), ...Object.keys(after)]).flatMap((name) => {
    const [old, current] = [before[name], after[name]];
    if (sameJson(old, current)) return [];
    if (current === undefined) return [`- ${name}`];
    return [old === undefined ? `+ ${name}${shown(current, ': ')}` : `~ ${name}: ${shown(old)} -> ${shown(current)}`];
  });
}

function columnLines(type: EntityType, before: Partial<Entity>, after: Partial<Entity>, moves: ColumnMoves): string[] {
  const added = new Map(indexColumns(columnsOf(type, after)).map((entry) => [entry.key, entry]));
  const lines = indexColumns(columnsOf(type, before)).flatMap(({ key, suffix, column }) => {
    const next = added.get(moved(key, moves) ?? '');
    if (!next) return [`- column ${suffix.slice(1)}`];
    added.delete(next.key);
    const [old, current] = [column, next.column].map((one) => one.dataTypeDisplay ?? one.dataType);
    return [
      ...(next.suffix === suffix ? [] : [`~ column ${suffix.slice(1)} renamed to ${next.suffix.slice(1)}`]),
      ...(old === current ? [] : [`~ column ${next.suffix.slice(1)}: ${shown(old)} -> ${shown(current)}`]),
    ];
  });
  const fresh = [...added.values()].map(
    ({ suffix, column }) => `+ column ${suffix.slice(1)}: ${shown(column.dataTypeDisplay)}`,
  );
  return [...lines, ...fresh];
}

function curation(type: EntityType, doc: Partial<Entity>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(readSlots(type, doc)).map(([slot, value]) => {
      const { column, field, member } = partsOf(slot);
      const name = [member ? `${field.slice(0, -1)} ${member}` : field, column && `of ${column.slice(1)}`];
      return [name.filter(Boolean).join(' '), member ? '' : value];
    }),
  );
}

function shown(value: unknown, prefix = ''): string {
  const text = String(value ?? '').replace(/[\s\p{Cc}]+/gu, ' ');
  return text && prefix + (text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text);
}
