import { flatten, partsOf } from '../entities/parts.ts';
import { badRequest, notModelled, unhandled } from '../errors.ts';
import type { ColumnMapping, LineageDetails, Row } from '../model.ts';
import { type Include, referenceTo, type Store } from '../store.ts';

const END_TYPES = [
  'table',
  'container',
  'topic',
  'dashboard',
  'mlmodel',
  'apiEndpoint',
  'pipeline',
  'database',
  'databaseSchema',
];
const TYPES_WITH_COLUMNS = ['table', 'container', 'topic'];

export function edgeKey(fromId: string, toId: string): string {
  return `${fromId} ${toId}`;
}

export function endWithId(store: Store, type: string, id: string, include?: Include): Row {
  return store.withId(endType(type), id, include);
}

export function endNamed(store: Store, type: string, fqn: string, include?: Include): Row {
  return store.named(endType(type), fqn, include);
}

function endType(type: string): string {
  if (!END_TYPES.includes(type)) throw notModelled(`lineage of a ${type}`);
  return type;
}

/** An edge's details as the server stores them. Mappings of unknown columns are dropped without a word. */
export function storedDetails(store: Store, from: Row, to: Row, sent: LineageDetails): LineageDetails {
  if (sent.pipeline && sent.pipeline.type !== 'pipeline') throw badRequest(`A ${sent.pipeline.type} is no pipeline`);
  return {
    ...sent,
    source: sent.source ?? 'Manual',
    pipeline: sent.pipeline && referenceTo(store.withId('pipeline', sent.pipeline.id)),
    columnsLineage: knownMappings(from, to, sent.columnsLineage ?? []),
  };
}

function knownMappings(from: Row, to: Row, mappings: ColumnMapping[]): ColumnMapping[] {
  const [sources, targets] = [columnNames(from), columnNames(to)];
  return mappings.flatMap((mapping) => {
    if (mapping.toColumn === undefined) throw unhandled('A column mapping has no toColumn');
    const fromColumns = (mapping.fromColumns ?? []).filter((name) => sources.has(name));
    return targets.has(mapping.toColumn) && fromColumns.length > 0 ? [{ ...mapping, fromColumns }] : [];
  });
}

/** Each column under its full name, and under its bare one. */
function columnNames({ kind, entity }: Row): Set<string> {
  const columns = TYPES_WITH_COLUMNS.includes(kind.type) ? flatten(partsOf(entity)) : [];
  const prefixLength = entity.fullyQualifiedName.length + 1;
  return new Set(columns.flatMap(({ fullyQualifiedName: name = '' }) => [name, name.slice(prefixLength)]));
}
