import { badRequest, notModelled } from '../errors.ts';
import type { Entity } from '../model.ts';
import { type Call, ok, type Reply, type Route, route } from '../router.ts';
import { SEARCH_FIELDS, SEARCH_LAG_MS, type Store } from '../store.ts';

const MAX_HITS = 10;
const INDEXES = new Map([
  ['table_search_index', 'table'],
  ['container_search_index', 'container'],
  ['topic_search_index', 'topic'],
  ['database_schema_search_index', 'databaseSchema'],
  ['database_search_index', 'database'],
  ['database_service_search_index', 'databaseService'],
]);

// `from` and `size` are accepted and ignored, as on the server.
export const searchRoutes: Route[] = [
  route('GET /search/fieldQuery?index&fieldName&fieldValue&deleted&from&size', search),
];

function search({ store, query }: Call): Reply {
  const index = query.get('index') ?? 'table_search_index';
  const [field, value] = [query.get('fieldName'), query.get('fieldValue')];
  if (field === null || value === null) throw badRequest('fieldName and fieldValue are required');
  const type = INDEXES.get(index);
  if (!type) throw notModelled(`the search index ${index}`);
  if (!SEARCH_FIELDS.includes(field)) throw notModelled(`searching by ${field}`);

  const pattern = wildcardPattern(value, field === 'fullyQualifiedName');
  const deleted = query.get('deleted') === 'true';
  const found = indexedEntities(store, type, value).filter((entity) => {
    const text = entity[field];
    return entity.deleted === deleted && typeof text === 'string' && pattern.test(text);
  });
  const hits = found
    .slice(0, MAX_HITS)
    .map((entity) => ({ _index: index, _id: entity.id, _source: { ...entity, entityType: type } }));
  return ok({ hits: { total: { value: found.length, relation: 'eq' }, hits } });
}

/** Each entity as it was a moment ago. */
function indexedEntities(store: Store, type: string, pattern: string): Entity[] {
  const horizon = store.now() - SEARCH_LAG_MS;
  return store
    .searchable(type, pattern)
    .flatMap((row) => row.indexed.findLast(({ at }) => at <= horizon)?.entity ?? []);
}

function wildcardPattern(value: string, ignoreCase: boolean): RegExp {
  const source = value.replace(/\\(.)|./gs, (character, escaped?: string) => {
    if (character === '*') return '.*';
    if (character === '?') return '.';
    return (escaped ?? character).replace(/[.*+?^${}()|[\]\\]/, '\\$&');
  });
  return new RegExp(`^${source}$`, ignoreCase ? 'is' : 's');
}
