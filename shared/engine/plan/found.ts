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
import type { Draft, FoundStructure, LastApplied } from '../../ownership/last-applied.ts';
import { digestOf } from '../../ownership/ownership.ts';
import { canonicalJson, uniqueBy } from '../../util/collections.ts';
import { isNullability, othersCuration } from './kept.ts';
import { withConstraints, withPrimaryKey } from './keys.ts';

/** We made the entity, and no connector has written it since. */
export function isOnlyOurs({ created, sourceHash }: LastApplied): boolean {
  return created && sourceHash === undefined;
}

/** Stores the structure as found, unless it is ours or already stored. Call it before changing the structure. */
export function withFound({ doc, lastApplied }: Draft): Draft {
  if (lastApplied.found || isOnlyOurs(lastApplied)) return { doc, lastApplied };
  const { tablePartition, tableConstraints, tableType, schemaDefinition, locationPath, fullPath, prefix } = doc;
  const found: FoundStructure = {
    ...{ tablePartition, tableConstraints, tableType, schemaDefinition, fullPath, prefix },
    locationPath: locationPath === lastApplied.location ? undefined : locationPath,
    columns: bare(columnsOf(lastApplied.entity.type, doc)),
  };
  const columns = Object.entries(lastApplied.columns).map(([key, known]) => [key, { ...known, found: key }]);
  const curation = Object.entries(othersCuration({ doc, lastApplied }).slots).map(([slot, value]) => [
    slot,
    digestOf(value),
  ]);
  const foundCuration = lastApplied.foundCuration ?? Object.fromEntries(curation);
  return { doc, lastApplied: { ...lastApplied, found, foundCuration, columns: Object.fromEntries(columns) } };
}

/** Restores the structure as it was found. Each surviving column keeps its current curation. */
export function asFound(
  { doc, lastApplied }: Draft,
  { columns: original, ...shape }: FoundStructure,
): Draft & { moves: ColumnMoves } {
  const { type } = lastApplied.entity;
  const columns = structuredClone(original);
  const index = new Map(indexColumns(columns).map((entry) => [entry.key, entry]));
  const claimed = new Set(Object.values(lastApplied.columns).map((known) => known.found));
  const moves: ColumnMoves = {};
  const sources = new Map<ColumnKey, KnownColumn['source']>();
  for (const { key, column: observed } of indexColumns(columnsOf(type, doc))) {
    const target = index.get(lastApplied.columns[key]?.found ?? (claimed.has(key) ? WHOLE : key));
    if (target?.key !== key) moves[key] = target?.key ?? null;
    if (!target) continue;
    const { source } = lastApplied.columns[key] ?? {};
    sources.set(target.key, source && { ...source, id: idOf(source), name: target.column.name });
    const { description, displayName, tags, extension, constraint } = observed;
    Object.assign(target.column, { description, tags, extension }, !isNullability(constraint) && { constraint });
    target.column.displayName = displayName === observed.name ? target.column.name : displayName;
    if (target.key === key && target.column.name === observed.name)
      target.column.fullyQualifiedName = observed.fullyQualifiedName;
  }

  const known = [...index].map(([key, { suffix, column }]) => [
    key,
    { suffix, signature: signatureOf(column), source: sources.get(key) },
  ]);
  const follow = (name: string): string | undefined =>
    index.get(moved(keyOfPath([name], lastApplied.columns), moves) ?? WHOLE)?.column.name;
  const since = lastApplied.keyed ? withPrimaryKey({ doc, lastApplied }, []).doc : doc;
  const constraints = uniqueBy(
    [...(shape.tableConstraints ?? []), ...(withConstraints(since, follow).tableConstraints ?? [])],
    (one) => (one.constraintType === 'PRIMARY_KEY' ? '' : canonicalJson(one)),
  );
  const isOurLocation = doc.locationPath === lastApplied.location;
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
    lastApplied: {
      ...lastApplied,
      ...{ found: undefined, foundCuration: undefined, identity: undefined, location: undefined, keyed: undefined },
      lastIdentity: lastApplied.identity,
      ownsStructure: false,
      columns: Object.fromEntries(known),
    },
    moves,
  };
}

/** Whether this is the lone `col` array that the metastore shows for a table whose schema Spark keeps elsewhere. */
export function isPlaceholder([first, ...others]: Column[]): boolean {
  return others.length === 0 && first?.name === 'col' && first.dataType === 'ARRAY';
}

function bare(columns: Column[]): Column[] {
  return columns.map(({ description, displayName, tags, extension, fullyQualifiedName, children, ...column }) => ({
    ...column,
    ...(children && { children: bare(children) }),
  }));
}
