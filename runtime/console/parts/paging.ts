import { setImmediate as nextTurn } from 'node:timers/promises';
import { html } from 'hono/html';
import type { Collection } from '../../../shared/ledger/collection.ts';
import type { Ledger } from '../../../shared/ledger/ledger.ts';
import type { Row } from '../../../shared/ledger/store.ts';
import { type Html, number } from './parts.ts';
import type { Parameters, Visit } from './visit.ts';

export const PAGE_SIZE = 50;
const ROWS_AT_ONCE = 500;
/** One request scans no more rows than this, however large the collection. */
const MOST_ROWS_SEARCHED = 20_000;
const MOST_WORDS = 10;

/** Makes a test of whether some texts together contain every word of the search, in any letter case. */
export function matcher(search: string): (...texts: (string | undefined)[]) => boolean {
  const words = search.toLowerCase().match(/\S+/g)?.slice(0, MOST_WORDS) ?? [];
  return (...texts): boolean => {
    const whole = words.length > 0 ? texts.join('\n').toLowerCase() : '';
    return words.every((word) => whole.includes(word));
  };
}

/** The page of a list that the visit asks for, and links to the pages beside it. */
export function pageOf<Item>(visit: Visit, page: string, all: Item[], kept: Parameters = {}): [Item[], Html] {
  const last = Math.max(1, Math.ceil(all.length / PAGE_SIZE));
  const current = Math.min(last, Math.max(1, Number.parseInt(visit.text('page'), 10) || 1));
  const start = (current - 1) * PAGE_SIZE;
  const items = all.slice(start, start + PAGE_SIZE);
  const link = (to: number, label: string): Html | false =>
    to >= 1 && to <= last && html`<a href="${visit.to(page, { ...kept, q: visit.text('q'), page: to })}">${label}</a>`;
  const range = `${number(start + 1)}–${number(start + items.length)} of ${number(all.length)}`;
  const links = html`<nav class="pager" aria-label="More">${link(current - 1, '← Previous')}<span>${range}</span>${link(current + 1, 'Next →')}</nav>`;
  return [items, last > 1 ? links : html``];
}

export interface Stretch<Item> {
  items: Item[];
  /** The key after which to go on, if there are more rows. */
  next?: string;
}

/** Reads a collection from the key `after` on, until `pick` has accepted `most` rows. */
export async function stretchOf<Value, Item>(
  ledger: Ledger,
  collection: Collection<Value>,
  { after, most }: { after: string; most: number },
  pick: (row: Row) => Item | undefined,
): Promise<Stretch<Item>> {
  const items: Item[] = [];
  // PostgreSQL rejects NUL in text.
  let next = after.replaceAll('\0', '');
  for (let searched = 0, limit = most + 1; searched < MOST_ROWS_SEARCHED; limit = ROWS_AT_ONCE) {
    const rows = await ledger.store.page(collection.name, next, limit);
    for (const row of rows) {
      const item = pick(row);
      if (item !== undefined && items.length === most) return { items, next };
      if (item !== undefined) items.push(item);
      next = row.key;
    }
    if (rows.length < limit) return { items };
    searched += rows.length;
    // SQLite is synchronous, so yield to the event loop between pages.
    await nextTurn();
  }
  return { items, next };
}

export function stretchLinks(visit: Visit, page: string, next: string | undefined, labels: [string, string]): Html {
  const q = visit.text('q');
  const back = visit.text('after') !== '' && html`<a href="${visit.to(page, { q })}">← ${labels[0]}</a>`;
  const on = next !== undefined && html`<a href="${visit.to(page, { q, after: next })}">${labels[1]} →</a>`;
  return back || on ? html`<nav class="pager" aria-label="More">${back}${on}</nav>` : html``;
}
