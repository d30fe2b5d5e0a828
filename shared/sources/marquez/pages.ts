import type { Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { messageOf } from '../../util/errors.ts';
import { spooledEvents } from './spool.ts';

export interface PageRange {
  /** Epoch milliseconds, inclusive. */
  since: number;
  /** Epoch milliseconds, exclusive. */
  until: number;
  pageSize?: number;
}

export interface EventPage {
  /** At most `pageSize`. An event that Marquez stored twice comes twice. */
  events: unknown[];
  /** Every event before this time has been yielded, so a later read may start here. */
  through: number;
  /** For a progress bar only: Marquez also counts job and dataset events, which it never lists. */
  total?: number;
}

export interface EventQuery {
  since: number;
  until: number;
  limit: number;
}

/** Gives the body of Marquez's answer: the oldest `limit` events of the range. */
export type ListEvents = (query: EventQuery) => Promise<Readable>;

const DEFAULT_PAGE_SIZE = 200;
const NO_LIMIT = 2 ** 31 - 1;

const listingSchema = z.object({ events: z.array(z.unknown()), totalCount: z.number().optional() });
const timedSchema = z.object({ eventTime: z.string() });

/**
 * Marquez orders by time alone, so events of one instant change places between requests and an offset loses some.
 * Pages are therefore cut between milliseconds: each millisecond is taken whole, from a single answer.
 */
export async function* readPages(list: ListEvents, range: PageRange): AsyncGenerator<EventPage> {
  const { until, pageSize = DEFAULT_PAGE_SIZE } = range;
  if (!Number.isInteger(pageSize) || pageSize < 1) throw new RangeError('The page size must be a positive integer');
  let through = range.since;
  let total: number | undefined;

  while (through < until) {
    const { events, totalCount } = await parseListing(await list({ since: through, until, limit: pageSize + 1 }));
    total ??= totalCount;
    if (events.length <= pageSize) return yield { events, through: until, total };

    const times = events.map(storedMillisecond);
    const last = Math.max(...times);
    if (times.some((time, index) => time < (times[index - 1] ?? through)) || last >= until) {
      throw new Error('Marquez listed events out of order, or outside the range of time asked for');
    }
    const wholeCount = times.indexOf(last);
    if (wholeCount > 0) {
      through = last;
      yield { events: events.slice(0, wholeCount), through, total };
    } else {
      for await (const page of readCrowdedMillisecond(list, last, pageSize)) yield { ...page, total };
      through = last + 1;
    }
  }
}

/** Reads a millisecond that is known to hold more than a page. */
async function* readCrowdedMillisecond(list: ListEvents, time: number, pageSize: number): AsyncGenerator<EventPage> {
  let events: unknown[] = [];
  let count = 0;
  for await (const event of spooledEvents(await list({ since: time, until: time + 1, limit: NO_LIMIT }))) {
    if (events.length === pageSize) {
      yield { events, through: time };
      events = [];
    }
    events.push(event);
    count += 1;
  }
  if (count <= pageSize) throw new Error(`Marquez no longer lists all its events of ${new Date(time).toISOString()}`);
  yield { events, through: time + 1 };
}

async function parseListing(body: Readable): Promise<z.infer<typeof listingSchema>> {
  const answer = await json(body).catch((error: unknown) => {
    throw new Error(`Marquez's list of events could not be read: ${messageOf(error)}`);
  });
  const listing = listingSchema.safeParse(answer);
  if (!listing.success) throw new Error("Marquez's answer holds no list of events");
  return listing.data;
}

/** The millisecond that Marquez files an event under: no zone means UTC, and its database rounds to microseconds. */
function storedMillisecond(event: unknown): number {
  const text = timedSchema.safeParse(event).data?.eventTime ?? '';
  const [, clock, fraction = '', zone = 'Z'] = /^(.+T[\d:]+)(?:\.(\d+))?(Z|[+-][\d:]+)?(?:\[.+\])?$/.exec(text) ?? [];
  const microseconds = Math.round(Number(fraction.padEnd(9, '0').slice(0, 9)) / 1000);
  const time = Date.parse(clock + zone) + Math.floor(microseconds / 1000);
  if (Number.isNaN(time)) throw new Error(`Marquez listed an event whose eventTime cannot be read: "${text}"`);
  return time;
}
