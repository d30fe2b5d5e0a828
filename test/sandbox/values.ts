import { isDeepStrictEqual } from 'node:util';
import type { Fields } from './model.ts';

/** A deep copy, without undefined members. */
export function copy<T>(value: T): T {
  return JSON.parse(JSON.stringify(value));
}

export function isEmpty(value: unknown): boolean {
  if (value === undefined || value === null || value === '') return true;
  return typeof value === 'object' && Object.keys(value).length === 0;
}

/** Equality in which an absent value and an empty one are alike. */
export function same(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (isEmpty(left) || isEmpty(right)) return isEmpty(left) && isEmpty(right);
  return isDeepStrictEqual(copy(left), copy(right));
}

export function firstRepeated(values: string[]): string | undefined {
  const seen = new Set<string>();
  return values.find((value) => seen.size === seen.add(value).size);
}

export function uniqueBy<T>(items: T[], key: (item: T) => string): T[] {
  const seen = new Set<string>();
  return items.filter((item) => seen.size < seen.add(key(item)).size);
}

/** The server reads a null member as an absent one, except among custom property values. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== 'object' || value === null) return value;
  const kept: Fields = {};
  for (const [key, member] of Object.entries(value)) {
    if (member !== null) kept[key] = key === 'extension' ? member : withoutNulls(member);
  }
  return kept;
}
