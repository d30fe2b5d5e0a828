import { createHash } from 'node:crypto';

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** The first item of each key. */
export function uniqueBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Item[] {
  return [...groupBy(items, keyOf).values()].map((group) => group[0]);
}

export function groupBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Map<string, [Item, ...Item[]]> {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function chunksOf<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

/** An order that is the same in every locale. */
export function byText(one: string, other: string): number {
  return one < other ? -1 : one > other ? 1 : 0;
}

/** JSON with sorted keys, so that equal values have equal text. Stored digests rest on this very text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(withSortedKeys(value ?? null));
}

function withSortedKeys(value: unknown): unknown {
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if ('toJSON' in value && typeof value.toJSON === 'function') return withSortedKeys(value.toJSON());
  const keys = Object.keys(value).sort();
  const sorted: Record<string, unknown> = keys.includes('__proto__') ? Object.create(null) : {};
  for (const key of keys) sorted[key] = withSortedKeys((value as Record<string, unknown>)[key]);
  return sorted;
}

/** Equal as JSON: key order and undefined members do not count. */
export function sameJson(one: unknown, other: unknown): boolean {
  if ((one ?? null) === (other ?? null)) return true;
  return JSON.stringify(one) === JSON.stringify(other) || canonicalJson(one) === canonicalJson(other);
}

export function digest(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64url').slice(0, 22);
}

/** Whether `whole` has all that `part` has, at any depth. It may have more members, as a server's defaults are. */
export function isPartOf(part: unknown, whole: unknown): boolean {
  if (part === undefined) return true;
  if (Array.isArray(part)) {
    const items = (whole ?? []) as unknown[];
    return (
      Array.isArray(items) && items.length === part.length && part.every((item, index) => isPartOf(item, items[index]))
    );
  }
  if (part === null || typeof part !== 'object' || whole === null || typeof whole !== 'object') return part === whole;
  return Object.entries(part).every(([key, value]) => isPartOf(value, (whole as Record<string, unknown>)[key]));
}

/** Lets every task end before it throws, so that none goes on behind a batch that was given up. */
export async function allOf<Item>(items: Iterable<Item>, task: (item: Item) => Promise<void>): Promise<void> {
  const results = await Promise.allSettled([...items].map(task));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}
