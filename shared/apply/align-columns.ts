import type { Column, ColumnType } from '../catalog/entities.ts';
import { digest } from '../collections.ts';
import { type ColumnKey, type ColumnMoves, indexColumns } from '../columns/column-index.ts';
import { equivalent, sameDisplay, signatureOf } from '../columns/equivalence.ts';
import type { SourceColumn } from '../columns/source-column.ts';
import type { KnownColumn } from './written.ts';

export interface Aligned {
  /** The source's structure. A column that goes on, renamed or retyped, keeps all else that it held. */
  columns: Column[];
  known: Record<ColumnKey, KnownColumn>;
  moves: ColumnMoves;
}

interface Context {
  knownOf(held: Column): KnownColumn['source'];
  byId: boolean;
  origins: Map<Column, Column>;
  sources: Map<Column, SourceColumn>;
}

/** `sameTable` is false once the source has replaced the table, and its column ids mean something else. */
export function alignColumns(
  source: SourceColumn[],
  held: Column[],
  known: Record<ColumnKey, KnownColumn>,
  sameTable: boolean,
): Aligned {
  const heldKeys = new Map(indexColumns(held).map(({ key, column }) => [column, key]));
  const knownOf = (column: Column): KnownColumn['source'] => known[heldKeys.get(column) ?? '']?.source;
  const heldIds = new Set(held.map((column) => idOf(knownOf(column))));
  // When no id survives, the schema was rewritten as a whole and only names are left to go by.
  const byId = sameTable && source.some((column) => column.id !== undefined && heldIds.has(column.id));
  const context: Context = { knownOf, byId, origins: new Map(), sources: new Map() };
  const columns = alignLevel(source, held, context);

  const aligned: Aligned = { columns, known: {}, moves: {} };
  const destinations = new Map<Column | undefined, ColumnKey>();
  for (const { key, suffix, column } of indexColumns(columns)) {
    const { name, id, dataTypeDisplay } = context.sources.get(column) as SourceColumn;
    aligned.known[key] = {
      suffix,
      signature: signatureOf(column),
      source: { name, id, type: digest(dataTypeDisplay) },
    };
    destinations.set(context.origins.get(column), key);
  }
  for (const [column, key] of heldKeys) {
    const destination = destinations.get(column) ?? null;
    if (destination !== key) aligned.moves[key] = destination;
  }
  return aligned;
}

/** Until a table turns column mapping on, a column's id is its name. */
function idOf(known: KnownColumn['source']): string | undefined {
  return known?.id ?? known?.name;
}

function alignLevel(source: SourceColumn[], held: Column[], context: Context): Column[] {
  const byId = new Map(held.map((column) => [idOf(context.knownOf(column)), column]));
  const byName = new Map(held.map((column) => [column.name, column]));
  const sourceNames = new Set(source.map((column) => column.name));
  const byAnyCase = new Map(
    held.filter(({ name }) => !sourceNames.has(name)).map((one) => [one.name.toLowerCase(), one]),
  );
  const numbered = held.some((column) => column.ordinalPosition !== undefined);

  const columns = source.map((wanted) => {
    const namesake = byName.get(wanted.name) ?? byAnyCase.get(wanted.name.toLowerCase());
    const followsId = context.byId && wanted.id !== undefined;
    // A namesake with another id is a dropped column. One with none was added by a connector.
    const stranger = namesake && !context.knownOf(namesake) ? namesake : undefined;
    const origin = followsId ? (byId.get(wanted.id) ?? stranger) : namesake;
    const column = shapedAs(wanted, origin, origin && context.knownOf(origin));
    const children = alignLevel(wanted.children ?? [], origin?.children ?? [], context);
    if (wanted.children || origin?.children) column.children = children;
    context.sources.set(column, wanted);
    if (origin) context.origins.set(column, origin);
    return column;
  });
  if (numbered && columns.some((column, index) => context.origins.get(column) !== held[index])) {
    for (const [index, column] of columns.entries()) column.ordinalPosition = index + 1;
  }
  return columns;
}

function shapedAs(wanted: SourceColumn, held: Column | undefined, known: KnownColumn['source']): Column {
  const constraint = constraintFor(wanted, held);
  if (!held) return { name: wanted.name, ...typeOf(wanted), constraint };
  // A connector's spelling of a name or type stays, for as long as the source's own has not changed.
  const keepsName = known?.name === wanted.name || held.name === wanted.name;
  const sourceRetyped = known !== undefined && known.type !== digest(wanted.dataTypeDisplay);
  const regrouped = (held.children?.length || undefined) !== (wanted.children?.length || undefined);
  const keepsType = equivalent(held, wanted) && (!(sourceRetyped || regrouped) || sameDisplay(held, wanted));
  return {
    ...held,
    ...(!keepsName && { name: wanted.name, fullyQualifiedName: undefined }),
    ...(!keepsName && held.displayName === held.name && { displayName: wanted.name }),
    ...(!keepsType && typeOf(wanted)),
    constraint,
  };
}

function typeOf({ dataType, arrayDataType, dataTypeDisplay, dataLength, precision, scale }: ColumnType): ColumnType {
  return { dataType, arrayDataType, dataTypeDisplay, dataLength, precision, scale };
}

/** Keys are somebody's knowledge of the data. Only nullability is the source's. */
function constraintFor({ required }: SourceColumn, held: Column | undefined): string | undefined {
  const constraint = held?.constraint;
  if (required === true && (constraint === undefined || constraint === 'NULL')) return 'NOT_NULL';
  return required === false && constraint === 'NOT_NULL' ? undefined : constraint;
}
