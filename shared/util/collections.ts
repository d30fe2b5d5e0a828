import { createHash } from 'node:crypto';

export function unique<Item>(items: Iterable<Item>): Item[] {
  return [...new Set(items)];
}

/** The first item of each key. */
export function uniqueBy<Item>(items: Iterable<Item>, keyOf: (item: Item) => string): Item[] {
  const seen = new Set<string>();
  return [...items].filter((item) => seen.size < seen.add(keyOf(item)).size);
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

/** Copies only what is out of order. */
function withSortedKeys(value: unknown): unknown {
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) {
    const items = value.map(withSortedKeys);
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (hasToJson(value)) return withSortedKeys(value.toJSON());
  const members = value as Record<string, unknown>;
  const keys = Object.keys(members);
  const isSorted = keys.every((key, index) => index === 0 || (keys[index - 1] as string) < key);
  if (!isSorted) keys.sort();
  const inner = keys.map((key) => withSortedKeys(members[key]));
  if (isSorted && keys.every((key, index) => inner[index] === members[key])) return value;
  const sorted: Record<string, unknown> = keys.includes('__proto__') ? Object.create(null) : {};
  for (let index = 0; index < keys.length; index++) sorted[keys[index] as string] = inner[index];
  return sorted;
}

function hasToJson(value: object): value is { toJSON(): unknown } {
  return typeof (value as { toJSON?: unknown }).toJSON === 'function';
}

/** Equal as JSON: key order and undefined members do not count. */
export function sameJson(one: unknown, other: unknown): boolean {
  if (one === other) return true;
  const [left, right] = [asJson(one), asJson(other)];
  if (left === null || right === null || typeof left !== 'object' || typeof right !== 'object') return left === right;
  if (!Array.isArray(left) && !Array.isArray(right))
    return sameMembers(left as Record<string, unknown>, right as Record<string, unknown>);
  if (!Array.isArray(left) || !Array.isArray(right) || left.length !== right.length) return false;
  for (let index = 0; index < left.length; index++) if (!sameJson(left[index], right[index])) return false;
  return true;
}

function asJson(value: unknown): unknown {
  if (typeof value === 'number') return Number.isFinite(value) ? value : null;
  return value && typeof value === 'object' && hasToJson(value) ? value.toJSON() : (value ?? null);
}

function sameMembers(one: Record<string, unknown>, other: Record<string, unknown>): boolean {
  let unmatched = 0;
  for (const key of Object.keys(one)) {
    if (one[key] === undefined) continue;
    if (!Object.hasOwn(other, key) || other[key] === undefined || !sameJson(one[key], other[key])) return false;
    unmatched--;
  }
  for (const key of Object.keys(other)) if (other[key] !== undefined) unmatched++;
  return unmatched === 0;
}

export function memoized<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const found = known.get(key);
    if (found !== undefined || known.has(key)) return found as Value;
    const value = compute(key);
    known.set(key, value);
    return value;
  };
}

/** The members that pass the test. It avoids `Object.entries`, which is several times slower on a large object. */
export function pickBy<Value>(
  members: Record<string, Value>,
  test: (key: string, value: Value) => boolean,
): Record<string, Value> {
  return Object.fromEntries(
    Object.keys(members)
      .filter((key) => test(key, members[key] as Value))
      .map((key) => [key, members[key] as Value]),
  );
}

export function digest(value: unknown): string {
  return createHash('sha256').update(canonicalJson(value)).digest('base64url').slice(0, 22);
}

/** Whether `whole` has all that `part` has, at any depth. It may have more members, such as a server's defaults. */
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

/** Waits for every task before it throws, so that none keeps running after its batch has failed. */
export async function allOf<Item>(items: Iterable<Item>, task: (item: Item) => Promise<void>): Promise<void> {
  const results = await Promise.allSettled([...items].map(task));
  for (const result of results) if (result.status === 'rejected') throw result.reason;
}

/** Changes the numbers under these keys, at any depth. */
export function withTimesMoved<State>(state: State, keys: string[], move: (time: number) => number): State {
  return JSON.parse(JSON.stringify(state), (key, value: unknown) =>
    typeof value === 'number' && keys.includes(key) ? move(value) : value,
  ) as State;
}
