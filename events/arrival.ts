import * as z from 'zod';

// Nothing can have happened after we heard of it. A source that says so has a wrong clock or time zone.

/** Clocks that are kept in step differ by less. */
const SKEW_MS = 500;

/** In epoch ms. Lakeline notes it in the data of an event that may wait before it is applied. */
export const arrivedAt = z.int().positive().optional();

export function isAhead(stated: number, arrival: number): boolean {
  return stated > arrival + SKEW_MS;
}
