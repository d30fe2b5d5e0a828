import { url } from './api.ts';
import type { CatalogReader } from './catalog.ts';
import type { Entity } from './entities.ts';

const PAGE_SIZE = 250;
/** About this many listed tables cost as much as the calls for one. */
const LISTED_FOR_EACH = 20;

interface Page {
  data: Entity[];
  paging?: { total?: number; after?: string };
}

/**
 * Shows `visit` the live tables that fit a query, a page at a time, in place of calls for `wanted` tables. Returns
 * whether it has seen them all. It gives up if there are too many for that to pay, or if a page fails.
 */
export async function visitTables(
  catalog: Pick<CatalogReader, 'get'>,
  query: string,
  wanted: number,
  visit: (tables: Entity[]) => unknown,
): Promise<boolean> {
  const most = wanted * LISTED_FOR_EACH;
  for (let after = ''; ; ) {
    const path = `/tables?limit=${Math.min(most, PAGE_SIZE)}${query}${after}`;
    // The calls for single tables then meet the failure, and each knows what to make of it.
    const page = await catalog.get<Page>(path).catch(() => undefined);
    if (!page?.paging) return false;
    await visit(page.data);
    if (!page.paging.after) return true;
    if ((page.paging.total ?? Infinity) > most) return false;
    after = url`&after=${page.paging.after}`;
  }
}
