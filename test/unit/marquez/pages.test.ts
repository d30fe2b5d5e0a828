import fc from 'fast-check';
import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import { openMarquez } from '../../../shared/sources/marquez/client.ts';
import type { EventPage, PageRange } from '../../../shared/sources/marquez/pages.ts';
import { startMarquez } from '../../support/marquez.ts';

const START = Date.parse('2026-03-01T12:00:00Z');
const ALL_TIME = { since: 0, until: Date.parse('2040-01-01T00:00:00Z') };

const server = await startMarquez();
const marquez = openMarquez({ url: server.url });
beforeEach(() => server.clear());
afterAll(() => Promise.all([marquez.close(), server.close()]));

function runEvent(id: number, eventTime: string) {
  return { eventTime, run: { runId: String(id) }, job: { namespace: 'n', name: 'j' } };
}

function crowd(count: number) {
  return Array.from({ length: count }, (_, id) => runEvent(id, '2026-03-01T12:00:00.000123Z'));
}

function idsIn(pages: EventPage[]) {
  return pages.flatMap((page) => page.events.map((event) => Number((event as ReturnType<typeof runEvent>).run.runId)));
}

function ascending(numbers: number[]) {
  return numbers.toSorted((a, b) => a - b);
}

async function read(range: PageRange) {
  const pages: EventPage[] = [];
  for await (const page of marquez.pages(range)) pages.push(page);
  return pages;
}

describe('paging through Marquez', () => {
  it('yields each stored event once, oldest first, and never checkpoints past one still to come', async () => {
    const stored = fc.record({
      microsecond: fc.oneof(fc.constantFrom(0, 999, 1000, 5000), fc.nat(9999)),
      zone: fc.constantFrom(['12', 'Z'], ['12', ''], ['14', '+02:00'], ['07', '-05:00']),
      copies: fc.constantFrom(1, 1, 1, 2),
      isRunEvent: fc.constantFrom(true, true, true, false),
    });
    const range = fc.record({ from: fc.nat(2), to: fc.integer({ min: 3, max: 11 }), extra: fc.nat(7) });

    await fc.assert(
      fc.asyncProperty(fc.array(stored, { maxLength: 40, size: 'max' }), range, async (rows, { from, to, extra }) => {
        server.clear();
        const expected: number[] = [];
        rows.forEach(({ microsecond, zone: [hour, offset], copies, isRunEvent }, id) => {
          const event = runEvent(id, `2026-03-01T${hour}:00:00.${String(microsecond).padStart(6, '0')}${offset}`);
          server.store(Array(copies).fill(isRunEvent ? event : { ...event, run: undefined }));
          const inRange = from * 1000 <= microsecond && microsecond < to * 1000;
          if (isRunEvent && inRange) expected.push(...Array(copies).fill(id));
        });
        const timeOf = (id: number) => rows[id]?.microsecond ?? Number.NaN;

        const pages = await read({ since: START + from, until: START + to, pageSize: 1 + extra });

        const times = idsIn(pages).map(timeOf);
        expect(ascending(idsIn(pages))).toEqual(expected);
        expect(times).toEqual(ascending(times));
        expect(pages.at(-1)?.through).toBe(START + to);
        pages.forEach(({ events, through }, index) => {
          const earliestToCome = Math.min(...idsIn(pages.slice(index + 1)).map(timeOf));
          expect(earliestToCome).toBeGreaterThanOrEqual((through - START) * 1000);
          expect(events.length).toBeLessThanOrEqual(1 + extra);
        });
      }),
      { seed: 20_260_301, numRuns: 200 },
    );
  });

  it('reads thousands of events of one instant in small pages and three requests', async () => {
    server.store(crowd(5000));

    const pages = await read({ ...ALL_TIME, pageSize: 100 });

    expect(ascending(idsIn(pages))).toEqual([...Array(5000).keys()]);
    expect(Math.max(...pages.map(({ events }) => events.length))).toBe(100);
    expect(server.requests).toHaveLength(3);
  });

  it('loses nothing when a read stops inside an instant and resumes from its checkpoint', async () => {
    server.store(crowd(10));
    let since = 0;
    for await (const page of marquez.pages({ ...ALL_TIME, pageSize: 3 })) {
      since = page.through;
      break;
    }

    expect(since).toBe(START);
    expect(ascending(idsIn(await read({ ...ALL_TIME, since })))).toEqual([...Array(10).keys()]);
  });

  it('does not repeat an event whose nanoseconds round up into the next millisecond', async () => {
    const times = ['00Z', '00.000999600Z', '00.001000100Z', '01Z'];
    server.store(times.map((time, id) => runEvent(id, `2026-03-01T12:00:${time}`)));

    expect(ascending(idsIn(await read({ ...ALL_TIME, pageSize: 2 })))).toEqual([0, 1, 2, 3]);
  });

  it('reads past 2030, and keeps the first count as its estimate', async () => {
    server.store([2029, 2031, 2032].map((year) => runEvent(year, `${year}-01-01T00:00:00Z`)));
    server.store([{ eventTime: '2029-06-01T00:00:00Z', dataset: { namespace: 'n', name: 'd' } }]);

    const pages = await read({ ...ALL_TIME, pageSize: 1 });

    expect(idsIn(pages)).toEqual([2029, 2031, 2032]);
    expect(pages.map(({ total }) => total)).toEqual([4, 4, 4]);
  });

  it('moves the checkpoint over a range with no events', async () => {
    expect(await read(ALL_TIME)).toEqual([{ events: [], through: ALL_TIME.until, total: 0 }]);
  });

  it.each([
    ['an error', 500, 'database is down', /answered 500 database is down/],
    ['a web page', 200, '<html></html>', /could not be read/],
    ['other JSON', 200, '{}', /no list of events/],
    ['an event with no time', 200, '{"events": [{}, {}]}', /eventTime cannot be read/],
    ['the same page whatever is asked', 200, JSON.stringify({ events: crowd(2) }), /outside the range/],
  ])('fails when the server answers with %s', async (_, status, body, reason) => {
    server.intercept = () => ({ status, body });

    await expect(read({ ...ALL_TIME, pageSize: 1 })).rejects.toThrow(reason);
  });

  it('fails when the answer for a crowded instant lacks events that were seen', async () => {
    server.store(crowd(5));
    server.intercept = () => (server.requests.length === 2 ? { status: 200, body: '<html></html>' } : undefined);

    await expect(read({ ...ALL_TIME, pageSize: 2 })).rejects.toThrow(/no longer lists/);
  });

  it('refuses a page size of zero', async () => {
    await expect(read({ ...ALL_TIME, pageSize: 0 })).rejects.toThrow(/page size/);
  });
});
