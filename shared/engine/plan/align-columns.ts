import { type ColumnKey, type ColumnMoves, indexColumns, WHOLE } from '../../catalog/columns/column-index.ts';
import { equivalent, sameDisplay, signatureOf } from '../../catalog/columns/equivalence.ts';
import type { SourceColumn } from '../../catalog/columns/source-column.ts';
import type { Column, ColumnType } from '../../catalog/entities.ts';
import { idOf, type KnownColumn } from '../../ownership/column-ref.ts';
import { digest, memoized } from '../../util/collections.ts';
import { atOnce, type Steps } from '../../util/event-loop.ts';

export interface Aligned {
  /** The source's columns. A renamed or retyped column keeps its other fields, such as description and tags. */
  columns: Column[];
  known: Record<ColumnKey, KnownColumn>;
  moves: ColumnMoves;
  /** Whether columns were matched by the source's ids rather than by name. */
  byId: boolean;
  /** The columns that stay though the source lacks them. */
  spared: ColumnKey[];
}

interface Context {
  spares(observed: Column): boolean;
  knownOf(observed: Column): KnownColumn['source'];
  /** Memoized, since most columns share their type with others. */
  digestOfType(display: string | undefined): string;
  byId: boolean;
  origins: Map<Column, Column>;
  sources: Map<Column, SourceColumn>;
}

export function alignColumns(...given: Parameters<typeof aligning>): Aligned {
  return atOnce(aligning(...given));
}

/** `sameTable` is false once the source has replaced the table, and its column ids mean something else. */
export function* aligning(
  source: SourceColumn[],
  observed: Column[],
  known: Record<ColumnKey, KnownColumn>,
  sameTable: boolean,
  spares: (key: ColumnKey) => boolean = (): boolean => false,
): Steps<Aligned> {
  const observedKeys = new Map(indexColumns(observed).map(({ key, column }) => [column, key]));
  const knownOf = (column: Column): KnownColumn['source'] => known[observedKeys.get(column) ?? '']?.source;
  const observedIds = new Set(observed.map((column) => idOf(knownOf(column))));
  // When no id survives, the schema was rewritten as a whole and only names are left to go by.
  const byId = sameTable && source.some((column) => column.id !== undefined && observedIds.has(column.id));
  const context: Context = {
    knownOf,
    spares: (column): boolean => spares(observedKeys.get(column) ?? WHOLE),
    digestOfType: memoized(digest),
    byId,
    origins: new Map(),
    sources: new Map(),
  };
  yield;
  const columns = alignLevel(source, observed, context);
  yield;

  const aligned: Aligned = { columns, known: {}, moves: {}, byId, spared: [] };
  const destinations = new Map<Column, ColumnKey>();
  for (const { key, suffix, column } of indexColumns(columns)) {
    const [stated, origin] = [context.sources.get(column), context.origins.get(column) ?? column];
    const { found, sparedAt } = known[observedKeys.get(origin) ?? WHOLE] ?? {};
    const source = stated && { name: stated.name, id: stated.id, type: context.digestOfType(stated.dataTypeDisplay) };
    aligned.known[key] = { suffix, signature: signatureOf(column), found, ...(source ? { source } : { sparedAt }) };
    if (!stated) aligned.spared.push(key);
    destinations.set(origin, key);
  }
  for (const [column, key] of observedKeys) {
    const destination = destinations.get(column) ?? null;
    if (destination !== key) aligned.moves[key] = destination;
  }
  return aligned;
}

function alignLevel(source: SourceColumn[], observed: Column[], context: Context): Column[] {
  const byId = new Map(observed.map((column) => [idOf(context.knownOf(column)), column]));
  const byName = new Map(observed.map((column) => [column.name, column]));
  const sourceNames = new Set(source.map((column) => column.name));
  const byAnyCase = new Map(
    observed.filter(({ name }) => !sourceNames.has(name)).map((one) => [one.name.toLowerCase(), one]),
  );
  const numbered = observed.some((column) => column.ordinalPosition !== undefined);

  const columns = source.map((desired) => {
    const namesake = byName.get(desired.name) ?? byAnyCase.get(desired.name.toLowerCase());
    const followsId = context.byId && desired.id !== undefined;
    // Same name but another id: that column was dropped. Same name but no id: a connector added it.
    const stranger = namesake && !context.knownOf(namesake) ? namesake : undefined;
    const origin = followsId ? (byId.get(desired.id) ?? stranger) : namesake;
    const column = shapedAs(desired, origin, context);
    const children = desired.children ? alignLevel(desired.children, origin?.children ?? [], context) : [];
    if (desired.children || origin?.children) column.children = children;
    context.sources.set(column, desired);
    if (origin) context.origins.set(column, origin);
    return column;
  });
  const goesOn = new Set(columns.map((column) => context.origins.get(column)));
  const names = new Set(columns.map(({ name }) => name.toLowerCase()));
  for (const other of observed.filter(
    (one) => !goesOn.has(one) && !names.has(one.name.toLowerCase()) && context.spares(one),
  )) {
    const column = { ...other };
    context.origins.set(column, other);
    columns.push(column);
  }
  if (numbered && columns.some((column, index) => context.origins.get(column) !== observed[index])) {
    for (const [index, column] of columns.entries()) column.ordinalPosition = index + 1;
  }
  return columns;
}

function shapedAs(desired: SourceColumn, observed: Column | undefined, context: Context): Column {
  const constraint = constraintFor(desired, observed);
  if (!observed) return { name: desired.name, ...typeOf(desired), constraint };
  const known = context.knownOf(observed);
  // A connector's spelling of a name or type stays, for as long as the source's own has not changed.
  const keepsName = known?.name === desired.name || observed.name === desired.name;
  const sourceRetyped = known !== undefined && known.type !== context.digestOfType(desired.dataTypeDisplay);
  const regrouped = (observed.children?.length || undefined) !== (desired.children?.length || undefined);
  const keepsType = equivalent(observed, desired) && (!(sourceRetyped || regrouped) || sameDisplay(observed, desired));
  return {
    ...observed,
    ...(!keepsName && { name: desired.name, fullyQualifiedName: undefined }),
    ...(!keepsName && observed.displayName === observed.name && { displayName: desired.name }),
    ...(!keepsType && typeOf(desired)),
    constraint,
  };
}

function typeOf({ dataType, arrayDataType, dataTypeDisplay, dataLength, precision, scale }: ColumnType): ColumnType {
  return { dataType, arrayDataType, dataTypeDisplay, dataLength, precision, scale };
}

/** The source decides only nullability. Key constraints are somebody's knowledge of the data, and stay. */
function constraintFor({ required }: SourceColumn, observed: Column | undefined): string | undefined {
  const constraint = observed?.constraint;
  if (required === true && (constraint === undefined || constraint === 'NULL')) return 'NOT_NULL';
  return required === false && constraint === 'NOT_NULL' ? undefined : constraint;
}
