import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { withRetries } from '../../../runtime/invocation/retries.ts';
import { Throttle } from '../../../shared/catalog/throttle.ts';
import { HttpTransport } from '../../../shared/catalog/transport.ts';
import { Throttled } from '../../../shared/util/errors.ts';

/** A throttle on a clock that only its calls move. */
function throttled(most = 16) {
  let now = 0;
  const throttle = new Throttle(most, () => now);
  async function calls(count: number, tookMs: number, busy = false) {
    for (let made = 0; made < count; made++) {
      await throttle.run(
        async () => (now += tookMs),
        () => busy,
      );
    }
    return throttle.callsAtOnce;
  }
  return { throttle, calls, tick: () => now++ };
}

describe('calls in flight', () => {
  it('never pass the bound, and a burst of refusals halves it once', async () => {
    const { throttle, tick } = throttled(8);
    let [inFlight, most] = [0, 0];
    const call = async () => {
      most = Math.max(most, ++inFlight);
      await nextTurn();
      tick();
      inFlight--;
    };
    const burst = (count: number, busy: boolean) =>
      Promise.all(Array.from({ length: count }, () => throttle.run(call, () => busy)));
    await burst(50, false);
    expect(most).toBe(8);
    await burst(8, true);
    expect(throttle.callsAtOnce).toBe(4);
  });

  it('fall to one while the catalog stays busy, and come back when it recovers', async () => {
    const { calls } = throttled();
    expect(await calls(10, 5, true)).toBe(1);
    expect(await calls(200, 5)).toBe(16);
  });

  it('fall when answers get slower, but not for one slow answer or a catalog that is always slow', async () => {
    const { calls } = throttled();
    await calls(50, 20);
    expect(await calls(1, 400)).toBe(16);
    expect(await calls(20, 400)).toBe(1);
    expect(await calls(2000, 400)).toBe(16);
    expect(await throttled().calls(100, 2000)).toBe(16);
  });
});

describe('Retry-After', () => {
  async function busyOnce(retryAfter: string) {
    const arrivals: number[] = [];
    const server = createServer((_request, response) => {
      response.writeHead(arrivals.push(Date.now()) === 1 ? 429 : 200, { 'retry-after': retryAfter }).end('{}');
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    const transport = new HttpTransport({ url, token: 'token' });
    onTestFinished(() => transport.close().then(() => void server.close()));
    return { arrivals, ask: () => transport.send({ method: 'GET', path: '/tables' }) };
  }

  it('keeps every other call of the process away, for a minute at most', async () => {
    const { arrivals, ask } = await busyOnce('86400');
    await expect(ask()).rejects.toMatchObject({ retryAfterMs: 60_000 });
    await expect(ask()).rejects.toBeInstanceOf(Throttled);
    expect(arrivals).toHaveLength(1);
  });

  it('is waited out by an event', async () => {
    const { arrivals, ask } = await busyOnce('1');
    expect(await withRetries(ask, { waitUntil: new AbortController().signal })).toMatchObject({ status: 200 });
    expect(arrivals[1] - arrivals[0]).toBeGreaterThanOrEqual(1000);
  });
});
