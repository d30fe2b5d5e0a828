import * as z from 'zod';

// An event cannot be dated after its own arrival. A source that does so has a wrong clock or time zone.

/** Synchronised clocks differ by less than this. */
const SKEW_MS = 500;

/** When the event arrived, in epoch ms. Stored in the data of events that may wait before they are applied. */
export const arrivedAt = z.int().positive().optional();

export function isAhead(stated: number, arrival: number): boolean {
  return stated > arrival + SKEW_MS;
}
