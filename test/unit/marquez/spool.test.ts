import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { splitEvents, spooledEvents } from '../../../shared/sources/marquez/spool.ts';

async function collect(events: AsyncIterable<unknown>) {
  const all: unknown[] = [];
  for await (const event of events) all.push(event);
  return all;
}

it('finds the events that JSON.parse finds, wherever the chunks end', async () => {
  const awkwardText = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', '[', ']', 'é') });
  const event = fc.dictionary(awkwardText, fc.oneof(awkwardText, fc.jsonValue({ maxDepth: 2 })), { maxKeys: 3 });

  await fc.assert(
    fc.asyncProperty(fc.array(event), fc.integer({ min: 1, max: 40 }), async (events, size) => {
      const text = JSON.stringify({ events, totalCount: 1 });
      const chunks = text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [];

      expect(await collect(splitEvents(Readable.from(chunks)))).toEqual(JSON.parse(text).events);
    }),
    { seed: 7, numRuns: 200 },
  );
});

it('keeps characters of several bytes whole', async () => {
  const events = [{ sql: '€'.repeat(100_000) }];

  expect(await collect(spooledEvents(Readable.from(Buffer.from(JSON.stringify({ events })))))).toEqual(events);
});

it('fails on an answer that is cut short', async () => {
  await expect(collect(spooledEvents(Readable.from('{"events": [{}')))).rejects.toThrow(/cut short/);
});
