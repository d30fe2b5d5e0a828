import { badRequest } from '../errors.ts';
import type { Fields, Kind, Row } from '../model.ts';
import { normalize } from '../names.ts';
import { type Call, includeOf, integerParameter } from '../router.ts';
import { isIncluded } from '../store.ts';
import { requestedFields, view } from './view.ts';

const DEFAULT_LIMIT = 10;
const MAX_LIMIT = 1_000_000;

/** One page of entities, in order of name. */
export function list(call: Call, kind: Kind): Fields {
  const fields = requestedFields(call, kind);
  const include = includeOf(call);
  const limit = integerParameter(call, 'limit', MAX_LIMIT, DEFAULT_LIMIT);
  const rows = call.store
    .all(kind.type)
    .filter((row) => isIncluded(row, include) && passesFilters(call.query, row))
    .sort((left, right) => (positionOf(left) < positionOf(right) ? -1 : 1));
  const page = pageOf(rows, limit, call.query);
  const [first, last] = [page[0], page.at(-1)];
  return {
    data: page.map((row) => view(call, row, fields)),
    paging: {
      total: rows.length,
      before: first && first !== rows[0] ? cursorAt(first) : undefined,
      after: last && last !== rows.at(-1) ? cursorAt(last) : undefined,
    },
  };
}

function passesFilters(query: URLSearchParams, { kind, entity }: Row): boolean {
  const link = query.get('entityLink');
  if (link && entity.entityLink !== link) {
    const isBelow = String(entity.entityLink).startsWith(`${link.slice(0, -1)}::`);
    if (!isBelow || query.get('includeAllTests') !== 'true') return false;
  }
  return kind.filters.every((filter) => {
    const prefix = query.get(filter);
    return prefix === null || entity.fullyQualifiedName.startsWith(`${normalize(prefix)}.`);
  });
}

function pageOf(rows: Row[], limit: number, query: URLSearchParams): Row[] {
  const [before, after] = ['before', 'after'].map((name) => Buffer.from(query.get(name) ?? '', 'base64url').toString());
  if (before && after) throw badRequest('Only one of before and after may be given');
  if (!before) return rows.filter((row) => positionOf(row) > (after ?? '')).slice(0, limit);
  const earlier = rows.filter((row) => positionOf(row) < before);
  return earlier.slice(Math.max(earlier.length - limit, 0));
}

function positionOf({ entity }: Row): string {
  return `${entity.name}\n${entity.id}`;
}

function cursorAt(row: Row): string {
  return Buffer.from(positionOf(row)).toString('base64url');
}
