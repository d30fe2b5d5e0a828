import { LRUCache } from 'lru-cache';
import type { Read, Row } from './store.ts';

const LARGE_CLAIM = 100_000;
/** No reader mutates these values, so all that are given one row share one parse. */
const READ_ONLY: ReadonlySet<Read['collection']> = new Set(['claims', 'mentions', 'bindings'] as const);

const parsed = new WeakMap<Row, unknown>();
const largeClaims = new LRUCache<string, WeakRef<{ json: string; value: unknown }>>({ max: 100 });

export function valueIn(collection: Read['collection'], row: Row): unknown {
  if (!READ_ONLY.has(collection)) return JSON.parse(row.json);
  if (row.json.length >= LARGE_CLAIM) return largeValueIn(row);
  return parsed.get(row) ?? parsed.set(row, JSON.parse(row.json)).get(row);
}

/** A claim on 10,000 tables is read for each of them, so it is even shared between reads. */
function largeValueIn({ key, json }: Row): unknown {
  const known = largeClaims.get(key)?.deref();
  if (known?.json === json) return known.value;
  const large = { json, value: JSON.parse(json) };
  largeClaims.set(key, new WeakRef(large));
  return large.value;
}
