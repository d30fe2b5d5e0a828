import {
  type ColumnKey,
  type ColumnMoves,
  indexColumns,
  keyOfPath,
  moved,
  WHOLE,
} from '../../catalog/columns/column-index.ts';
import { signatureOf } from '../../catalog/columns/equivalence.ts';
import { type Column, columnsOf, withColumns } from '../../catalog/entities.ts';
import { idOf, type KnownColumn } from '../../ownership/column-ref.ts';
import type { Draft, FoundStructure, Written } from '../../ownership/last-applied.ts';
import { digestOf } from '../../ownership/ownership.ts';
import { canonicalJson, uniqueBy } from '../../util/collections.ts';
import { isNullability, othersCuration } from './kept.ts';
import { withConstraints, withPrimaryKey } from './keys.ts';

/** We made the entity, and no connector has written it since. */
export function isOnlyOurs({ created, sourceHash }: Written): boolean {
  return created && sourceHash === undefined;
}

/** Notes what is there, unless it is ours or noted already. Call it before changing the structure. */
export function withFound({ doc, written }: Draft): Draft {
  if (written.found || isOnlyOurs(written)) return { doc, written };
  const { tablePartition, tableConstraints, tableType, schemaDefinition, locationPath, fullPath, prefix } = doc;
  const found: FoundStructure = {
    ...{ tablePartition, tableConstraints, tableType, schemaDefinition, fullPath, prefix },
    locationPath: locationPath === written.location ? undefined : locationPath,
    columns: bare(columnsOf(written.entity.type, doc)),
  };
  const columns = Object.entries(written.columns).map(([key, known]) => [key, { ...known, found: key }]);
  const curation = Object.entries(othersCuration({ doc, written }).slots).map(([slot, value]) => [
    slot,
    digestOf(value),
  ]);
  const foundCuration = written.foundCuration ?? Object.fromEntries(curation);
  return { doc, written: { ...written, found, foundCuration, columns: Object.fromEntries(columns) } };
}

/** The structure as it was found. Each column that goes on keeps what is written on it now. */
export function asFound(
  { doc, written }: Draft,
  { columns: original, ...shape }: FoundStructure,
): Draft & { moves: ColumnMoves } {
  const { type } = written.entity;
  const columns = structuredClone(original);
  const index = new Map(indexColumns(columns).map((entry) => [entry.key, entry]));
  const claimed = new Set(Object.values(written.columns).map((known) => known.found));
  const moves: ColumnMoves = {};
  const sources = new Map<ColumnKey, KnownColumn['source']>();
  for (const { key, column: held } of indexColumns(columnsOf(type, doc))) {
    const target = index.get(written.columns[key]?.found ?? (claimed.has(key) ? WHOLE : key));
    if (target?.key !== key) moves[key] = target?.key ?? null;
    if (!target) continue;
    const { source } = written.columns[key] ?? {};
    sources.set(target.key, source && { ...source, id: idOf(source), name: target.column.name });
    const { description, displayName, tags, extension, constraint } = held;
    Object.assign(target.column, { description, tags, extension }, !isNullability(constraint) && { constraint });
    target.column.displayName = displayName === held.name ? target.column.name : displayName;
    if (target.key === key && target.column.name === held.name)
      target.column.fullyQualifiedName = held.fullyQualifiedName;
  }

  const known = [...index].map(([key, { suffix, column }]) => [
    key,
    { suffix, signature: signatureOf(column), source: sources.get(key) },
  ]);
  const follow = (name: string): string | undefined =>
    index.get(moved(keyOfPath([name], written.columns), moves) ?? WHOLE)?.column.name;
  const since = written.keyed ? withPrimaryKey({ doc, written }, []).doc : doc;
  const constraints = uniqueBy(
    [...(shape.tableConstraints ?? []), ...(withConstraints(since, follow).tableConstraints ?? [])],
    (one) => (one.constraintType === 'PRIMARY_KEY' ? '' : canonicalJson(one)),
  );
  const isOurLocation = doc.locationPath === written.location;
  return {
    doc: {
      ...withColumns(type, doc, columns),
      tablePartition: shape.tablePartition,
      tableType: shape.tableType,
      schemaDefinition:
        doc.tableType === shape.tableType && shape.tableType !== 'View' ? doc.schemaDefinition : shape.schemaDefinition,
      tableConstraints: constraints.length > 0 ? constraints : doc.tableConstraints && [],
      locationPath: isOurLocation ? shape.locationPath : doc.locationPath,
      fullPath: shape.fullPath,
      prefix: shape.prefix,
    },
    written: {
      ...written,
      ...{ found: undefined, foundCuration: undefined, identity: undefined, location: undefined, keyed: undefined },
      lastIdentity: written.identity,
      ownsStructure: false,
      columns: Object.fromEntries(known),
    },
    moves,
  };
}

/** How the metastore shows a table whose schema Spark keeps elsewhere. */
export function isPlaceholder([first, ...others]: Column[]): boolean {
  return others.length === 0 && first?.name === 'col' && first.dataType === 'ARRAY';
}

function bare(columns: Column[]): Column[] {
  return columns.map(({ description, displayName, tags, extension, fullyQualifiedName, children, ...column }) => ({
    ...column,
    ...(children && { children: bare(children) }),
  }));
}
