import { badRequest } from '../errors.ts';
import type { Entity, Kind, Part } from '../model.ts';
import { qualify } from '../names.ts';
import { firstRepeated } from '../values.ts';

const NEED_LENGTH = ['CHAR', 'VARCHAR', 'BINARY', 'VARBINARY'];

/** An entity's top-level columns, fields or tasks. */
export function partsOf(entity: Entity): Part[] {
  return entity.columns ?? entity.tasks ?? entity.messageSchema?.schemaFields ?? entity.dataModel?.columns ?? [];
}

export function flatten(parts: Part[]): Part[] {
  return parts.flatMap((part) => [part, ...flatten(part.children ?? [])]);
}

/** The server takes a column of another type for another column. Tasks match by exact name. */
export function identityOf(part: Part): string {
  return part.dataType ? `${part.dataType} ${part.arrayDataType} ${part.name.toLowerCase()}` : part.name;
}

export interface PartDiff {
  kept: [before: Part, after: Part][];
  dropped: Part[];
  added: Part[];
}

/** Pairs two lists of parts, and then the children of each pair. */
export function diffParts(
  before: Part[],
  after: Part[],
  diff: PartDiff = { kept: [], dropped: [], added: [] },
): PartDiff {
  const earlier = new Map(before.toReversed().map((part) => [identityOf(part), part]));
  const later = new Set(after.map(identityOf));
  for (const part of before) if (!later.has(identityOf(part))) diff.dropped.push(part);
  for (const part of after) {
    const old = earlier.get(identityOf(part));
    if (old) {
      diff.kept.push([old, part]);
      diffParts(old.children ?? [], part.children ?? [], diff);
    } else {
      diff.added.push(part);
    }
  }
  return diff;
}

export function nameParts(parent: string, parts: Part[]): void {
  for (const part of parts) {
    part.fullyQualifiedName = qualify(parent, part.name);
    nameParts(part.fullyQualifiedName, part.children ?? []);
  }
}

/** Checks and respells a table's columns. The server looks no deeper than the top level. */
export function prepareColumns(kind: Kind, entity: Entity): void {
  if (kind.type !== 'table') return;
  const columns = partsOf(entity);
  checkNamesDiffer(columns);
  for (const column of columns) {
    checkColumn(column);
    column.dataTypeDisplay = (column.dataTypeDisplay ?? column.dataType)?.toLowerCase();
  }
  checkConstraints(entity);
}

function checkNamesDiffer(columns: Part[]): void {
  const repeated = firstRepeated(columns.map(({ name }) => name));
  if (repeated !== undefined) throw badRequest(`Column name ${repeated} is repeated`);
}

function checkColumn({ name, dataType = '', dataLength, arrayDataType, children, precision, scale }: Part): void {
  if (NEED_LENGTH.includes(dataType) && dataLength === undefined) throw badRequest(`Column ${name} needs dataLength`);
  if (dataType === 'ARRAY' && !arrayDataType) throw badRequest(`Column ${name} needs arrayDataType`);
  if (dataType === 'STRUCT') {
    if (!children) throw badRequest(`Column ${name} needs children`);
    checkNamesDiffer(children);
  }
  if (scale !== undefined && (precision === undefined || scale > precision)) {
    throw badRequest(`Column ${name} needs a precision no smaller than its scale`);
  }
}

function checkConstraints(table: Entity): void {
  const constraints = table.tableConstraints ?? [];
  for (const { columns = [] } of constraints) checkAreColumns(table, columns, 'table constraint');
  const repeated = firstRepeated(constraints.map(constraintKey));
  if (repeated !== undefined) throw badRequest(`Duplicate constraint ${repeated}`);
}

/** The checks that a POST or PUT gets and a PATCH does not. */
export function checkTableRequest(table: Entity): void {
  const keyColumns = partsOf(table).filter(({ constraint }) => constraint === 'PRIMARY_KEY').length;
  const hasKeyConstraint = table.tableConstraints?.some(({ constraintType }) => constraintType === 'PRIMARY_KEY');
  if (keyColumns > (hasKeyConstraint ? 0 : 1)) throw badRequest('A table has at most one primary key');
  const partitionColumns = (table.tablePartition?.columns ?? []).map(({ columnName }) => columnName ?? '');
  checkAreColumns(table, partitionColumns, 'table partition');
}

function checkAreColumns(table: Entity, names: string[], where: string): void {
  const unknown = names.find((name) => !partsOf(table).some((column) => column.name === name));
  if (unknown !== undefined) throw badRequest(`Invalid column name ${unknown} in ${where}`);
}

export function sortedConstraints(table: Entity): Entity['tableConstraints'] {
  return table.tableConstraints
    ?.map((constraint) => ({ ...constraint, columns: constraint.columns?.toSorted() }))
    .sort((left, right) => constraintKey(left).localeCompare(constraintKey(right)));
}

function constraintKey({ constraintType, columns = [] }: { constraintType?: string; columns?: string[] }): string {
  return `${constraintType} ${columns.toSorted().join(',')}`;
}
