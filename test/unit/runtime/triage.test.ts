import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { HttpTransport } from '../../../shared/catalog/transport.ts';
import { Stuck, Suspect, Unavailable } from '../../../shared/util/errors.ts';
import { listening } from '../../support/gateway.ts';

afterEach(() => void vi.useRealTimers());

/** A catalog that breaks the calls whose path has the word, and knows no entity. */
async function catalogThatBreaks(word: { current: string }) {
  vi.useFakeTimers({ toFake: ['Date'] });
  const url = await listening((request, response) =>
    request.url?.includes(word.current) ? request.socket.destroy() : response.writeHead(404).end('{}'),
  );
  const transport = new HttpTransport({ url, token: 'token' });
  onTestFinished(() => transport.close());
  return async (name: string, afterMs = 0) => {
    vi.advanceTimersByTime(afterMs);
    const reply = transport.send({ method: 'GET', path: `/tables/name/${name}` });
    return reply.then(
      ({ status }) => status,
      (error) => error.constructor,
    );
  };
}

it('calls one entity stuck once it has failed for ten seconds while others are answered', async () => {
  const word = { current: 'orders' };
  const read = await catalogThatBreaks(word);
  expect([await read('orders'), await read('orders', 9000), await read('orders', 1000)]).toEqual([
    Suspect,
    Suspect,
    Stuck,
  ]);
  expect([await read('items'), await read('orders')]).toEqual([404, Stuck]);
  word.current = 'nothing';
  expect(await read('orders')).toBe(404);
  word.current = 'orders';
  expect(await read('orders')).toBe(Suspect);
});

it('never counts the time of an outage against one entity', async () => {
  const word = { current: 'orders' };
  const read = await catalogThatBreaks(word);
  expect(await read('orders')).toBe(Suspect);
  word.current = '/';
  expect([await read('orders', 60_000), await read('orders', 60_000)]).toEqual([Unavailable, Unavailable]);
  word.current = 'orders';
  expect(await read('orders')).toBe(Suspect);
});
