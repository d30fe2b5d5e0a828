import { badRequest } from '../errors.ts';
import type { Fields, Kind, Row } from '../model.ts';
import { normalize } from '../names.ts';
import { type Call, includeOf, integerParameter } from '../router.ts';
import { isIncluded, positionOf } from '../store.ts';
import { requestedFields, view } from './view.ts';

const DEFAULT_LIMIT = 10;
const MAX_LIMIT = 1_000_000;

/** One page of entities, in order of name. */
export function list(call: Call, kind: Kind): Fields {
  const fields = requestedFields(call, kind);
  const include = includeOf(call);
  const limit = integerParameter(call, 'limit', MAX_LIMIT, DEFAULT_LIMIT);
  const passes = filterOf(call.query, kind);
  const rows = call.store.byPosition(kind.type).filter((row) => isIncluded(row, include) && passes(row));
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

function filterOf(query: URLSearchParams, kind: Kind): (row: Row) => boolean {
  const link = query.get('entityLink');
  const below = query.get('includeAllTests') === 'true' && `${link?.slice(0, -1)}::`;
  const prefixes = kind.filters.flatMap((filter) => query.get(filter) ?? []).map((prefix) => `${normalize(prefix)}.`);
  return ({ entity }) =>
    (!link || entity.entityLink === link || (below !== false && String(entity.entityLink).startsWith(below))) &&
    prefixes.every((prefix) => entity.fullyQualifiedName.startsWith(prefix));
}

function pageOf(rows: Row[], limit: number, query: URLSearchParams): Row[] {
  const [before, after] = ['before', 'after'].map((name) => Buffer.from(query.get(name) ?? '', 'base64url').toString());
  if (before && after) throw badRequest('Only one of before and after may be given');
  if (!before) return rows.filter((row) => positionOf(row) > (after ?? '')).slice(0, limit);
  const earlier = rows.filter((row) => positionOf(row) < before);
  return earlier.slice(Math.max(earlier.length - limit, 0));
}

function cursorAt(row: Row): string {
  return Buffer.from(positionOf(row)).toString('base64url');
}
